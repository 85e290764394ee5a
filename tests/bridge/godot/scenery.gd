extends "check.gd"
## Obstacles, the map and the terrain.


func check_obstacles_of_each_form() -> void:
	join()
	var slab := BoxMesh.new()
	slab.size = Vector3(1, 2, 6)
	# Each lies across its walker's way, and reaches 3 m to either side.
	var forms: Array[Dictionary] = [
		{"radius": 3},
		{
			"form": NavcoreObstacle.Form.BOX,
			"size": Vector3(6, 2, 1),
			"rotation": Vector3(0, PI / 2, 0)
		},
		{
			"form": NavcoreObstacle.Form.POLYGON,
			"corners": [Vector2(0, -3), Vector2(1, 0), Vector2(0, 3)]
		},
		{"form": NavcoreObstacle.Form.MESH, "mesh": slab, "between": Vector2(0, 0.5)},
	]
	for index in forms.size():
		var north := 20 + 20 * index
		add(NavcoreObstacle.new(), forms[index].merged({"position": ground(20, north)}))
		expect(await swerve_at(north) > 3, "it goes round %s" % forms[index])
	var lintel := {
		"form": NavcoreObstacle.Form.BOX,
		"size": Vector3(1, 1, 6),
		"position": ground(20, 100) + 4 * Vector3.UP
	}
	var obstacle: NavcoreObstacle = add(NavcoreObstacle.new(), lintel)
	expect(await swerve_at(100) < 0.1, "it goes under a high box")
	obstacle.position = ground(20, 110)
	expect(await swerve_at(110) > 3, "it goes round the box where that is now")
	obstacle.position = ground(20, 5)
	await ticks(2)
	obstacle.free()
	expect(await swerve_at(5) < 0.1, "it goes straight once the box has gone")


func check_a_moving_obstacle_turns_about_its_node() -> void:
	join()
	var arm := [Vector2(2, -0.5), Vector2(8, -0.5), Vector2(8, 0.5), Vector2(2, 0.5)]
	var gate: NavcoreObstacle = add(
		NavcoreObstacle.new(),
		{
			"form": NavcoreObstacle.Form.POLYGON,
			"corners": arm,
			"moving": true,
			"position": ground(60, 60)
		}
	)
	await ticks(2)
	gate.position = ground(20, 25)
	gate.rotation.y = PI / 2  # The arm points north, from 27 to 33 m.
	await ticks(3)
	expect(await swerve_at(30) > 3, "it goes round the arm")
	expect(await swerve_at(20) < 0.1, "the arm is not to the south")
	expect_equal((await connection.ticked).next_obstacle, 1)


func check_an_obstacle_that_grows_from_nothing() -> void:
	join()
	var bush: NavcoreObstacle = add(
		NavcoreObstacle.new(), {"moving": true, "position": ground(20, 30), "radius": 1e-7}
	)
	await heard(record(bush.failed))
	bush.scale = 1e7 * Vector3.ONE
	await ticks(2)
	bush.scale *= 3
	expect(await swerve_at(30) > 3, "it goes round the whole of it")


func check_queries_and_edits() -> void:
	join()
	var map := connection.map
	var failures := record(connection.failed)
	var route := await map.route(ground(10, 10), ground(40, 50))
	expect_equal(route.status, NavcoreRoute.Status.FOUND)
	expect_near(route.points[-1], ground(40, 50), 0.01)
	expect(absf(route.length - 50.3) < 0.1, "the route is straight")
	expect(
		absf((await map.height_at([Vector3(30, 0, -70)]))[0] - 108.5) < 0.01, "the height is right"
	)
	expect_equal((await map.random_points(ground(10, 10), 5)).size(), 5)
	expect_near((await map.nearest_walkable([ground(-9, 30)], 20))[0], ground(0, 30), 1.1)
	expect_equal(
		(await map.route(ground(10, 10), ground(9000, 0))).status, NavcoreRoute.Status.FAILED
	)
	expect_equal(failures.size(), 1)
	expect_equal(
		(await map.request({"op": "height_at", "points": Vector3.ZERO})).status, "bad_message"
	)

	var goals := [ground(90, 90), ground(20, 10)]
	var nearest := await map.ask(map.protocol.route_to_nearest([ground(10, 10)], goals))
	expect_equal(nearest.goal, 1)
	expect_near(nearest.points[-1], goals[1], 0.01)

	var wall := NavcoreShape.box(ground(50, 60), Vector3(4, 0, 200))
	expect(await map.block(wall), "it is blocked")
	expect(
		not await map.is_reachable(ground(40, 10), ground(60, 10)), "the wall cuts the map in two"
	)
	var hit := await map.raycast(ground(40, 10), ground(60, 10))
	expect(not hit.clear and absf(hit.point.x - 47) < 1.1, "the ray stops at the wall")
	var agent := agent_at(40, 10, {"speed": 5})
	var crossings := record(agent.link_entered)
	var arrivals := record(agent.arrived)
	agent.go_to(ground(60, 10))
	await heard(arrivals)
	expect_equal(agent.cause(), NavcoreAgent.Cause.NO_ROUTE)
	expect(agent.agent_position.x > 45, "by default it goes up to the wall")
	arrivals.clear()
	agent.partial = false
	agent.go_to(ground(60, 10))
	await heard(record(agent.blocked))
	expect_equal([agent.cause(), agent.blocking_obstacle()], [NavcoreAgent.Cause.NO_ROUTE, null])
	var link := await map.add_link(ground(44, 10), ground(56, 10), 1, {"manual": true})
	await heard(crossings)
	agent.finish_link()
	await heard(arrivals)
	expect_equal([crossings, agent.cause()], [[[link]], NavcoreAgent.Cause.NONE])
	var boulder: NavcoreObstacle = add(
		NavcoreObstacle.new(), {"position": ground(70, 20), "radius": 3}
	)
	agent.go_to(boulder.position)
	await heard(record(agent.blocked))
	expect_equal([agent.cause(), agent.blocking_obstacle()], [NavcoreAgent.Cause.OBSTACLE, boulder])
	boulder.queue_free()
	agent.stop()
	agent.teleport(ground(60, 10))
	expect(await map.remove_link(link) and await map.unblock(wall), "the edits are undone")
	expect(await map.is_reachable(ground(40, 10), ground(60, 10)), "the wall has gone")

	arrivals.clear()
	agent.stopping_distance = 4
	agent.go_via([ground(60, 16)], ground(50, 16))
	await heard(arrivals)
	expect_near(agent.agent_position, ground(54, 16), 1.0)
	agent.stopping_distance = 0
	agent.teleport(ground(60, 10))

	var replans := record(agent.replanned)
	var marsh := NavcoreShape.circle(ground(130, 10), 6)
	agent.go_to(ground(150, 10))
	await until(func() -> bool: return agent.state == NavcoreAgent.State.MOVING)
	await map.scale_cost(marsh, 50)
	await heard(replans)
	await map.scale_cost(marsh, 1)


func check_sight_and_masks() -> void:
	join()
	var map := connection.map
	var failures := record(connection.failed)
	var post := ground(10, 100)
	var targets := [ground(40, 100), ground(10, 50)]
	expect(await map.can_see(post, targets[1]), "nothing is hidden on a plane")
	var crawling := {"eye_height": 0, "target_height": 0.0, "refraction": -1}
	expect(not await map.can_see(post, ground(160, 0), crawling), "but for the earth's bulge")
	expect_equal(await map.line_of_sight([post], targets, {"max_distance": 40}), PackedByteArray([1, 0]))
	for ranges: Variant in [[20, INF], PackedFloat32Array([20, 60])]:
		var seen := await map.line_of_sight([post], targets, {"max_distance": ranges})
		expect_equal(seen, PackedByteArray([0, 1]))

	var counts := await map.viewshed([post, post], {"max_distance": 2})
	expect_equal([counts.size(), counts.count(2), counts[10 * 81 + 5]], [61 * 81, 5, 2])
	var mask := PackedByteArray(Array(counts))
	var usual := (await map.route(ground(10, 90), post)).cost
	expect(await map.scale_cost(mask, 10), "the ground in view is dearer")
	expect((await map.route(ground(10, 90), post)).cost > 2 * usual, "and so is the route")
	expect(await map.scale_cost(mask, 1) and await map.block(mask), "it is blocked")
	expect(not (await map.raycast(ground(10, 90), ground(10, 110))).clear, "a walk stops there")
	expect(await map.unblock(mask), "it is open again")
	expect(not await map.block(mask.slice(1)) and not await map.block("all"), "these are no masks")
	expect_equal(failures.size(), 2)


func check_terrain_and_collider() -> void:
	var origin := Vector3(5, -100, 7)
	join({"origin": origin})
	var terrain: NavcoreTerrain = add(NavcoreTerrain.new())
	await heard(record(terrain.loaded))
	await physics_frame
	await physics_frame
	expect_near(terrain.bounds.position, origin + Vector3(0, 100, -120), 0.01)
	expect_near(terrain.bounds.end, origin + Vector3(160, 120, 0), 0.01)
	for point: Vector3 in [ground(1.5, 1), ground(151, 13.5), ground(20.5, 111)]:
		expect_near(drop_on(origin + point).get("position", Vector3.INF), origin + point, 0.01)
	expect_equal(drop_on(origin + ground(145.5, 105)), {})
	expect_equal(drop_on(origin + ground(50.5, -5)), {})  # where its square is padded


func check_square_colliders_cover_a_map_of_any_shape() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for size: Vector2i in [Vector2i(2, 2), Vector2i(40, 39), Vector2i(30, 900), Vector2i(700, 3)]:
		var heights := PackedFloat32Array()
		for cell in size.x * size.y:
			heights.append(0.02 * (cell % size.x) - 0.03 * floori(float(cell) / size.x))
		var body := StaticBody3D.new()
		for square in NavcoreHeightSquare.covering(heights, size):
			var holder := square.to_collider(size.y, 2)
			expect_equal(holder.shape.map_width, holder.shape.map_depth)
			body.add_child(holder)
		add(body)
		await physics_frame
		await physics_frame
		for _ray in 2000:
			var cell := Vector2(random.randf_range(-1, size.x), random.randf_range(-1, size.y))
			var point := 2 * Vector3(cell.x, 0.02 * cell.x - 0.03 * cell.y, cell.y - size.y + 1)
			var map := Rect2(Vector2.ZERO, size - Vector2i.ONE)
			if map.grow(-0.001).has_point(cell):
				expect_near(drop_on(point).get("position", Vector3.INF), point, 0.01)
			elif not map.grow(0.001).has_point(cell):
				expect_equal(drop_on(point), {})
		body.free()


## How far a new agent strays from that northing, as it walks from 10 to 30 m east.
func swerve_at(north: float) -> float:
	var agent := agent_at(10, north, {"speed": 4})
	var furthest := 0.0
	for point in await walk(agent, ground(30, north)):
		furthest = maxf(furthest, absf(point.z + north))
	agent.free()
	return furthest


func drop_on(point: Vector3) -> Dictionary:
	var ray := PhysicsRayQueryParameters3D.create(
		point + 50 * Vector3.UP, point + 50 * Vector3.DOWN
	)
	return root.world_3d.direct_space_state.intersect_ray(ray)
