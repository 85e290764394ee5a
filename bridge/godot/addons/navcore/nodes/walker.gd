@abstract class_name NavcoreWalker
extends NavcoreNode
## The agent parameters of a [NavcoreAgent], or of all the members of a [NavcoreCrowd].
##
## The server gets each property whose name is in [constant NavcoreProtocol.AGENT_PARAMETERS].

enum State { IDLE, PLANNING, MOVING, AVOIDING, ARRIVED, BLOCKED, CROSSING, DRIVEN }
## What keeps an agent that is blocked, or has arrived short, from its goal.
enum Cause { NONE, NO_ROUTE, GOAL_BLOCKED, OBSTACLE, CROWD }

## One of the map's baked profiles, or empty for its first. It is read at spawning.
@export var profile := ""
## How far a start or a goal may be from walkable ground. 0 means a cell, or on a level a body.
@export_range(0, 100, 0.1, "or_greater", "suffix:m") var snap := 0.0
## Goes as near as it can to a goal that is out of reach, and arrives there. Otherwise it is blocked.
@export var partial := true
## How near to a goal it must come. 0 means the world's distance. It is read with each order.
@export_range(0, 100, 0.1, "or_greater", "suffix:m") var stopping_distance := 0.0

@export_group("Agent Parameters")
## The radius of its body. At spawning, 0 takes the profile's.
@export_range(0, 10, 0.01, "or_greater", "suffix:m") var radius := 0.0:
	set(value):
		radius = value
		_configure()
## Its speed on flat ground. At spawning, 0 takes the profile's.
@export_range(0, 30, 0.01, "or_greater", "suffix:m/s") var speed := 0.0:
	set(value):
		speed = value
		_configure()
## The height of its body, which passes under a higher box. At spawning, 0 takes the profile's.
@export_range(0, 10, 0.01, "or_greater", "suffix:m") var height := 0.0:
	set(value):
		height = value
		_configure()
## The most that it accelerates. At spawning, 0 takes one that suits its speed.
@export_range(0, 100, 0.1, "or_greater", "suffix:m/s²") var acceleration := 0.0:
	set(value):
		acceleration = value
		_configure()
## An agent never makes way for one of a lower priority.
@export var priority := 0.0:
	set(value):
		priority = value
		_configure()
## The avoidance layers that it is on.
@export_flags_avoidance var layers := 1:
	set(value):
		layers = value
		_configure()
## The avoidance layers whose agents and obstacles it avoids.
@export_flags_avoidance var mask := 1:
	set(value):
		mask = value
		_configure()
## How much it slows in a dense crowd. With 1 it does as people do. At spawning, -1 takes the profile's.
@export_range(-1, 1, 0.01) var crowding := -1.0:
	set(value):
		crowding = value
		_configure()

var _squad: NavcoreSquad
var _lines: NavcoreRouteLines


func _enlist(squad: NavcoreSquad) -> void:
	_squad = squad
	_adopt(squad)
	_configure()


func _configure() -> void:
	if not _squad:
		return
	var parameters := {}
	for field in NavcoreProtocol.AGENT_PARAMETERS:
		if get(field) != NavcoreProtocol.AGENT_PARAMETERS[field]:
			parameters[field] = float(get(field))
	_squad.configure(parameters)


func _obstacle_before(member: int) -> NavcoreObstacle:
	var id := _squad.obstacle_before(member) if _squad and is_inside_tree() else -1
	for node: NavcoreNode in get_tree().get_nodes_in_group(GROUP) if id >= 0 else []:
		if node is NavcoreObstacle and node.connection == connection and node._proxy.id == id:
			return node
	return null


func _goal_order(
	members: PackedInt32Array, goals: PackedVector3Array, urgency: float, terms := {}
) -> NavcoreOrder:
	var options := terms.merged({"urgency": urgency, "partial": partial})
	if stopping_distance > 0:
		options["within"] = stopping_distance
	if snap > 0:
		options["snap"] = snap
	return NavcoreOrder.new(NavcoreOrder.Kind.GO, members, goals, options)


func _draw_routes(is_shown: bool) -> void:
	if is_shown and not _lines:
		_lines = NavcoreRouteLines.new()
		add_child(_lines, false, INTERNAL_MODE_BACK)
	if _lines:
		_lines.visible = is_shown
		if is_shown:
			_lines.draw(_squad.routes)
