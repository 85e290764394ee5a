// What both shaders know of a grid and its fields. All three files are Jinja templates, since not
// every driver unrolls a loop, and arrays that a loop indexes may then leave the registers.
// Costs are the bits of floats. Those are in the same order, and allow atomics and an infinity.

const THREADS = 64u;
const ARCS = {{ steps | length }}u;
const NEVER = 0x7f800000u;

struct Pass { size: vec2<i32>, items: u32, backwards: u32, turn: u32 }
struct Link { tail: u32, head: u32, cost: u32 }
struct Entry { field: u32, cell: u32 }

@group(0) @binding(0) var<uniform> this_pass: Pass;
@group(0) @binding(1) var<storage, read> arc_costs: array<u32>;  // The last rows may have none.
@group(0) @binding(2) var<storage, read> links: array<Link>;
@group(0) @binding(3) var<storage, read> entries: array<Entry>;
@group(0) @binding(4) var<storage, read> firsts: array<u32>;
@group(0) @binding(5) var<storage, read_write> values: array<atomic<u32>>;

fn cell_count() -> u32 { return u32(this_pass.size.x * this_pass.size.y); }
fn is_within(place: vec2<i32>, size: vec2<i32>) -> bool { return all(vec2<u32>(place) < vec2<u32>(size)); }
fn cell_at(place: vec2<i32>) -> u32 { return u32(place.y * this_pass.size.x + place.x); }
fn place_in(index: u32, width: i32) -> vec2<i32> { return vec2<i32>(vec2(index % u32(width), index / u32(width))); }
fn sum(one: u32, other: u32) -> u32 { return bitcast<u32>(bitcast<f32>(one) + bitcast<f32>(other)); }

fn value_at(field: u32, place: vec2<i32>) -> u32 {
    let is_there = is_within(place, this_pass.size);
    return select(NEVER, atomicLoad(&values[field * cell_count() + cell_at(place) * u32(is_there)]), is_there);
}

// The cost of the arc by which a field comes to a place from one step away.
fn inflow(place: vec2<i32>, step: vec2<i32>, arc: u32) -> u32 {
    let is_backwards = this_pass.backwards != 0u;
    let tail = select(place + step, place, is_backwards);
    let index = cell_at(tail) * ARCS + select(arc ^ 4u, arc, is_backwards);
    let is_there = is_within(tail, this_pass.size) & (index < arrayLength(&arc_costs));
    return select(NEVER, arc_costs[index * u32(is_there)], is_there);
}
