class_name NavcoreSquad
extends NavcoreProxy
## Agents with the same parameters. Its members are numbered from 0 as they join, and keep their
## numbers. Their ids, and so their rows in a frame, rise in the same order.

## A step has come, and [member positions], [member velocities] and [member states] are new.
signal stepped
## One of the [constant NavcoreFrame.EVENTS] happened to these members.
signal happened(event: String, members: PackedInt32Array)
signal link_entered(member: int, link: int)

const ANY_DISTANCE := 1e6  # A snap distance, in metres, that always finds ground

## The numbers of all its members, rising.
var members := PackedInt32Array()
var profile := ""
## How far a start or a placing may be from the ground, or 0 for the server's default.
var snap := 0.0
## How many of the first members have their routes reported.
var traced := 0

## The members who were in the last frame, and their rows of it.
var shown := PackedInt32Array()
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
var _next_member := 0
var _ids := PackedInt64Array()  # of the first members, whom the server has
var _leaving := PackedInt64Array()  # the ids of those whom it has yet to remove
var _intakes: Array[Intake] = []
var _starts: Dictionary[int, Vector3] = {}  # By member, until it is in a frame
var _placings: Dictionary[int, Vector3] = {}
var _finishing: Dictionary[int, bool] = {}  # The members whose crossings are over
var _pending: Dictionary[int, NavcoreOrder] = {}  # By member, until the server has answered
var _standing: Dictionary[int, NavcoreOrder] = {}  # By member, for a new world


## Members who wait to be spawned, all or none.
class Intake:
	var members: PackedInt32Array
	var waits: bool  # If they are refused and are alone, they wait to be put somewhere better.
	var is_returning: bool  # One that was on a link, or driven, may be far from any ground.

	func _init(given: PackedInt32Array, will_wait: bool, returns := false) -> void:
		members = given
		waits = will_wait
		is_returning = returns


func _init(points: PackedVector3Array) -> void:
	admit(points, true)


## Adds members, and gives their numbers.
func admit(points: PackedVector3Array, waits := false) -> PackedInt32Array:
	var added := PackedInt32Array(range(_next_member, _next_member + points.size()))
	for row in added.size():
		_starts[added[row]] = points[row]
	_next_member += added.size()
	members.append_array(added)
	if added:
		_intakes.append(Intake.new(added.duplicate(), waits))
		is_refused = false
	return added


## Removes members, who must be rising and have no repeats.
func dismiss(gone: PackedInt32Array) -> void:
	var places := PackedInt32Array()
	for member in gone:
		places.append(members.bsearch(member))
		if places[-1] < _ids.size():
			_leaving.append(_ids[places[-1]])
		for table: Dictionary in [_starts, _placings, _finishing, _pending, _standing]:
			table.erase(member)
	members = NavcoreBytes.without(members.to_byte_array(), places, 4).to_int32_array()
	_ids = NavcoreBytes.without(_ids.to_byte_array(), places, 8).to_int64_array()
	shown = members.slice(0, shown.size() - places.bsearch(shown.size()))
	positions = NavcoreBytes.without(positions, places, 12)
	velocities = NavcoreBytes.without(velocities, places, 12)
	states = NavcoreBytes.without(states, places, 1)


func has_member(member: int) -> bool:
	var place := members.bsearch(member)
	return place < members.size() and members[place] == member


## A member's row in [member positions], or -1 until it has been in a frame.
func row_of(member: int) -> int:
	var row := shown.bsearch(member)
	return row if row < shown.size() and shown[row] == member else -1


func position_of(member: int) -> Vector3:
	var row := row_of(member)
	return _axes.point_at(positions, row) if row >= 0 else _starts.get(member, Vector3.INF)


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


func finish_links(crossers: PackedInt32Array) -> void:
	for member in crossers:
		_finishing[member] = true


## Moves the start of a member that the server lacks. A [method place] counts for more.
func start_at(member: int, point: Vector3) -> void:
	is_refused = is_refused and not point.distance_to(_starts[member]) > 0
	_starts[member] = point


## Whether the member has an order that the last frame does not yet reflect.
func has_pending_order(member: int) -> bool:
	return member in _pending


func has_pending_placing(member: int) -> bool:
	return member in _placings


func forget() -> void:
	super()
	for member in shown:
		_starts[member] = position_of(member)
	if _ids:
		var returns := is_wanted and not shown.is_empty()
		_intakes.push_front(Intake.new(members.slice(0, _ids.size()), true, returns))
	_ids.clear()
	_leaving.clear()
	_finishing.clear()
	shown = PackedInt32Array()
	positions = PackedByteArray()
	_pending.merge(_standing)
	_standing.clear()


func show(frame: NavcoreFrame) -> void:
	if id < 0 or not is_wanted:
		return
	_frame = frame
	for place in range(shown.size(), _ids.size()):
		_starts.erase(members[place])
	if shown.size() != _ids.size():
		shown = members.slice(0, _ids.size())
	var runs := frame.runs_of(_ids)
	positions = NavcoreBytes.gathered(frame.positions, runs, 12)
	velocities = NavcoreBytes.gathered(frame.velocities, runs, 12)
	states = NavcoreBytes.gathered(frame.states, runs, 1)
	if routes or frame.routes:
		routes.clear()
		remaining.clear()
		while routes.size() < _ids.size() and _ids[routes.size()] in frame.routes:
			remaining.append(frame.remaining[frame.ids.bsearch(_ids[routes.size()])])
			routes.append(frame.routes[_ids[routes.size()]])
	stepped.emit()
	for event in frame.events:
		_announce(event, frame.events[event])
	for pair in range(0, frame.entered.size(), 2):
		var member := _member_with(frame.entered[pair])
		if member >= 0 and is_wanted:
			link_entered.emit(member, frame.entered[pair + 1])


func _member_with(agent: int) -> int:
	var place := _ids.bsearch(agent)
	return members[place] if place < _ids.size() and _ids[place] == agent else -1


## Or -1, while the server lacks it.
func _id_of(member: int) -> int:
	var place := members.bsearch(member)
	return _ids[place] if place < _ids.size() else -1


func _place_of_reason(member: int) -> int:
	if row_of(member) < 0 or has_pending_order(member):
		return -1
	var place := _frame.reason_ids.bsearch(_id_of(member))
	var is_listed := place < _frame.reason_ids.size() and _frame.reason_ids[place] == _id_of(member)
	return place if is_listed else -1


func _announce(event: String, ids: PackedInt64Array) -> void:
	var concerned := PackedInt32Array()
	for index: int in range(ids.bsearch(_ids[0]), ids.bsearch(_ids[-1] + 1)) if _ids else []:
		var member := _member_with(ids[index])
		if event == "arrived" and member in _standing and _standing[member].ends_on_arrival():
			_standing.erase(member)
		if member >= 0 and not has_pending_order(member):  # Or it would seem news of the new order.
			concerned.append(member)
	if concerned and is_wanted:  # The handler of an earlier event may have replaced them.
		happened.emit(event, concerned)


func _add(batch: NavcoreBatch) -> NavcoreCommand:
	_axes = batch.protocol.axes
	_has_new_parameters = false
	_drop_empty_intakes()
	return _spawn(batch, _intakes[0]) if _intakes else null


func _update(batch: NavcoreBatch) -> void:
	if _leaving:
		batch.add(self, batch.protocol.remove(_leaving))
		_leaving = PackedInt64Array()
	if _has_new_parameters and _ids:
		var fields := batch.protocol.configure(_ids, _parameters)
		_send(batch, fields, _ids.size()).refused.connect(failed.emit)
	_has_new_parameters = false
	_drop_empty_intakes()
	for intake in _intakes:
		_spawn(batch, intake).refused.connect(failed.emit)
	for member in _finishing:  # One that is on no link must not hold the others up.
		_send(batch, batch.protocol.finish_links([_id_of(member)]), 1).refused.connect(failed.emit)
	_finishing.clear()
	if _placings:
		_send_placings(batch)
	var seen: Dictionary[NavcoreOrder, bool] = {}
	for order: NavcoreOrder in _pending.values():
		if order not in seen and not order.is_held():
			seen[order] = true
			_send_order(batch, order)
	batch.traced.append_array(_ids.slice(0, traced))


func _remove(batch: NavcoreBatch) -> void:
	if _ids or _leaving:
		_send(batch, batch.protocol.remove(_ids + _leaving), _ids.size() + _leaving.size())


func _drop_empty_intakes() -> void:
	for intake in _intakes:
		intake.members = _still_waiting(intake)
	_intakes = _intakes.filter(func(intake: Intake) -> bool: return not intake.members.is_empty())


func _still_waiting(intake: Intake) -> PackedInt32Array:
	return Array(intake.members).filter(func(member: int) -> bool: return member in _starts)


func _spawn(batch: NavcoreBatch, intake: Intake) -> NavcoreCommand:
	var points := PackedVector3Array()
	for member in intake.members:
		_starts[member] = _placings.get(member, _starts[member])
		points.append(_starts[member])
		_placings.erase(member)
	var options := _snap_option(ANY_DISTANCE if intake.is_returning else snap)
	if profile:
		options["profile"] = profile
	var fields := batch.protocol.spawn(points, options.merged(_parameters))
	var command := _send(batch, fields, points.size())
	command.applied.connect(_on_spawned.bind(intake))
	command.refused.connect(_on_not_spawned.bind(intake).unbind(2))
	return command


func _on_spawned(first_id: int, intake: Intake) -> void:
	_intakes.erase(intake)
	for row in intake.members.size():
		(_ids if intake.members[row] in _starts else _leaving).append(first_id + row)


func _on_not_spawned(intake: Intake) -> void:
	is_refused = intake.waits and id < 0 and _intakes.size() == 1
	if not is_refused:
		_intakes.erase(intake)
		dismiss(_still_waiting(intake))


func _send_placings(batch: NavcoreBatch) -> void:
	var ids := PackedInt64Array()
	for member in _placings:  # Those who wait to be spawned have just been given theirs.
		ids.append(_id_of(member))
	var fields := batch.protocol.place(ids, _placings.values(), _snap_option(snap))
	var command := _send(batch, fields, ids.size())
	var settle := _settle_placings.bind(_placings.duplicate())
	command.applied.connect(settle.unbind(1))
	command.refused.connect(settle.unbind(2))
	command.refused.connect(failed.emit)


func _settle_placings(sent: Dictionary) -> void:
	for member: int in sent:
		# As bytes, since a NaN equals nothing and would be sent for ever.
		if var_to_bytes(_placings.get(member)) == var_to_bytes(sent[member]):
			_placings.erase(member)


## Members whom the server lacks keep the order until it has them.
func _send_order(batch: NavcoreBatch, order: NavcoreOrder) -> void:
	var rows := PackedInt32Array()
	var ids := PackedInt64Array()
	var is_whole := true
	for row in order.members.size():
		if _pending.get(order.members[row]) == order:
			var agent := _id_of(order.members[row])
			is_whole = is_whole and agent >= 0
			if agent >= 0:
				rows.append(row)
				ids.append(agent)
	if not ids:
		return
	var command := _send(batch, order.fields(rows, ids, batch.protocol), ids.size())
	if is_whole or not command.fields.has("together"):  # A group is formed again once it is whole.
		command.applied.connect(_settle_order.bind(order, rows, true).unbind(1))
	command.refused.connect(_settle_order.bind(order, rows, false).unbind(2))
	command.refused.connect(failed.emit)


func _settle_order(order: NavcoreOrder, rows: PackedInt32Array, stands: bool) -> void:
	for row in rows:
		var member := order.members[row]
		if stands and member in _pending:  # Otherwise it has left.
			_standing[member] = order
		if _pending.get(member) == order:
			_pending.erase(member)


func _send(batch: NavcoreBatch, fields: Dictionary, agents: int) -> NavcoreCommand:
	return batch.add(self, fields, agents == 1 and not (fields.has("together") or fields.has("via")))


static func _snap_option(distance: float) -> Dictionary:
	return {"snap": distance} if distance > 0 else {}
