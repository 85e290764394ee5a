class_name NavcoreGroundPiece
extends RefCounted
## A square of the terrain, or with no cells all the baked structures, as a mesh and a collider.

var cells: Rect2i
## The server's replies to mesh and, for a collider on terrain, to heights, as one.
var replies := {}
## Its mesh's arrays, which are empty if it has no triangles.
var arrays := []

var _squares: Array[NavcoreHeightSquare] = []


func _init(its_cells: Rect2i) -> void:
	cells = its_cells


## Makes the arrays and the collider's squares. It runs on a worker thread, as it can take seconds.
func prepare(cell_size: float) -> void:
	var glb: PackedByteArray = replies.glb
	var heights: PackedByteArray = replies.get("heights", PackedByteArray())
	var state := GLTFState.new()
	if glb and GLTFDocument.new().append_from_buffer(glb, "", state) == OK and state.get_meshes():
		var found := state.get_meshes()[0].mesh.get_surface_arrays(0)
		arrays = found if cells else _faceted(found)
	# A height map's cells are a unit wide, and a collider may only be scaled evenly.
	var scaled := heights.to_float32_array()
	for cell in scaled.size():
		scaled[cell] /= cell_size
	if scaled:
		_squares = NavcoreHeightSquare.covering(scaled, cells.size)


func to_mesh() -> ArrayMesh:
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh


## Its collider on a map of [param rows] rows, about the map's origin.
func to_body(mesh: Mesh, rows: int, cell_size: float) -> StaticBody3D:
	var body := StaticBody3D.new()
	for square in _squares:
		body.add_child(square.to_collider(cells.size.y, cell_size))
	if cells:
		body.position = Vector3(cells.position.x, 0, cells.end.y - rows) * cell_size
	else:
		var holder := CollisionShape3D.new()
		holder.shape = mesh.create_trimesh_shape()
		body.add_child(holder)
	return body


## A mesh's arrays with flat shading, since shared normals would round off the edges of walls.
static func _faceted(smooth: Array) -> Array:
	var vertices: PackedVector3Array = smooth[Mesh.ARRAY_VERTEX]
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	tool.set_smooth_group(-1)
	for index: int in smooth[Mesh.ARRAY_INDEX]:
		tool.add_vertex(vertices[index])
	tool.generate_normals()
	return tool.commit_to_arrays()
