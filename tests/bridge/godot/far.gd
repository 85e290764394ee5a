extends "check.gd"
## Flat ground that reaches 102 km from its origin.


func exact_to_a_centimetre() -> void:
	var far := Vector3(100_000, 0, -100_000)
	for origin: Vector3 in [Vector3.ZERO, -far]:
		join({"origin": origin})
		var start := origin + far + Vector3(0.013, 0, -0.027)
		var goal := origin + far + Vector3(7.771, 0, -3.349)
		var route := await connection.map.route(start, goal)
		expect_near(route.points[0], start, 0.01)
		expect_near(route.points[-1], goal, 0.01)
		var agent: NavcoreAgent = add(NavcoreAgent.new(), {"position": start, "speed": 4})
		await ticks(3)
		expect_near(agent.global_position, start, 0.01)
		await walk(agent, goal)
		await ticks(20)
		var watch := {"op": "watch", "world": connection.world.watch_token}
		var served: PackedByteArray = (await connection.map.request(watch)).positions
		var east := served.decode_double(0) + origin.x - agent.global_position.x
		var north := served.decode_double(8) - origin.z + agent.global_position.z
		expect(Vector2(east, north).length() < 0.01, "it is drawn where the server has it")
		expect_near(agent.global_position, goal)
		await ticks(1)
		agent.queue_free()
		connection.queue_free()
