class_name NavcoreOrder
extends RefCounted
## An order to some members of a squad. It holds no ids, so it can be given again in a new world.

var members: PackedInt32Array

var _fields: Dictionary
var _points_field := ""
var _points: PackedVector3Array  # One for all, or one each
var _other: WeakRef  # Two that follow each other must not keep each other alive.


func _init(fields: Dictionary, to_whom: PackedInt32Array) -> void:
	_fields = fields
	members = to_whom.duplicate()


func with_points(field: String, points: PackedVector3Array) -> NavcoreOrder:
	_points_field = field
	_points = points.duplicate()
	return self


func with_other(other: NavcoreProxy, distance: float) -> NavcoreOrder:
	_other = weakref(other)
	_fields["distance"] = NavcoreAxes.f64([distance])
	return self


func ends_on_arrival() -> bool:
	return _fields.op == "set_goals"


## Whether it must wait for the agent that it names to be spawned.
func is_held() -> bool:
	var other: NavcoreProxy = _other.get_ref() if _other else null
	return other and (other.id < 0 or not other.is_wanted)


## The command for those [param rows] of [member members].
func fields(rows: PackedInt32Array, first_id: int, axes: NavcoreAxes) -> Dictionary:
	var ids := PackedInt64Array()
	var points := PackedVector3Array()
	for row in rows:
		ids.append(first_id + members[row])
		if _points.size() > 1:
			points.append(_points[row])
	var command := _fields.merged({"ids": ids.to_byte_array()})
	if _points_field:
		command[_points_field] = axes.pack(points if points else _points)
	if _other:
		var other: NavcoreProxy = _other.get_ref()
		if not other:
			return {"op": "stop", "ids": command.ids}
		command["others"] = NavcoreAxes.i64([other.id])
	return command
