extends SceneTree
## Prints the main thread's milliseconds for each tick of one crowd, in the addon and in Godot's own
## avoidance. They take turns. Run it with --fixed-fps 60, so that no frame holds a sleep.

const SPACING := 2.0  # m, which is 0.25 agents a square metre
const RADIUS := 0.4
const SPEED := 1.4
const CENTRE := Vector3(500, 100, -500)
const TURNS := 6
const TICKS_A_TURN := 10
const FRAME := 16667  # µs

var _options: Dictionary[String, String] = {}
var _starts := PackedVector3Array()
var _goals := PackedVector3Array()
var _connection := NavcoreConnection.new()
var _crowd := NavcoreCrowd.new()
var _map: RID
var _agents: Array[RID] = []
var _began := 0
var _spent := 0  # µs in all nodes' processing
var _ticks := 0
var _swerves := 0


## One is processed before every other node, and one after.
class Marker:
	extends Node
	signal passed

	func _process(_delta: float) -> void:
		passed.emit()


func _initialize() -> void:
	for argument in OS.get_cmdline_user_args():
		var parts := argument.trim_prefix("--").split("=", true, 1)
		_options[parts[0]] = parts[1]
	await process_frame
	_lay_out(roundi(sqrt(_options.agents.to_int())))
	_set_up_addon()
	_set_up_peer()
	for _tick in TICKS_A_TURN:
		await _addon_tick()
	while range(_starts.size()).any(_is_waiting):
		await _addon_tick()
	var times := {"addon": [], "avoidance": [], "idle": []}
	for _turn in TURNS:
		for _tick in TICKS_A_TURN:
			times.addon.append(await _addon_tick())
		_connection.set_process_internal(false)
		for side: String in ["avoidance", "idle"]:
			NavigationServer3D.map_set_active(_map, side == "avoidance")
			await _peer_tick(side == "avoidance")
			for _tick in TICKS_A_TURN:
				times[side].append(await _peer_tick(side == "avoidance"))
		_connection.set_process_internal(true)
	var walking := range(_starts.size()).filter(
		func(member: int) -> bool: return _crowd.velocity_of(member) != Vector3.ZERO
	)
	print(
		JSON.stringify(
			{
				"times": times,
				"agents": _starts.size(),
				"walking": walking.size(),
				"swerves": _swerves
			}
		)
	)
	for rid: RID in _agents + [_map]:
		NavigationServer3D.free_rid(rid)
	quit()


func _lay_out(side: int) -> void:
	var half := side * SPACING / 2
	for row in side:
		for column in side:
			var jitter := Vector3(randf_range(-0.55, 0.55), 0, randf_range(-0.55, 0.55))
			_starts.append(
				CENTRE + Vector3(column * SPACING - half, 0, row * SPACING - half) + jitter
			)
			_goals.append(CENTRE + Vector3(randf_range(-half, half), 0, randf_range(-half, half)))


func _set_up_addon() -> void:
	for is_first: bool in [true, false]:
		var marker := Marker.new()
		marker.process_priority = -1000 if is_first else 1000
		marker.passed.connect(_begin if is_first else _end)
		root.add_child(marker)
	_connection.address = _options.address
	_connection.ticked.connect(func(_reply: Dictionary) -> void: _ticks += 1)
	root.add_child(_connection)
	root.add_child(_crowd)
	_crowd.radius = RADIUS
	_crowd.speed = SPEED
	_crowd.spawn(_starts)
	_crowd.go_to(_crowd.everyone, _goals)


func _set_up_peer() -> void:
	NavigationServer3D.set_active(true)
	_map = NavigationServer3D.map_create()
	for _start in _starts:
		var agent := NavigationServer3D.agent_create()
		NavigationServer3D.agent_set_map(agent, _map)
		NavigationServer3D.agent_set_avoidance_enabled(agent, true)
		NavigationServer3D.agent_set_radius(agent, RADIUS)
		NavigationServer3D.agent_set_max_speed(agent, SPEED)
		NavigationServer3D.agent_set_max_neighbors(agent, 10)
		NavigationServer3D.agent_set_neighbor_distance(agent, 5.0)
		_agents.append(agent)
	# A few answers show that it is at work. A callback for each would charge it for our script.
	for member in mini(20, _agents.size()):
		NavigationServer3D.agent_set_avoidance_callback(
			_agents[member], _on_safe_velocity.bind(member)
		)


## All the frames from one tick to the next, at their real pace.
func _addon_tick() -> float:
	var before := _ticks
	_spent = 0
	while _ticks == before:
		OS.delay_usec(FRAME)
		await process_frame
	return _spent / 1000.0


## One whole frame, with the agents where the crowd is. Telling Godot of them is not timed.
func _peer_tick(is_active: bool) -> float:
	if is_active:
		for member in _agents.size():
			NavigationServer3D.agent_set_position(_agents[member], _crowd.position_of(member))
			NavigationServer3D.agent_set_velocity(_agents[member], _wish_of(member))
	var began := Time.get_ticks_usec()
	await process_frame
	return (Time.get_ticks_usec() - began) / 1000.0


func _wish_of(member: int) -> Vector3:
	return _crowd.position_of(member).direction_to(_goals[member]) * SPEED


func _is_waiting(member: int) -> bool:
	return _crowd.state_of(member) in [NavcoreCrowd.State.IDLE, NavcoreCrowd.State.PLANNING]


func _on_safe_velocity(velocity: Vector3, member: int) -> void:
	_swerves += int(velocity.length() > 0.01 and velocity.distance_to(_wish_of(member)) > 0.01)


func _begin() -> void:
	_began = Time.get_ticks_usec()


func _end() -> void:
	_spent += Time.get_ticks_usec() - _began
