// Cost fields of a grid, by the fast iterative method of Jeong and Whitaker. A workgroup settles
// one block of one field, and lists its neighbours for the next pass if its edge has changed.
// An item is a block of a field. `entries` are the sources, and `firsts` each block's first link.
{% include "grid.wgsl" %}

// Each thread keeps a square of four cells in its registers, with the costs of their arcs.
{% set square = [(0, 0), (1, 0), (0, 1), (1, 1)] %}
{% set reach = steps | length // 8 %}
const SIDE = 16;
const REACH = {{ reach }};
const PITCH = 12;  // squares in a row of `near`: eight, two of border, and two against bank conflicts

// Passes take turns with two lists of items, and three counts.
struct Work { counts: array<atomic<u32>, 4>, lists: array<u32> }

@group(0) @binding(6) var<storage, read_write> listed: array<atomic<u32>>;  // a bit for each list
@group(0) @binding(7) var<storage, read_write> work: Work;

// The block's values with a border, in a plane for each corner of a square.
var<workgroup> near: array<atomic<u32>, 4 * PITCH * PITCH>;
var<workgroup> announced: u32;
var<workgroup> last_change: atomic<u32>;
var<workgroup> sides_changed: atomic<u32>;  // a bit for each of the nine blocks round this one

fn blocks() -> vec2<i32> { return (this_pass.size + SIDE - 1) / SIDE; }
fn block_count() -> u32 { return u32(blocks().x * blocks().y); }

fn spot_at(local: vec2<i32>) -> i32 {
    let plane = (local.y & 1) * 2 + (local.x & 1);
    return (plane * PITCH + (local.y >> 1u) + 1) * PITCH + (local.x >> 1u) + 1;
}

fn wake(field: u32, block: vec2<i32>) {
    let item = field * block_count() + u32(block.y * blocks().x + block.x);
    let next = this_pass.turn + 1u;
    let bit = 1u << (next % 2u);
    if is_within(block, blocks()) {
        if (atomicOr(&listed[item], bit) & bit) == 0u {
            work.lists[next % 2u * this_pass.items + atomicAdd(&work.counts[next % 3u], 1u)] = item;
        }
    }
}

// A bit for each block that has a cell, or that its arcs reach.
fn sides_near(local: vec2<i32>) -> u32 {
    let across = 2u | u32(local.x < REACH) | (u32(local.x >= SIDE - REACH) << 2u);
    let above = select(0u, across, local.y < REACH);
    let below = select(0u, across, local.y >= SIDE - REACH);
    return above | (across << 3u) | (below << 6u);
}

fn lower(field: u32, cell: u32, cost: u32) {
    if cost < atomicMin(&values[field * cell_count() + cell], cost) {
        let place = place_in(cell, this_pass.size.x);
        for (var sides = sides_near(place % SIDE); sides != 0u; sides &= sides - 1u) {
            wake(field, place / SIDE + place_in(firstTrailingBit(sides), 3) - 1);
        }
    }
}

@compute @workgroup_size(THREADS)
fn clear(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var k = id.x; k < arrayLength(&values); k += groups.x * THREADS) {
        atomicStore(&values[k], NEVER);
    }
}

@compute @workgroup_size(THREADS)
fn seed(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var k = id.x; k + 1u < arrayLength(&entries); k += groups.x * THREADS) {
        lower(entries[k].field, entries[k].cell, 0u);
    }
}

fn load_border(field: u32, corner: vec2<i32>, thread: u32) {
    const LENGTH = SIDE + REACH;  // of each of four strips, which lie like a windmill's sails
    for (var k = thread; k < u32(4 * REACH * LENGTH); k += THREADS) {
        let strip = k / u32(REACH * LENGTH);
        var local = place_in(k % u32(REACH * LENGTH), LENGTH) - REACH;
        local = select(local, vec2(SIDE - 1 - local.y, local.x), (strip & 1u) != 0u);
        local = select(local, SIDE - 1 - local, (strip & 2u) != 0u);
        atomicStore(&near[spot_at(local)], value_at(field, corner + local));
    }
}

{% macro at(x, y) %}at_{{ x + 2 }}{{ y + 2 }}{% endmacro %}
{% macro spot(x, y) %}&near[home + spot_at(vec2({{ x }}, {{ y }})) - spot_at(vec2(0))]{% endmacro %}
{% macro relax(x, y, arc) %}
    {{ at(x, y) }} = min({{ at(x, y) }}, sum({{ at(x + steps[arc][0], y + steps[arc][1]) }}, {{ at(x, y) }}_by_{{ arc }}));
{% endmacro %}

// Lowers the thread's square until no thread's changes any more.
fn settle(field: u32, corner: vec2<i32>, local: vec2<i32>) {
    let home = spot_at(local);
    {% for x, y in square %}
    let {{ at(x, y) }}_place = corner + local + vec2({{ x }}, {{ y }});
    let {{ at(x, y) }}_before = value_at(field, {{ at(x, y) }}_place);
    var {{ at(x, y) }} = {{ at(x, y) }}_before;
    atomicStore({{ spot(x, y) }}, {{ at(x, y) }});
    {% for step in steps %}
    let {{ at(x, y) }}_by_{{ loop.index0 }} = inflow({{ at(x, y) }}_place, vec2{{ step }}, {{ loop.index0 }}u);
    {% endfor %}
    {% endfor %}
    workgroupBarrier();
    for (var round = 1u; ; round++) {
        let old = vec4({% for x, y in square %}{{ at(x, y) }}, {% endfor %});
        {% for y in range(-reach, 2 + reach) %}{% for x in range(-reach, 2 + reach) if (x, y) not in square %}
        let {{ at(x, y) }} = atomicLoad({{ spot(x, y) }});
        {% endfor %}{% endfor %}
        // From outside the square first, and then within it.
        {% for is_within in (false, true) %}{% for x, y in square %}{% for east, south in steps %}
        {% if ((x + east, y + south) in square) == is_within %}{{ relax(x, y, loop.index0) }}{% endif %}
        {% endfor %}{% endfor %}{% endfor %}
        {% for x, y in square %}atomicStore({{ spot(x, y) }}, {{ at(x, y) }});{% endfor %}
        if any(old != vec4({% for x, y in square %}{{ at(x, y) }}, {% endfor %})) { atomicStore(&last_change, round); }
        if workgroupUniformLoad(&last_change) != round { break; }
    }
    var sides = 0u;
    {% for x, y in square %}
    if {{ at(x, y) }} < {{ at(x, y) }}_before {
        atomicMin(&values[field * cell_count() + cell_at({{ at(x, y) }}_place)], {{ at(x, y) }});
        sides |= sides_near(local + vec2({{ x }}, {{ y }})) & ~16u;
    }
    {% endfor %}
    if sides != 0u { atomicOr(&sides_changed, sides); }
}

fn visit(item: u32, thread: u32) {
    let field = item / block_count();
    let number = item % block_count();
    let block = place_in(number, blocks().x);
    load_border(field, block * SIDE, thread);
    if thread == 0u {
        atomicAnd(&listed[item], ~(1u << (this_pass.turn % 2u)));
        atomicStore(&last_change, 0u);
        atomicStore(&sides_changed, 0u);
    }
    // Thirty-two threads take every other row, since those share no bank of `near`.
    settle(field, block * SIDE, 2 * vec2<i32>(vec2(thread % 8u, thread / 8u % 4u * 2u + thread / 32u)));
    for (var link = firsts[number] + thread; link < firsts[number + 1u]; link += THREADS) {
        let tail = spot_at(place_in(links[link].tail, this_pass.size.x) - block * SIDE);
        lower(field, links[link].head, sum(atomicLoad(&near[tail]), links[link].cost));
    }
    workgroupBarrier();
    if thread < 9u && ((atomicLoad(&sides_changed) >> thread) & 1u) != 0u {
        wake(field, block + place_in(thread, 3) - 1);
    }
}

@compute @workgroup_size(THREADS)
fn relax(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    if thread == 0u {
        announced = atomicLoad(&work.counts[this_pass.turn % 3u]);
        if group.x == 0u { atomicStore(&work.counts[(this_pass.turn + 2u) % 3u], 0u); }
    }
    let count = workgroupUniformLoad(&announced);
    for (var place = group.x; place < count; place += groups.x) {
        if thread == 0u { announced = work.lists[this_pass.turn % 2u * this_pass.items + place]; }
        visit(workgroupUniformLoad(&announced), thread);
    }
}
