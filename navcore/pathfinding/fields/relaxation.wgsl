// Cost fields of a grid, by the fast iterative method of Jeong and Whitaker. A workgroup settles
// one block of one field, and lists its neighbours for the next pass if its edge has changed.
// Costs are the bits of floats. Those are in the same order, and allow atomics and an infinity.
// `ARCS`, 8 or 16, is declared ahead of this file.

const SIDE = 16;
const THREADS = 256u;
const REACH = i32(ARCS / 8u);
const PITCH = SIDE + 2 * REACH;
const NEVER = 0x7f800000u;
// As (column, row), in the order of navcore/terrain/grid.py.
const STEPS = array(
    vec2(1, 0), vec2(1, -1), vec2(0, -1), vec2(-1, -1), vec2(-1, 0), vec2(-1, 1), vec2(0, 1), vec2(1, 1),
    vec2(2, -1), vec2(1, -2), vec2(-1, -2), vec2(-2, -1), vec2(-2, 1), vec2(-1, 2), vec2(1, 2), vec2(2, 1),
);

struct Pass { size: vec2<i32>, fields: u32, backwards: u32, turn: u32 }
struct Link { tail: u32, head: u32, cost: u32 }
// An item is a block of a field. Passes take turns with two lists of them, and three counts.
struct Work { counts: array<atomic<u32>, 4>, lists: array<u32> }

@group(0) @binding(0) var<uniform> this_pass: Pass;
@group(0) @binding(1) var<storage, read> arc_costs: array<u32>;
@group(0) @binding(2) var<storage, read> link_firsts: array<u32>;  // by the block of their tails
@group(0) @binding(3) var<storage, read> links: array<Link>;
@group(0) @binding(4) var<storage, read> sources: array<u32>;
@group(0) @binding(5) var<storage, read_write> values: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> listed: array<atomic<u32>>;  // a bit for each list
@group(0) @binding(7) var<storage, read_write> work: Work;

var<workgroup> near: array<u32, PITCH * PITCH>;  // the block's values, with a border
var<workgroup> announced: u32;
var<workgroup> last_change: atomic<u32>;
var<workgroup> sides_changed: atomic<u32>;  // a bit for each of the nine blocks round this one

fn cell_count() -> u32 { return u32(this_pass.size.x * this_pass.size.y); }
fn blocks() -> vec2<i32> { return (this_pass.size + SIDE - 1) / SIDE; }
fn block_count() -> u32 { return u32(blocks().x * blocks().y); }
fn item_count() -> u32 { return this_pass.fields * block_count(); }
fn is_within(place: vec2<i32>, size: vec2<i32>) -> bool { return all(place >= vec2(0)) && all(place < size); }
fn cell_at(place: vec2<i32>) -> u32 { return u32(place.y * this_pass.size.x + place.x); }
fn place_in(index: u32, width: i32) -> vec2<i32> { return vec2(i32(index) % width, i32(index) / width); }
fn spot_at(local: vec2<i32>) -> i32 { return (local.y + REACH) * PITCH + local.x + REACH; }

fn sum(one: u32, other: u32) -> u32 {
    return select(NEVER, bitcast<u32>(bitcast<f32>(one) + bitcast<f32>(other)), max(one, other) < NEVER);
}

fn wake(field: u32, block: vec2<i32>) {
    let item = field * block_count() + u32(block.y * blocks().x + block.x);
    let next = this_pass.turn + 1u;
    let bit = 1u << (next % 2u);
    if is_within(block, blocks()) {
        if (atomicOr(&listed[item], bit) & bit) == 0u {
            work.lists[next % 2u * item_count() + atomicAdd(&work.counts[next % 3u], 1u)] = item;
        }
    }
}

fn lower(field: u32, cell: u32, cost: u32) {
    if cost < atomicMin(&values[field * cell_count() + cell], cost) {
        for (var side = 0u; side < 9u; side++) {
            wake(field, place_in(cell, this_pass.size.x) / SIDE + place_in(side, 3) - 1);
        }
    }
}

@compute @workgroup_size(THREADS)
fn clear(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var k = id.x; k < this_pass.fields * cell_count(); k += groups.x * THREADS) {
        atomicStore(&values[k], NEVER);
    }
}

@compute @workgroup_size(THREADS)
fn seed(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var field = id.x; field < this_pass.fields; field += groups.x * THREADS) {
        lower(field, sources[field], 0u);
    }
}

fn load_near(field: u32, corner: vec2<i32>, thread: u32) {
    for (var spot = thread; spot < u32(PITCH * PITCH); spot += THREADS) {
        let place = corner + place_in(spot, PITCH) - REACH;
        near[spot] = NEVER;
        if is_within(place, this_pass.size) {
            near[spot] = atomicLoad(&values[field * cell_count() + cell_at(place)]);
        }
    }
}

fn inflows_at(place: vec2<i32>) -> array<u32, ARCS> {
    var costs: array<u32, ARCS>;
    for (var arc = 0u; arc < ARCS; arc++) {
        let other = place + STEPS[arc];
        costs[arc] = NEVER;
        if is_within(place, this_pass.size) && is_within(other, this_pass.size) {
            let turned = cell_at(other) * ARCS + (arc ^ 4u);
            costs[arc] = arc_costs[select(turned, cell_at(place) * ARCS + arc, this_pass.backwards != 0u)];
        }
    }
    return costs;
}

// Returns the thread's value once no thread's changes any more.
fn settle(corner: vec2<i32>, thread: u32) -> u32 {
    let spot = spot_at(place_in(thread, SIDE));
    var costs = inflows_at(corner + place_in(thread, SIDE));
    var value = near[spot];
    for (var sweep = 1u; ; sweep++) {
        var best = value;
        for (var arc = 0u; arc < ARCS; arc++) {
            best = min(best, sum(near[spot + STEPS[arc].y * PITCH + STEPS[arc].x], costs[arc]));
        }
        if best < value { atomicStore(&last_change, sweep); }
        workgroupBarrier();
        near[spot] = best;
        value = best;
        if thread == 0u { announced = atomicLoad(&last_change); }
        if workgroupUniformLoad(&announced) != sweep { break; }
    }
    return value;
}

fn sides_near(local: vec2<i32>) -> u32 {
    let across = 2u | u32(local.x < REACH) | (u32(local.x >= SIDE - REACH) << 2u);
    let above = select(0u, across, local.y < REACH);
    let below = select(0u, across, local.y >= SIDE - REACH);
    return (above | (across << 3u) | (below << 6u)) & ~16u;
}

fn visit(item: u32, thread: u32) {
    let field = item / block_count();
    let number = item % block_count();
    let block = place_in(number, blocks().x);
    let local = place_in(thread, SIDE);
    load_near(field, block * SIDE, thread);
    if thread == 0u {
        atomicAnd(&listed[item], ~(1u << (this_pass.turn % 2u)));
        atomicStore(&last_change, 0u);
        atomicStore(&sides_changed, 0u);
    }
    workgroupBarrier();
    let before = near[spot_at(local)];
    let after = settle(block * SIDE, thread);
    if after < before {
        atomicMin(&values[field * cell_count() + cell_at(block * SIDE + local)], after);
        atomicOr(&sides_changed, sides_near(local));
    }
    for (var link = link_firsts[number] + thread; link < link_firsts[number + 1u]; link += THREADS) {
        let tail = spot_at(place_in(links[link].tail, this_pass.size.x) - block * SIDE);
        lower(field, links[link].head, sum(near[tail], links[link].cost));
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
        if thread == 0u { announced = work.lists[this_pass.turn % 2u * item_count() + place]; }
        visit(workgroupUniformLoad(&announced), thread);
    }
}
