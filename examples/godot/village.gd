class_name Village
extends Node3D
## Two hamlets across a stream, and the works that change them. Places are the scene's x and z.

const SIZE := Vector2(180, 130)  # m of the map that it needs
const LARGEST_CELL := 1.5  # m. Coarser ground could not hold a trench.
const GREEN := Vector2(-55, -10)  # like the rest, from the middle of the map
const MARKET := Vector2(55, -10)
const BRIDGES: Array[Vector2] = [Vector2(0, -10), Vector2(0, 30)]
const HOUSES: Array[Vector3] = [  # x, z and yaw
	Vector3(-70, -30, 0.5),
	Vector3(-52, -34, 0),
	Vector3(-34, -30, -0.4),
	Vector3(-78, -8, 1.6),
	Vector3(-66, 14, -0.5),
	Vector3(-20, 46, 0.2),
	Vector3(34, -32, 0.3),
	Vector3(54, -35, 0),
	Vector3(76, -22, 2.1),
	Vector3(74, 6, 0.8),
	Vector3(56, 18, 0),
]
const TRENCH := Vector2(3, 2.5)  # m wide and deep
const STREAM := Vector2(7, 3)
const BRIDGE := Vector2(12, 5)  # m long and wide
const _VERGE := 4.0  # m over which levelled ground meets the hillside

@export var connection: NavcoreConnection

var middle := Vector2.ZERO
var bridges: Array[NavcoreStructure] = []

var _earthworks: Array[Array] = []  # the cells and heights of each, to repeat after a restart


## Builds it in the middle of the map. Gives whether the map has room.
func found() -> bool:
	var map := connection.map
	var last := map.grid_size() - Vector2i.ONE
	var extent := map.centre_of(last) - map.centre_of(Vector2i.ZERO)
	if extent.min(SIZE) != SIZE or map.description().cell_size > LARGEST_CELL:
		return false
	middle = map.centre_of(last) - extent / 2
	connection.connected.connect(_on_connected)
	for spot in BRIDGES:
		var height := await _level(middle + spot, BRIDGE.x / 2 + 1)
		var bridge := Buildings.bridge(BRIDGE.x, BRIDGE.y)
		bridge.position = _at(middle + spot, height)
		bridges.append(bridge)
		add_child(bridge)
	await dig(middle - Vector2(0, extent.y), middle + Vector2(0, extent.y), STREAM)
	await _fill_stream(extent.y)
	for house in HOUSES:
		await drop_house(middle + Vector2(house.x, house.y), house.z)
	return true


## The terrain's points at these places.
func ground(places: PackedVector2Array) -> PackedVector3Array:
	var points := PackedVector3Array()
	for place in places:
		points.append(_at(place, NAN))  # With no y, it is not on a roof or a bridge.
	var heights := await connection.map.height_at(points)
	for index in heights.size():
		points[index].y = heights[index]
	return points


func drop_house(place: Vector2, yaw: float) -> void:
	var height := await _level(place, Vector2(Buildings.HOUSE.x, Buildings.HOUSE.z).length() / 2)
	if is_finite(height):
		var house := Buildings.house()
		house.position = _at(place, height)
		house.rotation.y = yaw
		add_child(house)


func build_wall(start: Vector2, end: Vector2) -> void:
	var posts := await ground(Buildings.wall_posts(start, end))
	if start != end and Array(posts).all(func(post: Vector3) -> bool: return post.is_finite()):
		add_child(Buildings.wall(posts))


## Digs a trench of that width and depth, whose sides are too steep to climb.
func dig(start: Vector2, end: Vector2, size := TRENCH) -> void:
	await _reshape(
		Rect2(start, Vector2.ZERO).expand(end).grow(size.x),
		func(place: Vector2, height: float) -> float:
			var nearest := Geometry2D.get_closest_point_to_segment(place, start, end)
			return height - size.y if place.distance_to(nearest) <= size.x / 2 else height
	)


## Removes the structure that a node is part of, if any.
func destroy(part: Node) -> void:
	while part and part is not NavcoreStructure:
		part = part.get_parent()
	if part:
		part.queue_free()


## Makes a round terrace, and gives its y.
func _level(centre: Vector2, radius: float) -> float:
	var level := (await ground([centre]))[0].y
	if is_finite(level):
		await _reshape(
			Rect2(centre, Vector2.ZERO).grow(radius + _VERGE),
			func(place: Vector2, height: float) -> float:
				var share := smoothstep(radius, radius + _VERGE, place.distance_to(centre))
				return lerpf(level, height, share)
		)
	return level


## Gives each cell in an area the height that [param rule] makes of its place and its present one.
func _reshape(area: Rect2, rule: Callable) -> void:
	var map := connection.map
	var cells := map.cells_in(area)
	var heights := await map.heights(cells)
	for index in heights.size():
		@warning_ignore("integer_division")
		var cell := cells.position + Vector2i(index % cells.size.x, index / cells.size.x)
		heights[index] = rule.call(map.centre_of(cell), heights[index])
	if heights and await map.set_heights(cells, heights):
		_earthworks.append([cells, heights])


## Water is only drawn. It is the banks that nobody can climb.
func _fill_stream(length: float) -> void:
	var reach := Vector2(0, length / 2 - 3)
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLE_STRIP)
	tool.set_normal(Vector3.UP)
	for point in await ground(Buildings.wall_posts(middle - reach, middle + reach)):
		for side: int in [-1, 1]:
			tool.add_vertex(point + Vector3(side * (STREAM.x / 2 + 0.5), 1, 0))
	var paint := StandardMaterial3D.new()
	paint.albedo_color = Color(0.16, 0.38, 0.62)
	var water := MeshInstance3D.new()
	water.mesh = tool.commit()
	water.material_override = paint
	add_child(water)


# The structures add themselves again, and the heights do not.
func _on_connected(is_new_server: bool) -> void:
	for work: Array in _earthworks if is_new_server else []:
		connection.map.set_heights(work[0], work[1])


static func _at(place: Vector2, height: float) -> Vector3:
	return Vector3(place.x, height, place.y)
