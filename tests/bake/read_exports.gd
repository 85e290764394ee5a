extends SceneTree
## Loads each export in the project's folder, and writes what it finds to NAME.read.


func _initialize() -> void:
	for suffix: String in ["glb", "gltf", "tscn", "r32"]:
		var path := "res://peak." + suffix
		var ground := _ground(path)
		root.add_child(ground)
		await physics_frame
		await physics_frame
		_save(path, _heights_under_rays().to_byte_array())
		ground.free()
	for path: String in ["res://peak.exr", "res://peak.control.exr"]:
		var image := Image.load_from_file(ProjectSettings.globalize_path(path))
		_save(path, image.get_data() if image.get_format() == Image.FORMAT_RF else PackedByteArray())
	quit()


func _ground(path: String) -> Node:
	match path.get_extension():
		"tscn":
			return load(path).instantiate()
		"r32":
			return _from_floats(path)
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_file(path, state)
	var scene := document.generate_scene(state)
	for chunk: MeshInstance3D in scene.find_children("*", "MeshInstance3D", true, false):
		chunk.create_trimesh_collision()
	return scene


func _from_floats(path: String) -> Node:
	var settings: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(path + ".json"))
	var shape := HeightMapShape3D.new()
	shape.map_width = settings.map_width
	shape.map_depth = settings.map_depth
	shape.map_data = FileAccess.get_file_as_bytes(path).to_float32_array()
	var holder := CollisionShape3D.new()
	holder.shape = shape
	holder.position = Vector3(settings.position[0], settings.position[1], settings.position[2])
	holder.scale = Vector3.ONE * settings.scale
	var body := StaticBody3D.new()
	body.add_child(holder)
	return body


## Only faces that look up count, so the wrong winding would be missed.
func _heights_under_rays() -> PackedFloat32Array:
	var heights := PackedFloat32Array()
	for ray: Array in JSON.parse_string(FileAccess.get_file_as_string("res://rays.json")):
		var top := Vector3(ray[0], 500, ray[1])
		var query := PhysicsRayQueryParameters3D.create(top, top + Vector3.DOWN * 700)
		query.hit_back_faces = false
		var hit := root.world_3d.direct_space_state.intersect_ray(query)
		heights.append(hit.position.y if hit else NAN)
	return heights


func _save(path: String, bytes: PackedByteArray) -> void:
	FileAccess.open(path + ".read", FileAccess.WRITE).store_buffer(bytes)
