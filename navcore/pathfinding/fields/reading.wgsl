// Reads costs and paths off finished fields, so that only those come back. tracing.py has the rules.
{% include "grid.wgsl" %}

@group(0) @binding(6) var<storage, read_write> found: array<u32>;
@group(0) @binding(7) var<storage, read_write> nodes: array<u32>;

// Every field's cost at the cells in `firsts`, of which there are `items`.
@compute @workgroup_size(THREADS)
fn pick(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var k = id.x; k < arrayLength(&found); k += groups.x * THREADS) {
        found[k] = atomicLoad(&values[k / this_pass.items * cell_count() + firsts[k % this_pass.items]]);
    }
}

// `links` are in the order of their heads, and end with one that is there only to stop a search.
fn first_link_to(node: u32) -> u32 {
    var first = 0u;
    for (var stop = arrayLength(&links) - 1u; first < stop; ) {
        let middle = (first + stop) / 2u;
        if links[middle].head < node { first = middle + 1u; } else { stop = middle; }
    }
    return first;
}

// The node before this one, and its cost.
fn step_back(field: u32, node: u32, cost: u32) -> vec2<u32> {
    let place = place_in(node, this_pass.size.x);
    var best = vec2(node, NEVER);
    {% for step in steps %}{
        let before = value_at(field, place + vec2{{ step }});
        let through = sum(before, inflow(place, vec2{{ step }}, {{ loop.index0 }}u));
        best = select(best, vec2(cell_at(place + vec2{{ step }}), before), (through == cost) & (before < best.y));
    }{% endfor %}
    for (var link = first_link_to(node); links[link].head == node; link++) {
        let before = atomicLoad(&values[field * cell_count() + links[link].tail]);
        if sum(before, links[link].cost) == cost && before < best.y { best = vec2(links[link].tail, before); }
    }
    return best;
}

// Finds each entry's length and cost. Its nodes are written too, if `firsts` leaves room for them.
@compute @workgroup_size(THREADS)
fn trace(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var path = id.x; path < this_pass.items; path += groups.x * THREADS) {
        let field = entries[path].field;
        var here = vec2(entries[path].cell, atomicLoad(&values[field * cell_count() + entries[path].cell]));
        found[2u * path + 1u] = here.y;
        var length = 0u;
        for (var level_steps = 0u; here.y < NEVER && level_steps <= {{ most_level_steps }}u; ) {
            if firsts[path] + length < firsts[path + 1u] { nodes[firsts[path] + length] = here.x; }
            length++;
            if here.y == 0u { break; }
            let cost = bitcast<f32>(here.y);
            here = step_back(field, here.x, here.y);
            level_steps += u32(cost - bitcast<f32>(here.y) < cost * {{ level_share }});
        }
        found[2u * path] = select(0u, length, here.y == 0u);
    }
}
