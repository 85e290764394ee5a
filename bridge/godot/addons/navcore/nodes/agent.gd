class_name NavcoreAgent
extends NavcoreWalker
## One agent, which spawns where the node is and then carries it, and its children, along.
##
## Orders may be given at any time, even before there is a server. Each replaces the last.

## The agent reached its goal, caught up with whom it follows, or got clear of whom it flees.
signal arrived
## The agent cannot get through, or has no route and is not [member NavcoreWalker.partial].
signal blocked
## The agent got another route, or a detour, for the same order.
signal replanned
signal link_entered(link: int)

const _SLOWEST_TURNING := 0.05  # m/s
const _CREEP := 0.1  # The share of the way to go that a goal may move without a new order
const _LEAST_CREEP := 0.5  # m
const _UNDER_WAY: Array[State] = [State.PLANNING, State.MOVING, State.AVOIDING, State.CROSSING]

## Where it sets off for as the scene starts. The editor draws the route there.
@export var goal_node: Node3D
## The game moves the node, and other agents avoid, follow or flee it. Any order turns this off.
@export var driven := false:
	set(value):
		if driven and not value:
			_squad.give(NavcoreOrder.new(NavcoreOrder.Kind.STOP, [0]))
		driven = value
		_driven_to = Vector3.INF
		_forget_goal()
## Turn it off to move a physics body by [member velocity] instead, and call [method correct].
@export var moves_node := true
## How fast the node turns its -z to where it is going. At 0 it never turns.
@export_range(0, 30, 0.1, "or_greater", "suffix:rad/s") var turn_speed := 8.0
## Keeps [member route] and [member remaining_distance] up to date.
@export var track_route := false
## Draws the route, for debugging.
@export var draw_route := false

var state := State.IDLE
var velocity := Vector3.ZERO
## Where the agent is in this frame, between two steps.
var agent_position := Vector3.ZERO
## What is left of its route. It needs [member track_route].
var route := PackedVector3Array()
## Metres to go: 0 with no goal, and INF with no route. It needs [member track_route].
var remaining_distance := 0.0

var _target := Vector3.INF  # Where the last step left it, once there has been one
var _correction := Vector3.ZERO  # The sum of correct()'s shifts that are not yet sent
var _driven_to := Vector3.INF
var _goal := Vector3.INF  # The goal of go_to, while that is its order
var _urgency := 0.0
var _has_crept := false  # Whether the goal has crept since it was last sent
var _has_returned := false  # Whether it re-entered the tree before the server had removed it


func _init() -> void:
	_enlist(NavcoreSquad.new([Vector3.ZERO]))
	_squad.collecting.connect(_on_collecting)
	_squad.stepped.connect(_on_stepped)
	_squad.happened.connect(_on_happened)
	_squad.link_entered.connect(_on_link_entered)
	_squad.failed.connect(_forget_goal.unbind(2))


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			set_process_internal(true)
			_has_returned = is_spawned() and moves_node and not driven
		NOTIFICATION_READY when goal_node:
			go_to(goal_node.global_position)
		NOTIFICATION_EXIT_TREE:
			_target = Vector3.INF
		NOTIFICATION_INTERNAL_PROCESS when _target.is_finite() and is_spawned():
			_glide(get_process_delta_time())


## Why it is blocked, or has arrived short of its goal.
func cause() -> Cause:
	return _squad.cause_of(0) as Cause


## The obstacle that is the [method cause], or null.
func blocking_obstacle() -> NavcoreObstacle:
	return _obstacle_before(0)


func is_spawned() -> bool:
	return _squad.id >= 0


## The server's id for it, or -1. It changes if the world is rebuilt.
func agent_id() -> int:
	return _squad.id


## Sends the agent to [param goal].
## If more routes are wanted than a step can plan, the higher [param urgency] goes first.
## It may be called in every frame: if the goal only creeps, the agent carries on.
func go_to(goal: Vector3, urgency := 0.0) -> void:
	var creep := maxf(_CREEP * goal.distance_to(agent_position), _LEAST_CREEP)
	if state in _UNDER_WAY and goal.distance_to(_goal) <= creep:
		_has_crept = _has_crept or goal != _goal or urgency != _urgency
	else:
		_give(_goal_order([0], [goal], urgency))
		state = State.PLANNING
		remaining_distance = INF
	_goal = goal
	_urgency = urgency


## Sends the agent through each of [param via] without a stop, and then to [param goal].
## With [param loop] it goes on from there to the first again, and so patrols.
func go_via(via: PackedVector3Array, goal: Vector3, loop := false) -> void:
	_give(_goal_order([0], [goal], 0.0, {"via": via.duplicate(), "loop": loop}))
	state = State.PLANNING
	remaining_distance = INF


## Puts the agent at the end of the link that it is on, as when a manual crossing is over.
func finish_link() -> void:
	_squad.finish_links([0])


## Keeps within [param distance] of another agent, edge to edge.
func follow(other: NavcoreAgent, distance := 1.0) -> void:
	_give(NavcoreOrder.new(NavcoreOrder.Kind.FOLLOW, [0]).with_other(other._squad, distance))


## Runs from another agent whenever it is nearer than [param distance].
func flee(other: NavcoreAgent, distance := 20.0) -> void:
	_give(NavcoreOrder.new(NavcoreOrder.Kind.FLEE, [0]).with_other(other._squad, distance))


func stop() -> void:
	_give(NavcoreOrder.new(NavcoreOrder.Kind.STOP, [0]))


## Puts the agent at [param point] at once. Its order stands.
func teleport(point: Vector3) -> void:
	_squad.place(0, point)
	_correction = Vector3.ZERO
	_target = Vector3.INF
	agent_position = point
	if moves_node and is_inside_tree():
		global_position = point


## Says where the game's physics really has it now. The step under way is not lost by it.
func correct(point: Vector3) -> void:
	if _target.is_finite():
		var shift := point - agent_position
		_correction += shift
		_target += shift
		agent_position = point


func _give(order: NavcoreOrder) -> void:
	driven = false  # It forgets the goal too.
	_squad.give(order)


func _forget_goal() -> void:
	_goal = Vector3.INF
	_has_crept = false


func _glide(delta: float) -> void:
	if driven:
		agent_position = global_position
		return
	agent_position = agent_position.lerp(_target, connection.world.clock.share)
	if moves_node:
		global_position = agent_position
		if turn_speed > 0 and Vector2(velocity.x, velocity.z).length() > _SLOWEST_TURNING:
			var heading := atan2(-velocity.x, -velocity.z)
			global_rotation.y = rotate_toward(global_rotation.y, heading, turn_speed * delta)


func _on_collecting() -> void:
	_squad.profile = profile
	_squad.snap = NavcoreSquad.ANY_DISTANCE if driven else snap
	_squad.traced = int(track_route or _is_route_drawn())
	if not is_spawned():
		_squad.start_at(0, global_position)
		_target = Vector3.INF
	elif _has_returned:
		teleport(global_position)
	elif _correction and _target.is_finite() and not driven:
		_squad.place(0, _target)
	if _has_crept:  # Given only now, so that it is never pending and hides no news.
		_squad.give(_goal_order([0], [_goal], _urgency))
	_has_crept = false
	_has_returned = false
	_correction = Vector3.ZERO
	if driven and global_position != _driven_to:
		_driven_to = global_position
		_squad.give(NavcoreOrder.new(NavcoreOrder.Kind.DRIVE, [0], [_driven_to]))


func _on_stepped() -> void:
	if not _has_returned and not _squad.has_pending_placing(0):
		var latest := _squad.position_of(0) + _correction
		if not _target.is_finite():
			agent_position = latest
		_target = latest
	velocity = NavcoreAxes.vector_at(_squad.velocities, 0)
	if driven or not _squad.has_pending_order(0):
		state = _squad.states[0] as State
		route = _squad.routes[0] if _squad.routes else PackedVector3Array()
		remaining_distance = _squad.remaining[0] if _squad.routes else 0.0
	_draw_routes(_is_route_drawn())


func _is_route_drawn() -> bool:
	return draw_route or connection.overlay != null


func _on_happened(event: String, _members: PackedInt32Array) -> void:
	emit_signal(event)


func _on_link_entered(_member: int, link: int) -> void:
	link_entered.emit(link)
