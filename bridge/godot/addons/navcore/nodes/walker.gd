@abstract class_name NavcoreWalker
extends NavcoreNode
## The traits that a [NavcoreAgent] and the members of a [NavcoreCrowd] have alike.

enum State { IDLE, PLANNING, MOVING, AVOIDING, ARRIVED, BLOCKED, CROSSING, DRIVEN }

## One of the map's baked profiles, or empty for its first. It is read at spawning.
@export var profile := ""
## How far a start or a goal may be from walkable ground. 0 means a cell, or on a level a body.
@export_range(0, 100, 0.1, "or_greater", "suffix:m") var snap := 0.0

@export_group("Traits")
## At spawning, 0 takes the profile's.
@export_range(0, 10, 0.01, "or_greater", "suffix:m") var radius := 0.0:
	set(value):
		radius = value
		_configure()
## On flat ground. At spawning, 0 takes the profile's.
@export_range(0, 30, 0.01, "or_greater", "suffix:m/s") var speed := 0.0:
	set(value):
		speed = value
		_configure()
## It passes under a box that is higher than this. At spawning, 0 takes the profile's.
@export_range(0, 10, 0.01, "or_greater", "suffix:m") var height := 0.0:
	set(value):
		height = value
		_configure()
## At spawning, 0 takes one that suits its speed.
@export_range(0, 100, 0.1, "or_greater", "suffix:m/s²") var acceleration := 0.0:
	set(value):
		acceleration = value
		_configure()
## It makes way for a higher one.
@export var priority := 0.0:
	set(value):
		priority = value
		_configure()
## The layers that it is on.
@export_flags_avoidance var layers := 1:
	set(value):
		layers = value
		_configure()
## It avoids the agents and obstacles on these layers.
@export_flags_avoidance var mask := 1:
	set(value):
		mask = value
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
	var traits: Dictionary[String, float] = {"priority": priority, "layers": layers, "mask": mask}
	for field: String in ["radius", "speed", "height", "acceleration"]:
		if get(field) != 0:
			traits[field] = get(field)
	_squad.configure(traits)


func _goal_order(
	members: PackedInt32Array, goals: PackedVector3Array, urgency: float, together: bool
) -> NavcoreOrder:
	var fields := {"op": "set_goals", "urgency": NavcoreAxes.f64([urgency])}
	if together:
		fields["together"] = true
	if snap > 0:
		fields["snap"] = snap
	return NavcoreOrder.new(fields, members).with_points("goals", goals)


func _draw_routes(is_shown: bool) -> void:
	if is_shown and not _lines:
		_lines = NavcoreRouteLines.new()
		add_child(_lines, false, INTERNAL_MODE_BACK)
	if _lines:
		_lines.visible = is_shown
		if is_shown:
			_lines.draw(_squad.routes)
