class_name NavcoreFrame
extends RefCounted
## A step's reply. Its rows stay as bytes, in single precision and the wire's axes.

const EVENTS: PackedStringArray = ["arrived", "blocked", "replanned"]

var roster: int
var ids: PackedInt64Array
var positions: PackedByteArray
var velocities: PackedByteArray
var states: PackedByteArray
var remaining: PackedFloat32Array
## For each of the [constant EVENTS] that happened at all, the rising ids to which it did.
var events: Dictionary[String, PackedInt64Array] = {}
## Pairs of an agent and a link.
var entered: PackedInt64Array
var routes: Dictionary[int, PackedVector3Array] = {}
## The rising ids of those who have a reason to stop, and for each its cause and obstacle.
var reason_ids: PackedInt64Array
var reason_causes: PackedByteArray
var reason_obstacles: PackedInt64Array


## The reply leaves out the ids if they are those of the [param last] frame.
func _init(
	reply: Dictionary, last: NavcoreFrame, traced: PackedInt64Array, axes: NavcoreAxes
) -> void:
	roster = reply.roster
	ids = _integers(reply, "ids") if reply.get("ids") != null else last.ids
	positions = reply.positions
	velocities = reply.velocities
	states = reply.states
	entered = _integers(reply, "entered")
	if "reason_ids" in reply:
		reason_ids = _integers(reply, "reason_ids")
		reason_causes = reply.reason_causes
		reason_obstacles = _integers(reply, "reason_obstacles")
	for event in EVENTS:
		if reply[event]:
			var concerned := _integers(reply, event)
			concerned.sort()
			events[event] = concerned
	if traced:
		remaining = (reply.remaining as PackedByteArray).to_float32_array()
		_read_routes(reply, traced, axes)


## The rows of some rising ids, as runs: each a first row and a count. One run serves for agents
## who have no others' ids between theirs.
func runs_of(wanted: PackedInt64Array, first := 0, stop := wanted.size()) -> Array[Vector2i]:
	var runs: Array[Vector2i] = []
	if first == stop:
		return runs
	var row := ids.bsearch(wanted[first])
	if stop - first == 1 or ids.bsearch(wanted[stop - 1]) - row == stop - 1 - first:
		runs.append(Vector2i(row, stop - first))
		return runs
	var middle := (first + stop) >> 1
	runs.assign(runs_of(wanted, first, middle) + runs_of(wanted, middle, stop))
	return runs


func _read_routes(reply: Dictionary, traced: PackedInt64Array, axes: NavcoreAxes) -> void:
	var counts := _integers(reply, "route_counts")
	var singles: PackedByteArray = reply.route_points
	var first := 0
	for index in traced.size():
		var points := PackedVector3Array()
		for row in range(first, first + counts[index]):
			points.append(axes.point_at(singles, row))
		routes[traced[index]] = points
		first += counts[index]


static func _integers(reply: Dictionary, field: String) -> PackedInt64Array:
	return (reply[field] as PackedByteArray).to_int64_array()
