extends "check.gd"
## Agents and crowds.


func check_walking_in_both_sets_of_axes() -> void:
	var origin := Vector3(-80, -100, 60)
	var agent: NavcoreAgent = add(
		NavcoreAgent.new(), {"position": origin + ground(10, 20), "draw_route": true}
	)
	var arrivals := record(agent.arrived)
	agent.go_to(origin + ground(22, 36))  # Before there is even a connection
	join({"origin": origin, "address": options.address.replace("127.0.0.1", "localhost")})
	await until(func() -> bool: return agent.state == NavcoreAgent.State.MOVING)
	expect_near(agent.route[-1], origin + ground(22, 36), 0.01)
	expect(agent.remaining_distance > 15 and agent.remaining_distance < 20.5, "most of 20 m remain")
	await heard(arrivals)
	await ticks(3)
	expect_equal(arrivals.size(), 1)
	expect_equal(agent.state, NavcoreAgent.State.ARRIVED)
	expect_near(agent.position, origin + ground(22, 36))
	expect_near(-agent.basis.z, Vector3(0.6, 0, -0.8), 0.05)
	expect_near((await served_positions())[0], Vector3(22, 36, 104.7))


func check_motion_between_ticks() -> void:
	Engine.time_scale = 2
	join({"tick_rate": 4})
	var agent := agent_at(10, 10, {"speed": 4})
	var crowd: NavcoreCrowd = add(NavcoreCrowd.new(), {"speed": 4})
	crowd.spawn([ground(10, 30)])
	agent.go_to(ground(150, 10))
	crowd.go_to([0], [ground(150, 30)])
	await ticks(3)
	var steps := record(connection.ticked)
	var eastings: Array[Dictionary] = [{}, {}]
	while steps.size() < 4:
		eastings[0][agent.position.x] = true
		eastings[1][crowd.position_of(0).x] = true
		await process_frame
	for seen in eastings:
		expect(seen.size() > 12, "%d places were shown in four ticks" % seen.size())


func check_bad_commands_among_good() -> void:
	join()
	var agents: Array[NavcoreAgent] = []
	var failures: Array[Array] = []
	var arrivals: Array[Array] = []
	for index in 8:
		agents.append(agent_at(-500 if index == 6 else 10, 10 + 5 * index))
		failures.append(record(agents[index].failed))
		arrivals.append(record(agents[index].arrived))
		agents[index].go_to(ground(9000 if index in [2, 4] else 20, 10 + 5 * index))
	for index: int in [0, 1, 3, 5, 7]:
		await heard(arrivals[index])
	expect_equal(
		failures.map(func(list: Array) -> int: return list.size()), [0, 0, 1, 0, 1, 0, 1, 0]
	)
	expect_equal(failures[2][0][0], "bad_input")
	expect_equal(agents[2].state, NavcoreAgent.State.IDLE)
	agents[6].teleport(ground(10, 40))  # It can be spawned now, and its order has waited.
	await heard(arrivals[6])

	var steps := record(connection.ticked)
	for agent in agents:
		agent.go_to(agent.position + Vector3(5, 0, 0))
	await ticks(3)
	var counts := steps.map(func(step: Array) -> int: return step[0].results.size())
	expect_equal(counts.filter(func(count: int) -> bool: return count > 0), [1])


func check_driving_following_and_fleeing() -> void:
	join()
	var player := agent_at(40, 40, {"driven": true})
	var dog := agent_at(20, 40, {"speed": 5})
	var deer := agent_at(62, 62, {"speed": 5})
	dog.follow(player, 2)
	deer.flee(player, 15)
	await heard(record(dog.arrived))
	expect_near(dog.position, player.position, 6)
	player.position = ground(60, 60)
	await until(func() -> bool: return dog.position.distance_to(player.position) < 3.5)
	await until(func() -> bool: return deer.position.distance_to(player.position) > 14)
	expect_equal(player.position, ground(60, 60))
	expect_equal(player.state, NavcoreAgent.State.DRIVEN)
	player.free()
	await until(func() -> bool: return dog.state == NavcoreAgent.State.IDLE)
	expect_equal((await served_positions()).size(), 2)


func check_a_goal_that_is_set_in_each_frame() -> void:
	join()
	var agent := agent_at(10, 10, {"speed": 5, "track_route": true})
	var arrivals := record(agent.arrived)
	var seen := {"goal": ground(30, 10), "metres": INF}
	await until(
		func() -> bool:
			seen.goal += Vector3(0, 0, -0.02)
			agent.go_to(seen.goal)
			seen.metres = minf(seen.metres, agent.remaining_distance)
			return not arrivals.is_empty()
	)
	await ticks(3)
	expect_near(agent.position, seen.goal, 1)
	expect(seen.metres < 10, "it knew how far it had to go")
	agent.go_to(seen.goal)  # Whoever awaits its arrival is not left waiting.
	await heard(arrivals, arrivals.size() + 1)


func check_teleports_corrections_and_traits() -> void:
	join()
	var agent := agent_at(10, 10)
	await ticks(2)
	agent.teleport(ground(80, 50))
	var steps := record(connection.ticked)
	while steps.size() < 3:
		expect_near(agent.position, ground(80, 50), 0.01)
		await process_frame
	agent.correct(ground(81, 50))
	await ticks(3)
	expect_near((await served_positions())[0], Vector3(81, 50, 109.05), 0.01)
	agent.speed = 6
	agent.go_to(ground(10, 50))
	await until(func() -> bool: return agent.velocity.x < -5)
	agent.stop()
	await until(func() -> bool: return agent.state == NavcoreAgent.State.IDLE)
	root.remove_child(agent)
	await ticks(3)
	expect_equal((await served_positions()).size(), 0)
	agent.position = ground(30, 30)
	root.add_child(agent)
	await ticks(3)
	expect_near((await served_positions())[0], Vector3(30, 30, 104.5), 0.01)
	agent.reparent(add(Node3D.new(), {"position": Vector3(20, 0, 0)}))
	await ticks(3)
	expect_near((await served_positions())[0], Vector3(30, 30, 104.5), 0.01)


func check_a_body_that_physics_moves() -> void:
	Engine.time_scale = 5
	join()
	var body: Node3D = add(Node3D.new(), {"position": ground(10, 10)})
	var agent := NavcoreAgent.new()
	agent.moves_node = false
	agent.speed = 5
	body.add_child(agent)
	var arrivals := record(agent.arrived)
	agent.go_to(ground(25, 10))
	while arrivals.is_empty():  # It is always half as fast as it is told to be.
		body.position += agent.velocity * root.get_process_delta_time() / 2
		agent.correct(body.position)
		await process_frame
	expect_near(body.position, ground(25, 10), 2.5)
	expect_equal(agent.position, Vector3.ZERO)


func check_a_crowd() -> void:
	join()
	var earlier := agent_at(100, 100)
	var crowd: NavcoreCrowd = add(NavcoreCrowd.new(), {"speed": 4, "drawn_routes": 2})
	var starts := PackedVector3Array()
	var goals := PackedVector3Array()
	for member in 30:
		starts.append(ground(10, 10 + 3 * member))
		goals.append(ground(30, 10 + 3 * member))
	var arrived := []
	crowd.arrived.connect(
		func(members: PackedInt32Array) -> void: arrived.append_array(Array(members))
	)
	var failures := record(crowd.failed)
	crowd.spawn(starts)
	crowd.go_to(crowd.everyone, goals)
	crowd.stop([7])
	crowd.stop([30])
	await ticks(2)
	earlier.free()  # The crowd's rows in the frame shift.
	await heard(arrived, 29)
	await ticks(3)
	expect(arrived.size() == 29 and 7 not in arrived, "all but one arrived once")
	expect_equal(failures.size(), 1)
	for member in 30:
		expect_near(crowd.position_of(member), starts[7] if member == 7 else goals[member])
	crowd.teleport([3], [ground(50, 20)])
	crowd.go_together([3, 4], ground(60, 20))
	await heard(arrived, 31)
	expect_near(crowd.position_of(4), ground(60, 20), 4)
	crowd.spawn(starts.slice(0, 4))
	await ticks(3)
	expect_equal((await served_positions()).size(), 4)
