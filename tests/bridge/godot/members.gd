extends "check.gd"
## A crowd whose members come and go.


func check_members_join_and_leave_one_by_one() -> void:
	join()
	var crowd: NavcoreCrowd = add(NavcoreCrowd.new(), {"speed": 5})
	var rival: NavcoreCrowd = add(NavcoreCrowd.new())
	var arrivals := record(crowd.arrived)
	for number in 12:  # The rival's rows come between the crowd's.
		var member := crowd.add_members([ground(10, 10 + 3 * number)])
		expect_equal(member, PackedInt32Array([number]))
		crowd.go_to(member, [ground(70, 10 + 3 * number)])
		rival.add_members([ground(100, 10 + 3 * number)])
		if number % 4 == 1:
			crowd.remove_members([number - 1, number - 1])
		await ticks(mini(number % 3, 1))
	crowd.remove_members(crowd.add_members([ground(5, 5)]))  # before the server has heard of it
	var left := PackedInt32Array([1, 2, 3, 5, 6, 7, 9, 10, 11])
	expect_equal(crowd.everyone, left)
	await until(crowd.is_spawned)
	var before := crowd.position_of(10)
	crowd.remove_members([2])
	left.erase(2)
	expect_equal(crowd.position_of(10), before)
	expect_equal(crowd.position_of(2), Vector3.INF)
	await until(func() -> bool: return Array(left).all(has_arrived.bind(crowd)))
	await ticks(2)
	var arrived := PackedInt32Array()
	for emission in arrivals:
		arrived.append_array(emission[0])
	arrived.sort()
	expect_equal(arrived, left)
	for member in left:
		expect_near(crowd.position_of(member), ground(70, 10 + 3 * member))
		expect_near(rival.position_of(member), ground(100, 10 + 3 * member), 0.01)
	expect_equal((await stats()).agents, left.size() + 12)
	expect_equal(drawn_by(crowd), left.size())

	crowd.remove_members(crowd.everyone)
	await ticks(2)
	expect_equal([(await stats()).agents, drawn_by(crowd)], [12, 0])
	expect_equal(crowd.add_members([ground(20, 20)]), PackedInt32Array([13]))
	await until(crowd.is_spawned)
	expect_near(crowd.position_of(13), ground(20, 20), 0.01)


func check_a_bad_point_turns_away_only_its_own_members() -> void:
	join()
	var crowd: NavcoreCrowd = add(NavcoreCrowd.new())
	var failures := record(crowd.failed)
	crowd.add_members([ground(-500, 10)])
	await heard(failures)
	expect_equal(crowd.everyone, PackedInt32Array())
	for east: float in [10, 20, -500, 30]:
		crowd.add_members([ground(east, 10)])
	crowd.go_to(crowd.everyone, [ground(40, 40)])
	await until(crowd.is_spawned)
	await ticks(3)
	expect_equal([crowd.everyone, failures.size()], [PackedInt32Array([1, 2, 4]), 2])
	expect(crowd.velocity_of(4).length() > 0, "the others have their order")
	crowd.remove_members([1, 3])
	expect_equal([crowd.everyone.size(), failures.size()], [3, 3])


func check_a_crowd_that_keeps_growing_obeys_its_orders() -> void:
	join()
	for is_together: bool in [false, true]:
		var crowd: NavcoreCrowd = add(NavcoreCrowd.new())
		for number in 25:
			crowd.add_members([ground(10, 10 + 2 * number)])
			if is_together:
				crowd.go_together(crowd.everyone, ground(120, 30))
			else:
				crowd.go_to(crowd.everyone, [ground(120, 30)])
			await ticks(1)
		expect(crowd.position_of(0).distance_to(ground(10, 10)) > 1, "the first has set off")
		crowd.queue_free()


func check_a_teleport_before_the_spawn_holds() -> void:
	join()
	var agent := NavcoreAgent.new()
	agent.teleport(ground(40, 40))
	add(agent, {"position": ground(5, 5)})
	await until(agent.is_spawned)
	await ticks(3)
	expect_near(agent.position, ground(40, 40), 0.01)


func check_the_overlay_follows_edits() -> void:
	join({"show_navigation": true})
	var overlay := connection.overlay
	await until(func() -> bool: return overlay.ground.mesh != null)
	var whole := area_of(overlay.ground.mesh)
	expect(absf(whole - (160 * 120 - 12 * 12)) < 1, "all but the hole is drawn, not %s m²" % whole)
	await connection.map.block(NavcoreShape.box(ground(50, 50), Vector3(11, 0, 7), 0.3))
	await connection.map.add_link(ground(10, 10), ground(90, 70), 5)
	await until(func() -> bool: return overlay.links.mesh.get_surface_count() > 0)
	expect(absf(whole - area_of(overlay.ground.mesh) - 77) < 1, "the block is cut out")
	expect_near(overlay.links.get_aabb().get_endpoint(1), ground(10, 10), 0.1)


func has_arrived(member: int, crowd: NavcoreCrowd) -> bool:
	return crowd.state_of(member) == NavcoreWalker.State.ARRIVED


func drawn_by(crowd: NavcoreCrowd) -> int:
	return (crowd.get_child(0, true) as MultiMeshInstance3D).multimesh.visible_instance_count


static func area_of(mesh: Mesh) -> float:
	var corners: PackedVector3Array = mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX]
	var area := 0.0
	for first in range(0, corners.size(), 3):
		area += (corners[first + 1] - corners[first]).cross(corners[first + 2] - corners[first]).y / 2
	return area
