extends "check.gd"
## The example project on its own map, played through its input. Places are from the map's middle.

const Main := preload("res://main.gd")
# The wall and the trench lie across the way from either bridge to the green, and the house between
# their southern ends.
const WALL: Array[Vector2] = [Vector2(-16, -22), Vector2(-19, 36)]
const HOUSE := Vector2(-30, 29)
const TRENCH: Array[Vector2] = [Vector2(-38, -20), Vector2(-40, 20)]

var main: Main


func clicking_and_first_person() -> void:
	await start()
	expect_equal((await stats()).agents, Main.CROWD_SIZE + 1)
	var arrivals := record(main.hero.arrived)
	var deck := main.village.bridges[1].global_position + 0.1 * Vector3.UP
	click(deck)
	await heard(arrivals)
	await ticks(2)
	expect_near(main.hero.position, deck, 1)

	press(KEY_TAB)
	await ticks(2)
	expect_near(
		root.get_camera_3d().global_position,
		main.crowd.position_of(0) + Eyes.EYE_HEIGHT * Vector3.UP,
		0.01
	)
	press(KEY_F)
	expect(root.get_camera_3d() == main.camera, "the view is from above again")


func the_crowd_finds_its_way_through_the_works() -> void:
	await start()
	var tracks: Array[Array] = []
	for _member in Main.CROWD_SIZE:
		tracks.append([])
	connection.ticked.connect(note_places.bind(tracks))
	main.crowd.arrived.disconnect(main._turn_back)  # so that all go back at once
	await ticks(1)
	await until(func() -> bool: return tracks.all(is_near.bind(Village.MARKET)), 200)
	var most := 0.8 * Main.CROWD_SIZE
	for line: Array in [WALL, TRENCH]:
		expect(crossers(tracks, line) > most, "most went over %s on the way out" % [line])
	expect(crossers(tracks, span(0)) > crossers(tracks, span(1)), "most took the nearer bridge")

	main._turn_back(main.crowd.everyone)
	await ticks(20)
	Engine.time_scale = 0.5  # so that nobody comes back before the works are done
	var replans := record(main.crowd.replanned)
	await make_the_works()
	Engine.time_scale = 20
	for track in tracks:
		track.clear()
	await until(func() -> bool: return tracks.all(is_near.bind(Village.GREEN)), 300)
	expect(replans.size() > 0, "they planned again")
	for line: Array in [WALL, TRENCH, span(0)] + house_walls():
		expect_equal(crossers(tracks, line), 0)
	expect_equal(crossers(tracks, span(1)), Main.CROWD_SIZE)
	expect_equal((await stats()).agents, Main.CROWD_SIZE + 1)


func start() -> void:
	root.size = Vector2i(1152, 648)
	main = add((load("res://main.tscn") as PackedScene).instantiate())
	connection = main.connection
	await until(func() -> bool: return main.hero != null and main.crowd.is_spawned(), 60)
	await ticks(2)
	await physics_frame


func make_the_works() -> void:
	var before := main.village.get_child_count()
	var points := await main.village.ground(
		(WALL + TRENCH + [HOUSE]).map(func(at: Vector2) -> Vector2: return main.village.middle + at)
	)
	var changes := record(main.terrain.changed)
	use(KEY_4, [points[2], points[3]])
	await heard(changes)
	use(KEY_2, [points[0], points[1]])
	use(KEY_3, [points[4]])
	use(KEY_5, [main.village.bridges[0].global_position])
	await until(func() -> bool: return main.village.get_child_count() == before + 1)
	await ticks(1)


func note_places(reply: Dictionary, tracks: Array[Array]) -> void:
	var rows := (reply.positions as PackedByteArray).to_vector3_array()
	for member in mini(rows.size(), tracks.size()):
		tracks[member].append(Vector2(rows[member].x, -rows[member].y) - main.village.middle)


func is_near(track: Array, square: Vector2) -> bool:
	return not track.is_empty() and square.distance_to(track[-1]) < Main.SQUARE + 2


## The line across the middle of a bridge.
func span(bridge: int) -> Array[Vector2]:
	var half := Vector2(0, Village.BRIDGE.y / 2)
	return [Village.BRIDGES[bridge] - half, Village.BRIDGES[bridge] + half]


## The middle lines of the dropped house's two walls that have no door.
func house_walls() -> Array:
	var half := Vector2(Buildings.HOUSE.x, Buildings.HOUSE.z) / 2 - Vector2(0.15, 0)
	var other := half * Vector2(1, -1)
	return [[HOUSE + other, HOUSE + half], [HOUSE - half, HOUSE - other]]


## How many of the tracks cross a line.
func crossers(tracks: Array[Array], line: Array) -> int:
	var count := 0
	for track in tracks:
		for step in track.size() - 1:
			if Geometry2D.segment_intersects_segment(track[step], track[step + 1], line[0], line[1]):
				count += 1
				break
	return count


func use(tool: Key, points: Array[Vector3]) -> void:
	press(tool)
	for point in points:
		click(point)


func click(point: Vector3) -> void:
	var event := InputEventMouseButton.new()
	event.button_index = MOUSE_BUTTON_LEFT
	event.pressed = true
	event.position = main.camera.unproject_position(point)
	root.push_input(event)


func press(keycode: Key) -> void:
	var key := InputEventKey.new()
	key.keycode = keycode
	key.pressed = true
	root.push_input(key)
