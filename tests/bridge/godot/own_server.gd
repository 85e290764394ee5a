extends "check.gd"
## A connection that starts its own server. --address names the map's file.


func crashes_lose_no_edits_and_no_agents() -> void:
	join({"map_file": options.address})
	var greetings := record(connection.connected)
	var losses := record(connection.disconnected)
	var wall: NavcoreStructure = add(NavcoreStructure.new(), {"position": ground(100, 30)})
	var box := MeshInstance3D.new()
	box.mesh = BoxMesh.new()
	box.scale = Vector3(1, 9, 20)
	wall.add_child(box)
	var crowd: NavcoreCrowd = add(NavcoreCrowd.new(), {"speed": 2})
	crowd.go_to(crowd.add_members([ground(10, 10), ground(10, 14), ground(10, 18)]), [ground(80, 14)])
	crowd.remove_members([1])
	await until(crowd.is_spawned, 600)
	var map := connection.map
	await map.block(NavcoreShape.box(ground(40, 15), Vector3(2, 0, 40)))
	var link := await map.add_link(ground(120, 5), ground(120, 100), 1)
	await map.set_heights(Rect2i(3, 3, 1, 1), [77])
	var secrets := {}
	for _crash in 2:
		secrets[connection.server.password] = true
		var count := greetings.size()
		OS.execute("kill", ["-9", str(connection.server.process_id())])
		await until(func() -> bool: return greetings.size() > count, 120)
		await ticks(10)
	expect_equal([greetings, losses.size() >= 2], [[[true], [false], [false]] as Array[Array], true])
	expect(secrets.size() == 2 and connection.server.password not in secrets, "each has a new secret")
	expect(not (await map.raycast(ground(30, 15), ground(50, 15)))["clear"], "the block is back")
	expect(not (await map.raycast(ground(95, 30), ground(105, 30)))["clear"], "the wall is back")
	expect_equal(await map.heights(Rect2i(3, 3, 1, 1)), PackedFloat32Array([77]))
	expect(await map.remove_link(link), "the link has its id")
	wall.free()
	await until(func() -> bool: return crowd.position_of(2).distance_to(ground(80, 14)) < 1.5, 60)
	expect((await map.raycast(ground(95, 30), ground(105, 30)))["clear"], "the wall has gone")
	expect_equal((await stats()).agents, 2)

	var process := connection.server.process_id()
	connection.queue_free()
	await until(func() -> bool: return not DirAccess.dir_exists_absolute("/proc/%d" % process))


func is_killed() -> void:
	join({"map_file": options.address})
	await until(connection.is_live, 600)
	print("server ", connection.server.process_id())
	await real_seconds(60)


func each_failure_is_one_signal() -> void:
	await fails_with("res://none.nav", "bad_map", "none.nav")
	await fails_with("res://project.godot", "bad_map", "not a navcore map")
	ProjectSettings.set_setting("navcore/command", "/none/navcore")
	await fails_with(options.address, "cannot_start", "/none/navcore did not start")
	for script: Array in [
		["kill -ILL $$", "unsupported_cpu", "too old"],
		["echo 'journal: '; echo oops >&2", "crashed", "5 times. oops"],
	]:
		var path := ProjectSettings.globalize_path("res://stand-in.sh")
		FileAccess.open(path, FileAccess.WRITE).store_line("#!/bin/sh\n" + script[0])
		FileAccess.set_unix_permissions(path, 0x1C0)
		ProjectSettings.set_setting("navcore/command", path)
		await fails_with(options.address, script[1], script[2])


func fails_with(map_file: String, status: String, words: String) -> void:
	join({"map_file": map_file})
	var failures := record(connection.server_failed)
	var route := await connection.map.route(ground(1, 1), ground(9, 9))
	await real_seconds(0.3)
	expect_equal([route.status, failures.size(), failures[0][0]], [NavcoreRoute.Status.FAILED, 1, status])
	expect(words in failures[0][1], failures[0][1])
	connection.queue_free()
