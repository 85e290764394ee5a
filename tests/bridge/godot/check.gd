extends SceneTree
## Runs the method that --check names. Each mismatch prints an error, which fails the test.
##
## The served map is 160 m east by 120 m north, and slopes as [method ground] says.
## It has a hole from 140 to 150 m east and from 100 to 110 m north.

var options: Dictionary[String, String] = {}
var connection: NavcoreConnection


func _initialize() -> void:
	for argument in OS.get_cmdline_user_args():
		var parts := argument.trim_prefix("--").split("=", true, 1)
		options[parts[0]] = parts[1]
	Engine.time_scale = 20
	await process_frame
	await call(options.check)
	print("finished")
	quit()


static func ground(east: float, north: float) -> Vector3:
	return Vector3(east, 100 + 0.05 * east + 0.1 * north, -north)


func join(properties := {}) -> void:
	connection = add(NavcoreConnection.new(), {"address": options.address}.merged(properties, true))


func add(node: Node, properties := {}) -> Node:
	for property: String in properties:
		node.set(property, properties[property])
	root.add_child(node)
	return node


func agent_at(east: float, north: float, properties := {}) -> NavcoreAgent:
	return add(NavcoreAgent.new(), properties.merged({"position": ground(east, north)}))


## A list that grows by the arguments of each emission.
func record(source: Signal) -> Array[Array]:
	var emissions: Array[Array] = []
	source.connect(func(...arguments: Array) -> void: emissions.append(arguments))
	return emissions


func until(condition: Callable, seconds := 10) -> void:
	var deadline := Time.get_ticks_msec() + 1000 * seconds
	var caller := Engine.capture_script_backtraces()[0].format()
	while not condition.call():
		if Time.get_ticks_msec() > deadline:
			push_error("waited in vain for\n" + caller)
			quit(1)
		await process_frame


func heard(emissions: Array, count := 1) -> void:
	await until(func() -> bool: return emissions.size() >= count)


func ticks(count: int) -> void:
	await heard(record(connection.ticked), count)


func real_seconds(seconds: float) -> void:
	await create_timer(seconds, true, false, true).timeout


## Walks there, and gives its position in each frame.
func walk(agent: NavcoreAgent, goal: Vector3) -> PackedVector3Array:
	var track: Array[Vector3] = []
	var arrivals := record(agent.arrived)
	agent.go_to(goal)
	await until(
		func() -> bool:
			track.append(agent.global_position)
			return not arrivals.is_empty()
	)
	await ticks(3)
	return PackedVector3Array(track)


func stats() -> Dictionary:
	return (await connection.map.request({"op": "stats"})).stats


## The server's own positions, in its own axes.
func served_positions() -> PackedVector3Array:
	var reply := await connection.map.request(
		{"op": "watch", "world": connection.world.watch_token, "single": true}
	)
	return (reply.positions as PackedByteArray).to_vector3_array()


func expect(is_so: bool, what: String) -> void:
	if not is_so:
		push_error("not so: " + what)


func expect_equal(found: Variant, wanted: Variant) -> void:
	expect(typeof(found) == typeof(wanted) and found == wanted, "%s is %s" % [found, wanted])


func expect_near(found: Vector3, wanted: Vector3, within := 0.6) -> void:
	expect(found.distance_to(wanted) <= within, "%s is within %s of %s" % [found, within, wanted])
