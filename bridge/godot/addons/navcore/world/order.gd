class_name NavcoreOrder
extends RefCounted
## An order to some members of a squad. It holds no ids, so it can be given again in a new world.

enum Kind { STOP, GO, DRIVE, FOLLOW, FLEE }

var members: PackedInt32Array

var _kind: Kind
var _points: PackedVector3Array  # One for all, or one each
var _options: Dictionary  # The command's optional fields
var _other: WeakRef  # Two that follow each other must not keep each other alive.


func _init(
	kind: Kind, to_whom: PackedInt32Array, points := PackedVector3Array(), options := {}
) -> void:
	_kind = kind
	members = to_whom.duplicate()
	_points = points.duplicate()
	_options = options


## Names the agent to follow or flee, and the distance in metres.
func with_other(other: NavcoreProxy, distance: float) -> NavcoreOrder:
	_other = weakref(other)
	_options = {"distance": distance}
	return self


func ends_on_arrival() -> bool:
	return _kind == Kind.GO


## Whether it must wait for the agent that it names to be spawned.
func is_held() -> bool:
	var other: NavcoreProxy = _other.get_ref() if _other else null
	return other and (other.id < 0 or not other.is_wanted)


## The command for those [param rows] of [member members], who have these [param ids].
func fields(rows: PackedInt32Array, ids: PackedInt64Array, protocol: NavcoreProtocol) -> Dictionary:
	var points := PackedVector3Array()
	for row in rows if _points.size() > 1 else PackedInt32Array():
		points.append(_points[row])
	if _kind == Kind.GO:
		return protocol.set_goals(ids, points if points else _points, _options)
	if _kind == Kind.DRIVE:
		return protocol.drive(ids, {"to": _points})
	var other: NavcoreProxy = _other.get_ref() if _other else null
	if not other:  # The order is STOP, or the agent that it names has been freed.
		return protocol.stop(ids)
	if _kind == Kind.FOLLOW:
		return protocol.follow(ids, [other.id], _options)
	return protocol.flee(ids, [other.id], _options)
