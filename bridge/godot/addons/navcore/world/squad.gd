class_name NavcoreSquad
extends NavcoreProxy
## Agents that are spawned together, so that their ids, and their rows in a frame, are consecutive.
## Its members are numbered from 0.

## A step has come, and [member positions], [member velocities] and [member states] are new.
signal stepped
## One of the [constant NavcoreFrame.EVENTS] happened to these members.
signal happened(event: String, members: PackedInt32Array)
signal link_entered(member: int, link: int)

const ANY_DISTANCE := 1e6  # A snap distance, in metres, that always finds ground

## Where the members will be spawned.
var starts: PackedVector3Array
var profile := ""
## How far a start or a placing may be from the ground, or 0 for the server's default.
var snap := 0.0
## How many of the first members have their routes reported.
var traced := 0

## The members' rows of the last frame. They are empty until the first.
var positions := PackedByteArray()
var velocities := PackedByteArray()
var states := PackedByteArray()
## What is left of each traced member's route, and its length in metres.
var routes: Array[PackedVector3Array] = []
var remaining := PackedFloat32Array()

var _axes: NavcoreAxes
var _frame: NavcoreFrame
var _parameters := {}
var _has_new_parameters := false
var _is_returning := false
var _placings: Dictionary[int, Vector3] = {}
var _pending: Dictionary[int, NavcoreOrder] = {}  # By member, until the server has answered
var _standing: Dictionary[int, NavcoreOrder] = {}  # By member, for a new world


func _init(points: PackedVector3Array) -> void:
	starts = points.duplicate()


func size() -> int:
	return starts.size()


func position_of(member: int) -> Vector3:
	return _axes.point_at(positions, member) if positions else starts[member]


## A [enum NavcoreWalker.Cause].
func cause_of(member: int) -> int:
	var place := _place_of_reason(member)
	return _frame.reason_causes[place] if place >= 0 else 0


## The id of the obstacle that blocks a member, or -1.
func obstacle_before(member: int) -> int:
	var place := _place_of_reason(member)
	return _frame.reason_obstacles[place] if place >= 0 else -1


## Sets the agent parameters of all its members, by name.
func configure(parameters: Dictionary) -> void:
	_parameters = parameters
	_has_new_parameters = true
	is_refused = false


func give(order: NavcoreOrder) -> void:
	for member in order.members:
		_pending[member] = order


func place(member: int, point: Vector3) -> void:
	_placings[member] = point
	is_refused = false


## Whether the member has an order that the last frame does not yet reflect.
func has_pending_order(member: int) -> bool:
	return member in _pending


func has_pending_placing(member: int) -> bool:
	return member in _placings


func forget() -> void:
	super()
	_is_returning = is_wanted and (_is_returning or not positions.is_empty())
	for member in size():
		starts[member] = position_of(member)
	positions = PackedByteArray()
	_pending.merge(_standing)
	_standing.clear()


func show(frame: NavcoreFrame) -> void:
	if id < 0 or not is_wanted:
		return
	_frame = frame
	var row := frame.ids.bsearch(id)
	positions = NavcoreBytes.part(frame.positions, 12 * row, 12 * size())
	velocities = NavcoreBytes.part(frame.velocities, 12 * row, 12 * size())
	states = NavcoreBytes.part(frame.states, row, size())
	if routes or frame.routes:
		routes.clear()
		while routes.size() < size() and id + routes.size() in frame.routes:
			routes.append(frame.routes[id + routes.size()])
		remaining = frame.remaining.slice(row, row + routes.size())
	stepped.emit()
	for event in frame.events:
		_announce(event, frame.events[event])
	for pair in range(0, frame.entered.size(), 2):
		var member := frame.entered[pair] - id
		if member >= 0 and member < size() and is_wanted:
			link_entered.emit(member, frame.entered[pair + 1])


func _place_of_reason(member: int) -> int:
	if positions.is_empty() or has_pending_order(member):
		return -1
	var place := _frame.reason_ids.bsearch(id + member)
	var is_listed := place < _frame.reason_ids.size() and _frame.reason_ids[place] == id + member
	return place if is_listed else -1


func _announce(event: String, ids: PackedInt64Array) -> void:
	var members := PackedInt32Array()
	for index in range(ids.bsearch(id), ids.bsearch(id + size())):
		var member := ids[index] - id
		if event == "arrived" and member in _standing and _standing[member].ends_on_arrival():
			_standing.erase(member)
		if not has_pending_order(member):  # Or it would be taken for news of the new order.
			members.append(member)
	if members and is_wanted:  # The handler of an earlier event may have replaced them.
		happened.emit(event, members)


func _add(batch: NavcoreBatch) -> NavcoreCommand:
	_axes = batch.protocol.axes
	_has_new_parameters = false
	for member in _placings:
		starts[member] = _placings[member]
	_placings.clear()
	# A member that was on a link, or driven, may be far from any ground.
	var options := _snap_option(ANY_DISTANCE if _is_returning else snap)
	if profile:
		options["profile"] = profile
	return _send(batch, batch.protocol.spawn(starts, options.merged(_parameters)))


func _update(batch: NavcoreBatch) -> void:
	if _has_new_parameters:
		_has_new_parameters = false
		_send(batch, batch.protocol.configure(_ids(), _parameters)).refused.connect(failed.emit)
	if _placings:
		_send_placings(batch)
	var seen: Dictionary[NavcoreOrder, bool] = {}
	for order: NavcoreOrder in _pending.values():
		if order not in seen and not order.is_held():
			seen[order] = true
			_send_order(batch, order)
	for member in mini(traced, size()):
		batch.traced.append(id + member)


func _remove(batch: NavcoreBatch) -> void:
	_send(batch, batch.protocol.remove(_ids()))


func _send_placings(batch: NavcoreBatch) -> void:
	var ids := PackedInt64Array()
	for member in _placings:
		ids.append(id + member)
	var command := _send(batch, batch.protocol.place(ids, _placings.values(), _snap_option(snap)))
	var settle := _settle_placings.bind(_placings.duplicate())
	command.applied.connect(settle.unbind(1))
	command.refused.connect(settle.unbind(2))
	command.refused.connect(failed.emit)


func _settle_placings(sent: Dictionary) -> void:
	for member: int in sent:
		# As bytes, since a NaN equals nothing and would be sent for ever.
		if var_to_bytes(_placings.get(member)) == var_to_bytes(sent[member]):
			_placings.erase(member)


func _send_order(batch: NavcoreBatch, order: NavcoreOrder) -> void:
	var rows := PackedInt32Array()
	for row in order.members.size():
		if _pending.get(order.members[row]) == order:
			rows.append(row)
	var command := _send(batch, order.fields(rows, id, batch.protocol))
	command.applied.connect(_settle_order.bind(order, rows, true).unbind(1))
	command.refused.connect(_settle_order.bind(order, rows, false).unbind(2))
	command.refused.connect(failed.emit)


func _settle_order(order: NavcoreOrder, rows: PackedInt32Array, stands: bool) -> void:
	for row in rows:
		var member := order.members[row]
		if stands:
			_standing[member] = order
		if _pending.get(member) == order:
			_pending.erase(member)


func _send(batch: NavcoreBatch, fields: Dictionary) -> NavcoreCommand:
	return batch.add(self, fields, size() == 1 and not fields.has("together"))


func _ids() -> PackedInt64Array:
	return PackedInt64Array(range(id, id + size()))


static func _snap_option(distance: float) -> Dictionary:
	return {"snap": distance} if distance > 0 else {}
