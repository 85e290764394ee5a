@tool
extends RefCounted
## What a scene has for the bake: one height map as its terrain, and all else that stands still.

## Nodes in this group are left out, with all that is below them.
const IGNORED := &"navcore_ignored"

var terrain: HeightMapShape3D
var terrain_pose: Transform3D
var faces := PackedVector3Array()

var _planes: Array[Plane] = []


func _init(root: Node) -> void:
	var parts: Array[Node3D] = []
	_list(root, parts)
	var ground: StaticBody3D
	for part in parts:
		if part is StaticBody3D and _add_colliders(part):
			ground = part
	for part in parts:
		if part.is_visible_in_tree() and not _draws(part, ground):
			faces.append_array(NavcoreFaces.drawn_by(part, part.global_transform))
	for plane: Plane in [] if terrain else _planes:
		_add_floor(plane)


## Where the map's origin lies in the scene.
func origin() -> Vector3:
	if not terrain:
		return Vector3.ZERO
	var corner := terrain_pose * (Vector3(1 - terrain.map_width, 0, terrain.map_depth - 1) / 2)
	return Vector3(corner.x, 0, corner.z)


## Writes its files in a folder, and gives the arguments with which the bake reads them.
func save_in(folder: String) -> PackedStringArray:
	var scene := folder.path_join("scene.glb")
	if faces:
		_save_faces(scene)
	if not terrain:
		return [scene]
	var heights := terrain.map_data
	for index in heights.size():
		heights[index] = terrain_pose.origin.y + terrain_pose.basis.y.y * heights[index]
	var path := folder.path_join("terrain.r32")
	FileAccess.open(path, FileAccess.WRITE).store_buffer(heights.to_byte_array())
	var size := "%dx%d" % [terrain.map_width, terrain.map_depth]
	var arguments := [path, "--raw-size", size, "--cell-size", str(terrain_pose.basis.x.x)]
	return arguments + (["--structures", scene] if faces else [])


static func _list(node: Node, parts: Array[Node3D]) -> void:
	var moves := node is AnimatableBody3D or (node is CollisionObject3D and node is not StaticBody3D)
	if moves or node is NavcoreNode or node is NavcoreOverlay or node.is_in_group(IGNORED):
		return
	if node is Node3D:
		parts.append(node)
	for child in node.get_children():
		_list(child, parts)


## Returns whether the body has the terrain.
func _add_colliders(body: StaticBody3D) -> bool:
	var has_terrain := false
	for holder in body.get_shape_owners():
		var pose := body.global_transform * body.shape_owner_get_transform(holder)
		var count := 0 if body.is_shape_owner_disabled(holder) else body.shape_owner_get_shape_count(holder)
		for index in count:
			var shape := body.shape_owner_get_shape(holder, index)
			if shape is HeightMapShape3D and not terrain and _is_square_to_the_axes(pose.basis):
				terrain = shape
				terrain_pose = pose
				has_terrain = true
			elif shape is WorldBoundaryShape3D:
				_planes.append(pose * (shape as WorldBoundaryShape3D).plane)
			else:
				var filled: Shape3D = shape.duplicate()
				filled.set(&"debug_fill", true)
				faces.append_array(NavcoreFaces.of_mesh(filled.get_debug_mesh(), pose))
	return has_terrain


static func _is_square_to_the_axes(basis: Basis) -> bool:
	var upright := Basis.from_scale(Vector3(absf(basis.x.x), absf(basis.y.y), absf(basis.x.x)))
	return basis.is_equal_approx(upright)


## Whether a node draws the terrain: it is its body's parent or child, and about as wide.
func _draws(part: Node3D, ground: StaticBody3D) -> bool:
	if not ground or part is not MeshInstance3D:
		return false
	var width := (part.global_transform * (part as MeshInstance3D).get_aabb()).size.x
	var is_beside := part.get_parent() in [ground, ground.get_parent()] or part == ground.get_parent()
	return is_beside and absf(width / terrain_pose.basis.x.x - (terrain.map_width - 1)) <= 1.01


## A plane has no edge, so it reaches a little beyond all else.
func _add_floor(plane: Plane) -> void:
	var box := AABB()
	for corner in faces:
		box = box.expand(corner)
	box = box.grow(10)
	for corner: int in [0, 4, 5, 0, 5, 1] if plane.normal.y > 0 else []:
		var point := box.get_endpoint(corner)
		point.y -= plane.distance_to(point) / plane.normal.y
		faces.append(point)


func _save_faces(path: String) -> void:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = Transform3D(Basis.IDENTITY, -origin()) * faces
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	var node := MeshInstance3D.new()
	node.name = "Scene"
	node.mesh = mesh
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_scene(node, state)
	document.write_to_filesystem(state, path)
	node.free()
