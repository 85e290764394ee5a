extends Node3D
## A village that you change while its people go to market.
## It starts its own server, unless it is given the arguments -- --address=ADDRESS.

enum Tool { WALK, WALL, HOUSE, TRENCH, DESTROY }

const HINTS: Array[String] = [
	"Walk: click to send the blue agent, or Shift-click to send the crowd",
	"Wall: click its two ends",
	"House: click to drop one",
	"Trench: click its two ends",
	"Destroy: click a bridge, a house or a wall",
]
const HELP := """1 Walk    2 Wall    3 House    4 Trench    5 Destroy    Right-drag, middle-drag, wheel: look
F: see as the agent under the pointer, or go back    Tab: see as the next"""
const CROWD_SIZE := 150
const SQUARE := 12.0  # m, the radius of the green and of the market
const HERO := -1  # In place of a member of the crowd

@export var hero_scene: PackedScene

var hero: NavcoreAgent
var _tool := Tool.WALK
var _first_end := Vector2.INF  # of a wall or a trench
var _homes := PackedVector3Array()
var _stalls := PackedVector3Array()
var _is_going_home := PackedByteArray()  # for each member
var _seen_as := HERO

@onready var connection: NavcoreConnection = $Connection
@onready var terrain: NavcoreTerrain = $Terrain
@onready var village: Village = $Village
@onready var crowd: NavcoreCrowd = $Crowd
@onready var camera: OrbitCamera = $OrbitCamera
@onready var eyes: Eyes = $Eyes
@onready var status: Label = $Status


func _enter_tree() -> void:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--address="):
			$Connection.map_file = ""
			$Connection.address = argument.trim_prefix("--address=")


func _ready() -> void:
	connection.connected.connect(func(_is_new: bool) -> void: _take_up(_tool))
	connection.server_starting.connect(func() -> void: status.text = "The server is starting.")
	connection.disconnected.connect(func(reason: String) -> void: status.text = reason)
	connection.server_failed.connect(_show_failure)
	connection.failed.connect(_show_failure)
	terrain.loaded.connect(_populate)
	crowd.arrived.connect(_turn_back)
	crowd.failed.connect(_show_failure)


func _process(delta: float) -> void:
	if not hero:
		return
	hero.visible = not (eyes.is_open() and _seen_as == HERO)
	if _seen_as == HERO:
		eyes.ride(hero.global_position, hero.velocity, delta)
	else:
		eyes.ride(crowd.position_of(_seen_as), crowd.velocity_of(_seen_as), delta)


func _unhandled_input(event: InputEvent) -> void:
	if not hero or not event.is_pressed() or event.is_echo():
		return
	var click := event as InputEventMouseButton
	var key := event as InputEventKey
	if click and click.button_index == MOUSE_BUTTON_LEFT:
		_use_tool(_hit_under(click.position), click.shift_pressed)
	elif key and key.keycode >= KEY_1 and key.keycode < KEY_1 + Tool.size():
		_take_up((key.keycode - KEY_1) as Tool)
	elif key and key.keycode == KEY_TAB:
		_see_as(wrapi(_seen_as + 1, HERO, crowd.everyone.size()))
	elif key and key.keycode == KEY_F:
		if eyes.is_open() and not eyes.has_headset:
			camera.make_current()
		else:
			var hit := _hit_under(get_viewport().get_mouse_position())
			_see_as(_nearest_to(hit.get("position", Vector3.INF)))


func _populate() -> void:
	if not await village.found():
		status.text = "The village needs a larger or finer map: serve the one from bake_valley.py."
		return
	var places := [village.middle + Village.GREEN, village.middle + Village.MARKET, village.middle]
	var points := await village.ground(places)
	_homes = await connection.map.random_points(points[0], CROWD_SIZE, {"within": SQUARE})
	_stalls = await connection.map.random_points(points[1], CROWD_SIZE, {"within": SQUARE})
	_is_going_home.resize(CROWD_SIZE)
	crowd.spawn(_homes)
	crowd.go_to(crowd.everyone, _stalls)
	camera.focus = points[2]
	hero = hero_scene.instantiate()
	hero.position = points[0]
	hero.failed.connect(_show_failure)
	add_child(hero)


func _turn_back(members: PackedInt32Array) -> void:
	var goals := PackedVector3Array()
	for member in members:
		_is_going_home[member] ^= 1
		goals.append(_homes[member] if _is_going_home[member] else _stalls[member])
	crowd.go_to(members, goals)


func _take_up(tool: Tool) -> void:
	_tool = tool
	_first_end = Vector2.INF
	status.text = HELP + "\n" + HINTS[tool]


func _use_tool(hit: Dictionary, is_shifted: bool) -> void:
	if not hit:
		return
	var place := Vector2(hit.position.x, hit.position.z)
	var start := _first_end
	_take_up(_tool)
	match _tool:
		Tool.WALK when is_shifted:
			crowd.go_together(crowd.everyone, hit.position)
		Tool.WALK:
			hero.go_to(hit.position)
		Tool.HOUSE:
			village.drop_house(place, camera.rotation.y)
		Tool.DESTROY:
			village.destroy(hit.collider)
		Tool.WALL, Tool.TRENCH when not start.is_finite():
			_first_end = place
			status.text = HELP + "\nClick the other end"
		Tool.WALL:
			village.build_wall(start, place)
		Tool.TRENCH:
			village.dig(start, place)


func _see_as(member: int) -> void:
	_seen_as = member
	eyes.open()


func _nearest_to(point: Vector3) -> int:
	var nearest := HERO
	var least := hero.global_position.distance_to(point)
	for member in crowd.everyone:
		var distance := crowd.position_of(member).distance_to(point)
		if distance < least:
			nearest = member
			least = distance
	return nearest


## It is empty where there is only sky.
func _hit_under(pixel: Vector2) -> Dictionary:
	var viewer := get_viewport().get_camera_3d()
	var start := viewer.project_ray_origin(pixel)
	var ray := PhysicsRayQueryParameters3D.create(
		start, start + viewer.project_ray_normal(pixel) * viewer.far
	)
	return get_world_3d().direct_space_state.intersect_ray(ray)


func _show_failure(_status: String, message: String) -> void:
	status.text = HELP + "\n" + message
