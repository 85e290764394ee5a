extends "check.gd"
## Structures, heights and copies.

const ORIGIN := Vector3(5, -100, 7)


func check_a_structure_follows_its_node() -> void:
	join({"origin": ORIGIN})
	var map := connection.map
	var wall := structure_of(Vector3(0, 1, -5), Vector3(0.4, 8, 6))  # from 2 to 8 m north of it
	wall.position = at(30, 40)
	var placings := record(wall.placed)
	add(wall)
	await heard(placings)
	expect_equal(await barred_at([37, 41, 43, 47, 49]), [43, 47])
	wall.rotation.y = PI
	await heard(placings, 2)
	expect_equal(await barred_at([31, 33, 37, 39, 43]), [33, 37])
	wall.scale = Vector3(1, 1, -2)  # It is mirrored, and so reaches north again.
	await heard(placings, 3)
	expect_equal(await barred_at([37, 43, 45, 55, 57]), [45, 55])
	wall.position = at(30, 60)
	await heard(placings, 4)
	expect_equal(await barred_at([45, 65, 75]), [65, 75])

	expect(await map.reset(), "it is reset")
	await heard(placings, 5)
	expect_equal(await barred_at([45, 65]), [65])
	wall.free()
	await ticks(3)
	expect_equal(await barred_at([45, 65]), [])


func check_like_structures_share_a_mesh() -> void:
	join({"origin": ORIGIN})
	var digests: Dictionary[String, bool] = {}
	for index in 12:
		var post := structure_of(Vector3(0.3, 1, 0.2), Vector3(1.1, 3, 0.7))
		add(post, {"position": at(10 + 7.3 * index, 20), "rotation": Vector3(0, 0.77 * index, 0)})
		await heard(record(post.placed))
		digests[post.mesh().digest] = true
	expect_equal(digests.size(), 1)

	var slab := BoxMesh.new()
	slab.size = Vector3(6, 8, 0.4)
	var packed := NavcoreMesh.new(slab.get_faces())
	connection.map.channel.meshes[packed.digest] = true  # as if the server had dropped it
	var id := await connection.map.add_structure(packed, at(30, 45), PI / 2)
	expect_equal(await barred_at([41, 43, 47]), [43, 47])
	expect(await connection.map.remove_structure(id), "it is removed")
	expect_equal(await barred_at([43]), [])


func check_an_agent_starts_on_a_floor_that_comes_with_it() -> void:
	join({"origin": ORIGIN})
	var deck := at(60, 60) + 5 * Vector3.UP
	var upstairs: NavcoreAgent = add(NavcoreAgent.new(), {"position": deck})
	var below: NavcoreAgent = add(NavcoreAgent.new(), {"position": at(60, 60)})
	for scale: Vector3 in [Vector3.ONE, Vector3(-1, 1, 1)]:
		var floor_node := structure_of(Vector3(2, -0.25, 0), Vector3(8, 0.5, 8))
		add(floor_node, {"position": deck + 20 * Vector3.RIGHT * (1 - scale.x), "scale": scale})
	await until(func() -> bool: return upstairs.is_spawned() and below.is_spawned())
	await ticks(3)
	expect_near(upstairs.position, deck, 0.15)
	expect_near(below.position, at(60, 60), 0.15)
	var mirrored := deck + 35 * Vector3.RIGHT
	var heights := await connection.map.height_at([mirrored])
	expect(absf(heights[0] - deck.y) < 0.15, "a mirrored floor faces up")
	heights = await connection.map.height_at([Vector3(deck.x, NAN, deck.z)])
	expect(absf(heights[0] - at(60, 60).y) < 0.01, "with no y it is on the terrain")


func check_a_bad_structure_fails_and_holds_nothing_up() -> void:
	join({"origin": ORIGIN})
	var lost := structure_of(Vector3.ZERO, Vector3.ONE)
	var failures := record(lost.failed)
	add(lost, {"position": Vector3(1e30, 0, 0)})
	add(NavcoreStructure.new())
	await ticks(2)
	expect_equal([failures.size(), failures[0][0], lost.is_placed()], [1, "bad_input", false])
	lost.position = at(20, 20)
	await until(lost.is_placed)


func check_the_terrain_follows_its_heights() -> void:
	join({"origin": ORIGIN})
	var map := connection.map
	var terrain: NavcoreTerrain = add(NavcoreTerrain.new())
	var changes := record(terrain.changed)
	var failures := record(connection.failed)
	await heard(record(terrain.loaded))
	# It lies across the line between two of the terrain's squares, 128 m east.
	var cells := map.cells_in(Rect2(at(123, 0).x, at(0, 35).z, 10, 6))
	expect_equal(cells, Rect2i(62, 43, 5, 3))
	var heights := await map.heights(cells)
	expect(absf(heights[0] - at(124, 34).y) < 1e-3, "they begin in the north-west")
	heights.fill(-3)
	heights[14] = NAN
	expect(await map.set_heights(cells, heights), "it is dug")
	await heard(changes)
	for east: float in [125.2, 129.1]:
		var bottom := Vector3(at(east, 33).x, -3, at(east, 33).z)
		expect(absf((await map.height_at([bottom]))[0] + 3) < 1e-3, "the server has it")
		expect_near((await drop_on(bottom)).get("position", Vector3.INF), bottom, 0.05)  # Jolt rounds.
		expect_near(drawn_under(terrain, bottom), bottom, 0.01)
	expect_equal(await drop_on(at(131.9, 30.2)), {})
	expect_equal(drawn_under(terrain, at(131.9, 30.2)), Vector3.INF)
	expect_near(drawn_under(terrain, at(20.3, 90.4)), at(20.3, 90.4), 0.01)

	expect(not await map.set_heights(Rect2i(79, 0, 5, 3), heights), "it is off the map")
	expect(not await map.set_heights(Rect2i(0, 0, 5, 2), heights), "it has too many")
	expect_equal(failures.size(), 2)
	await map.reset()
	await heard(changes, 2)
	expect_near((await drop_on(at(125.2, 33))).position, at(125.2, 33), 0.01)
	expect_near(drawn_under(terrain, at(125.2, 33)), at(125.2, 33), 0.01)


func check_each_connection_has_its_own_edits_unless_it_shares() -> void:
	var maps: Array[NavcoreMap] = []
	for share: String in ["", "", "match", "match"]:
		join({"origin": ORIGIN, "share": share})
		maps.append(connection.map)
	var river := NavcoreShape.box(at(50, 60), Vector3(4, 0, 200))
	await maps[0].block(river)
	await maps[2].block(river)
	maps.append(await maps[0].copy())
	maps.append(await maps[0].copy())
	await maps[-1].unblock(river)
	var answers: Array[bool] = []
	for map in maps:
		answers.append(await map.is_reachable(at(40, 10), at(60, 10)))
	expect_equal(answers, [false, true, false, false, false, true] as Array[bool])
	var copies: int = (await stats()).copies
	maps[-1].close()
	expect_equal((await maps[-1].request({"op": "revision"})).status, "no_copy")
	expect_equal((await stats()).copies, copies - 1)
	await maps[2].reset()


func check_a_connection_takes_its_structures_out_of_a_shared_copy() -> void:
	join({"origin": ORIGIN, "share": "commons"})
	var leaver := connection
	var wall := structure_of(Vector3.ZERO, Vector3(0.4, 8, 6))
	add(wall, {"position": at(30, 40), "connection": leaver})
	await heard(record(wall.placed))
	join({"origin": ORIGIN, "share": "commons"})
	expect_equal(await barred_at([40]), [40])
	wall.free()
	leaver.free()
	await real_seconds(0.5)
	expect_equal(await barred_at([40]), [])


func structures_return_after_a_restart() -> void:
	join({"origin": ORIGIN})
	var greetings := record(connection.connected)
	record(connection.disconnected)  # With no handler it would be a warning.
	var deck := at(60, 60) + 5 * Vector3.UP
	add(structure_of(Vector3(0, -0.25, 0), Vector3(8, 0.5, 8)), {"position": deck})
	add(structure_of(Vector3.ZERO, Vector3(0.4, 8, 6)), {"position": at(30, 40)})
	var upstairs: NavcoreAgent = add(NavcoreAgent.new(), {"position": deck})
	var openings := record(connection.world_opened)
	await until(upstairs.is_spawned)
	print("restart the server")
	await heard(openings, 2)
	await ticks(4)
	expect_equal(greetings, [[true], [true]] as Array[Array])
	expect_equal(await barred_at([40, 50]), [40])
	expect_near(upstairs.position, deck, 0.15)


static func at(east: float, north: float) -> Vector3:
	return ORIGIN + ground(east, north)


## A structure of one box, which lies under a turned node so that transforms must be combined.
func structure_of(middle: Vector3, size: Vector3) -> NavcoreStructure:
	var made := NavcoreStructure.new()
	var holder := Node3D.new()
	var part := MeshInstance3D.new()
	holder.position = middle
	holder.rotation.y = PI / 2
	part.mesh = BoxMesh.new()
	part.scale = Vector3(size.z, size.y, size.x)
	holder.add_child(part)
	made.add_child(holder)
	return made


## Those of the northings at which a walk from 25 to 35 m east is stopped.
func barred_at(northings: Array) -> Array:
	var barred := []
	for north: int in northings:
		if not (await connection.map.raycast(at(25, north), at(35, north))).clear:
			barred.append(north)
	return barred


func drop_on(point: Vector3) -> Dictionary:
	await physics_frame
	await physics_frame
	var ray := PhysicsRayQueryParameters3D.create(
		point + 50 * Vector3.UP, point + 50 * Vector3.DOWN
	)
	return root.world_3d.direct_space_state.intersect_ray(ray)


## The point of the terrain's visible meshes that lies over or under this one.
func drawn_under(terrain: NavcoreTerrain, point: Vector3) -> Vector3:
	for piece: MeshInstance3D in terrain.get_children():
		var faces := piece.global_transform * piece.mesh.get_faces()
		for first in range(0, faces.size(), 3):
			var hit: Variant = Geometry3D.ray_intersects_triangle(
				point + 50 * Vector3.UP, Vector3.DOWN, faces[first], faces[first + 1], faces[first + 2]
			)
			if hit != null:
				return hit
	return Vector3.INF
