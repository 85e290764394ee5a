@tool
extends EditorPlugin
## In the real editor: builds the scene that --scene names, saves it, presses Bake, and reports.

var root := Node3D.new()


func _ready() -> void:
	var kind := OS.get_cmdline_user_args()[0].trim_prefix("--scene=")
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	await get_tree().create_timer(1).timeout
	call(kind)
	var scene := PackedScene.new()
	scene.pack(root)
	ResourceSaver.save(scene, "res://%s.tscn" % kind)
	root.free()
	EditorInterface.open_scene_from_path("res://%s.tscn" % kind)
	await get_tree().create_timer(0.5).timeout
	var toolbar := EditorInterface.get_base_control().find_child("NavcoreToolbar", true, false)
	var shares := {}
	toolbar.bar.value_changed.connect(func(share: float) -> void: shares[share] = true)
	toolbar.bake_button.pressed.emit.call_deferred()
	var report := {"problem": await toolbar.finished, "shares": shares.size()}
	report["is_shown"] = toolbar.show_button.button_pressed
	var overlay := EditorInterface.get_edited_scene_root().get_child(-1, true) as NavcoreOverlay
	if overlay:
		for part: String in ["ground", "links", "routes"]:
			var mesh: Mesh = overlay.get(part).mesh
			var box := mesh.get_aabb()
			report[part] = [box.position.x, box.position.z, box.end.x, box.end.z, box.end.y]
	EditorInterface.save_scene()
	print("report ", JSON.stringify(report))
	get_tree().quit()


## A slope of 40 by 30 cells of 2 m round (100, 5, -50), with things on it that stand or move.
func hillside() -> void:
	var shape := HeightMapShape3D.new()
	shape.map_width = 41
	shape.map_depth = 31
	var heights := shape.map_data
	for index in heights.size():
		heights[index] = 0.02 * (index % 41) + 0.01 * floori(index / 41.0)
	shape.map_data = heights
	var ground := solid(shape, Vector3(100, 5, -50))
	ground.get_child(0).scale = 2 * Vector3.ONE
	var look := PlaneMesh.new()
	look.size = Vector2(80, 60)
	add(MeshInstance3D.new(), {"mesh": look, "position": Vector3.UP * 3}, ground)
	things(Vector3(100, 6, -50))


func hall() -> void:
	solid(WorldBoundaryShape3D.new(), Vector3.ZERO)
	things(Vector3.ZERO)


func astray() -> void:
	hall()
	var goal := root.get_node("Marker3D")
	add(NavcoreAgent.new(), {"name": "Lost", "position": Vector3(500, 0, 0), "goal_node": goal})


func bare() -> void:
	add(NavcoreConnection.new(), {})


func things(middle: Vector3) -> void:
	var wall := BoxShape3D.new()
	wall.size = Vector3(1, 8, 20)
	solid(wall, middle)
	var rock := ConvexPolygonShape3D.new()
	rock.points = BoxMesh.new().get_faces()
	solid(rock, middle + Vector3(-20, 0, 15)).scale = 6 * Vector3.ONE
	var crate := BoxMesh.new()
	crate.size = Vector3(4, 3.2, 4)
	add(MeshInstance3D.new(), {"mesh": crate, "position": middle + Vector3(20, 0, 15)})
	add(CSGBox3D.new(), {"size": 6 * Vector3.ONE, "position": middle + Vector3(20, 0, -15)})
	var cart := add(RigidBody3D.new(), {"position": middle + Vector3(-20, 0, -15)})
	add(MeshInstance3D.new(), {"mesh": crate}, cart)
	var bush := add(MeshInstance3D.new(), {"mesh": crate, "position": middle + Vector3(-10, 0, 15)})
	bush.add_to_group(&"navcore_ignored", true)
	add(NavcoreConnection.new(), {})
	var goal := add(Marker3D.new(), {"position": middle + Vector3(10, 0, 3)})
	add(NavcoreAgent.new(), {"position": middle + Vector3(-10, 0, 3), "goal_node": goal, "radius": 0.5})


func solid(shape: Shape3D, place: Vector3) -> Node3D:
	var body := add(StaticBody3D.new(), {"position": place})
	add(CollisionShape3D.new(), {"shape": shape}, body)
	return body


func add(node: Node, properties: Dictionary, parent: Node = root) -> Node:
	for property: String in properties:
		node.set(property, properties[property])
	parent.add_child(node, true)
	node.owner = root
	return node
