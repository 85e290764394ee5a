extends "check.gd"
## The level that tests/gatehouse.py describes.

const ORIGIN := Vector3(5, -20, 7)


static func at(east: float, north: float, up: float) -> Vector3:
	return ORIGIN + Vector3(east, up, -north)


func storeys() -> void:
	join({"origin": ORIGIN})
	var map := connection.map
	var terrain: NavcoreTerrain = add(NavcoreTerrain.new())
	await heard(record(terrain.loaded))
	await physics_frame
	await physics_frame
	expect(map.is_level(), "it is a level")
	for up: float in [0, 3]:
		var ray := PhysicsRayQueryParameters3D.create(at(3.5, 1, up + 2), at(3.5, 1, up - 1))
		var hit := root.world_3d.direct_space_state.intersect_ray(ray)
		expect_near(hit.get("position", Vector3.INF), at(3.5, 1, up), 0.01)

	var agent: NavcoreAgent = add(NavcoreAgent.new(), {"position": at(3.5, 0, 0), "speed": 4})
	await walk(agent, at(3.5, 0, 3))
	expect_near(agent.global_position, at(3.5, 0, 3))

	agent.teleport(at(3.5, 0, 3))
	var below := {"position": at(5.5, 0, 0), "moving": true}
	var pillar: NavcoreObstacle = add(NavcoreObstacle.new(), below)
	expect(swerve_in(await walk(agent, at(7.3, 0, 3))) < 0.2, "it ignores the storey below")
	pillar.position = at(5.5, 0, 3)
	await ticks(2)
	expect(swerve_in(await walk(agent, at(3, 0, 3))) > 0.6, "it goes round on its own storey")

	var gate: AABB = (await map.doors())["gate"]
	expect_near(gate.position, at(4.875, 4, 0), 0.01)
	expect_near(gate.size, Vector3(0.25, 2.75, 3), 0.01)
	expect_near((await map.marks())[0].point, at(-6, 1, 0), 0.01)
	var route := await map.route(at(7, 2, 3), at(-7, 2, 0))
	var link: Dictionary = (await map.links())[route.links[0].x]
	expect_equal([link.kind, link.start], ["teleporter", route.points[route.links[0].y]])
	await map.shut_door("gate")
	expect(not await map.is_reachable(at(3.5, 0, 0), at(7, 0, 0)), "the door is shut")
	await map.open_door("gate")
	expect(await map.is_reachable(at(3.5, 0, 0), at(7, 0, 0)), "the door is open")


func swerve_in(track: PackedVector3Array) -> float:
	var furthest := 0.0
	for point in track:
		furthest = maxf(furthest, absf(point.z - ORIGIN.z))
	return furthest
