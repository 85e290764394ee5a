class_name NavcoreCrowd
extends NavcoreWalker
## Many agents with the same parameters, drawn as one MultiMesh. No script runs for each in a tick.
##
## Members are numbered as they join, and keep their numbers. Each order takes those that it is for,
## such as [member everyone], and applies to them all or to none. The node's transform is ignored.

signal arrived(members: PackedInt32Array)
signal blocked(members: PackedInt32Array)
signal replanned(members: PackedInt32Array)
signal link_entered(member: int, link: int)

## One member, with its feet at the origin and facing -z. By default it is a capsule.
@export var mesh: Mesh
## The colour of the default material.
@export var color := Color(0.9, 0.45, 0.15)
## Your own material. Its shader must include crowd.gdshaderinc, and call navcore_place.
@export var material: ShaderMaterial
## Draws the routes of this many of the first members, for debugging.
@export_range(0, 100, 1, "or_greater") var drawn_routes := 0

## The numbers of all its members.
var everyone: PackedInt32Array:
	get:
		return _squad.members.duplicate() if _squad else PackedInt32Array()

var _view: NavcoreCrowdView


## Replaces all its members with new ones, numbered from 0. Its [member mesh] and material are
## read now, or else by the first [method add_members].
func spawn(points: PackedVector3Array) -> void:
	if _view:
		_view.queue_free()
		_view = null
	_draw_routes(false)
	_enlist(null)
	if points:
		_begin(points)


## Adds a member at each point, and gives their numbers, which can be given orders at once.
## If the server refuses any of the points, [signal failed] says so, and none of these stays.
func add_members(points: PackedVector3Array) -> PackedInt32Array:
	if not _squad and points:
		_begin([])
	return _squad.admit(points) if points else PackedInt32Array()


## Takes members out of the crowd and the world. The others keep their numbers and their orders.
func remove_members(members: PackedInt32Array) -> void:
	if not members or not _are_members(members):
		return
	var each: Dictionary[int, bool] = {}
	for member in members:
		each[member] = true
	var gone := PackedInt32Array(each.keys())
	gone.sort()
	_view.remove(gone)
	_squad.dismiss(gone)


func has_member(member: int) -> bool:
	return _squad and _squad.has_member(member)


## Whether the server has all its members, and has reported on them.
func is_spawned() -> bool:
	return _squad and _squad.shown and _squad.shown.size() == _squad.members.size()


## Sends members to one goal for all, or to one each.
func go_to(members: PackedInt32Array, goals: PackedVector3Array, urgency := 0.0) -> void:
	if _is_one_or_each(goals, members):
		_give(_goal_order(members, goals, urgency))


## Sends members as a group, which keeps to one route and pace and spreads out round the goal.
func go_together(members: PackedInt32Array, goal: Vector3, urgency := 0.0) -> void:
	_give(_goal_order(members, [goal], urgency, {"together": true}))


## Sends members as a group through each of [param via] without a stop, and then to [param goal].
## With [param loop] they go on from there to the first again, and so patrol.
func go_via(
	members: PackedInt32Array, via: PackedVector3Array, goal: Vector3, loop := false
) -> void:
	var terms := {"together": true, "via": via.duplicate(), "loop": loop}
	_give(_goal_order(members, [goal], 0.0, terms))


## Puts members at the ends of the links that they are on, as when a manual crossing is over.
func finish_links(members: PackedInt32Array) -> void:
	if _are_members(members):
		_squad.finish_links(members)


func follow(members: PackedInt32Array, other: NavcoreAgent, distance := 1.0) -> void:
	_give(NavcoreOrder.new(NavcoreOrder.Kind.FOLLOW, members).with_other(other._squad, distance))


func flee(members: PackedInt32Array, other: NavcoreAgent, distance := 20.0) -> void:
	_give(NavcoreOrder.new(NavcoreOrder.Kind.FLEE, members).with_other(other._squad, distance))


func stop(members: PackedInt32Array) -> void:
	_give(NavcoreOrder.new(NavcoreOrder.Kind.STOP, members))


## Puts members at one point for all, or at one each. Their orders stand.
func teleport(members: PackedInt32Array, points: PackedVector3Array) -> void:
	if _is_one_or_each(points, members) and _are_members(members):
		for row in members.size():
			_squad.place(members[row], points[row % points.size()])


## Where a member is drawn in this frame. It is [constant Vector3.INF] for one who has left.
func position_of(member: int) -> Vector3:
	if _row_of(member) >= 0:
		return _view.position_of(member, connection.world.clock.lag())
	return _squad.position_of(member) if _squad else Vector3.INF


func velocity_of(member: int) -> Vector3:
	var row := _row_of(member)
	return NavcoreAxes.vector_at(_squad.velocities, row) if row >= 0 else Vector3.ZERO


func state_of(member: int) -> State:
	var row := _row_of(member)
	return _squad.states[row] as State if row >= 0 else State.IDLE


## Why a member is blocked, or has arrived short of its goal.
func cause_of(member: int) -> Cause:
	return _squad.cause_of(member) as Cause if _squad else Cause.NONE


## The obstacle that is the [method cause_of] a member, or null.
func blocking_obstacle_of(member: int) -> NavcoreObstacle:
	return _obstacle_before(member)


func _begin(points: PackedVector3Array) -> void:
	_enlist(NavcoreSquad.new(points))
	_view = NavcoreCrowdView.new(mesh, material, color)
	add_child(_view, false, INTERNAL_MODE_BACK)
	_squad.collecting.connect(_on_collecting)
	_squad.stepped.connect(_on_stepped)
	_squad.happened.connect(_on_happened)
	_squad.link_entered.connect(link_entered.emit)


func _row_of(member: int) -> int:
	return _squad.row_of(member) if _squad else -1


func _give(order: NavcoreOrder) -> void:
	if order.members and _are_members(order.members):
		_view.keep_headings(order.members)
		_squad.give(order)


func _are_members(members: PackedInt32Array) -> bool:
	for member in members:
		if not has_member(member):
			_fail("bad_input", "a crowd of %d has no member %d" % [everyone.size(), member])
			return false
	return true


func _is_one_or_each(points: PackedVector3Array, members: PackedInt32Array) -> bool:
	if points.size() in [1, members.size()]:
		return true
	_fail(
		"bad_input",
		"%d members need one point or one each, not %d" % [members.size(), points.size()]
	)
	return false


func _on_collecting() -> void:
	_squad.profile = profile
	_squad.snap = snap
	_squad.traced = drawn_routes


func _on_stepped() -> void:
	var advanced := connection.world.clock.advanced
	if not advanced.is_connected(_view.set_lag):
		advanced.connect(_view.set_lag)
	_view.show_step(_squad.shown, _squad.positions, _squad.velocities, connection.map.axes)
	_draw_routes(drawn_routes > 0)


func _on_happened(event: String, members: PackedInt32Array) -> void:
	if event != "replanned":
		_view.keep_headings(members)
	emit_signal(event, members)
