class_name Buildings
extends RefCounted
## Makes houses, walls and bridges of boxes. Each is a [NavcoreStructure] with a collider.

const HOUSE := Vector3(8, 2.8, 6)
const DOOR := Vector2(1.6, 2.2)
const STONE := Color(0.55, 0.54, 0.5)
const PLASTER := Color(0.9, 0.85, 0.72)
const TILES := Color(0.62, 0.22, 0.14)
const WOOD := Color(0.45, 0.3, 0.16)

const _THICKNESS := 0.3  # m
const _WALL_HEIGHT := 2.2  # m
const _COURSE := 2.0  # m. A wall is made of lengths of about this, each on its own ground.


## A house with a door in each long side, and its floor at y = 0.
static func house() -> NavcoreStructure:
	var made := NavcoreStructure.new()
	var side := (HOUSE.x - DOOR.x) / 2
	_add_box(made, Vector3(0, -0.45, 0), Vector3(HOUSE.x, 1, HOUSE.z), STONE)
	for way: int in [-1, 1]:
		var gable := Vector3(way * (HOUSE.x - _THICKNESS) / 2, HOUSE.y / 2, 0)
		_add_box(made, gable, Vector3(_THICKNESS, HOUSE.y, HOUSE.z), PLASTER)
		var z := way * (HOUSE.z - _THICKNESS) / 2
		for x: float in [(side - HOUSE.x) / 2, (HOUSE.x - side) / 2]:
			_add_box(made, Vector3(x, HOUSE.y / 2, z), Vector3(side, HOUSE.y, _THICKNESS), PLASTER)
		var lintel := Vector3(DOOR.x, HOUSE.y - DOOR.y, _THICKNESS)
		_add_box(made, Vector3(0, (HOUSE.y + DOOR.y) / 2, z), lintel, WOOD)
	var roof := PrismMesh.new()
	roof.size = Vector3(HOUSE.z + 0.8, 2.4, HOUSE.x + 0.8)
	_add(made, roof, Vector3(0, HOUSE.y + roof.size.y / 2, 0), TILES).rotation.y = PI / 2
	return made


## The points along a wall whose ground [method wall] needs.
static func wall_posts(start: Vector2, end: Vector2) -> PackedVector2Array:
	var count := maxi(1, roundi(start.distance_to(end) / _COURSE))
	var posts := PackedVector2Array()
	for post in count + 1:
		posts.append(start.lerp(end, float(post) / count))
	return posts


## A wall through points on the ground.
static func wall(posts: PackedVector3Array) -> NavcoreStructure:
	var made := NavcoreStructure.new()
	made.position = posts[0]
	for index in posts.size() - 1:
		var way := posts[index + 1] - posts[index]
		var size := Vector3(Vector2(way.x, way.z).length(), _WALL_HEIGHT + 1 + absf(way.y), 0.5)
		var middle := posts[index] - posts[0] + way / 2 + Vector3.UP * (_WALL_HEIGHT - 1) / 2
		_add_box(made, middle, size, STONE).rotation.y = atan2(-way.z, way.x)
	return made


## A bridge with parapets, whose deck runs along x, just above y = 0.
static func bridge(length: float, width: float) -> NavcoreStructure:
	var made := NavcoreStructure.new()
	_add_box(made, Vector3(0, -0.15, 0), Vector3(length, 0.5, width), WOOD)
	for z: float in [-width / 2, width / 2]:
		_add_box(made, Vector3(0, 0.4, z), Vector3(length, 1.2, _THICKNESS), WOOD.lightened(0.2))
	return made


static func _add_box(to: Node3D, middle: Vector3, size: Vector3, color: Color) -> MeshInstance3D:
	var box := BoxMesh.new()
	box.size = size
	return _add(to, box, middle, color)


static func _add(to: Node3D, mesh: Mesh, middle: Vector3, color: Color) -> MeshInstance3D:
	var paint := StandardMaterial3D.new()
	paint.albedo_color = color
	var part := MeshInstance3D.new()
	part.mesh = mesh
	part.material_override = paint
	part.position = middle
	part.create_trimesh_collision()
	to.add_child(part)
	return part
