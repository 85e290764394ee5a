@tool
class_name NavcoreMap
extends RefCounted
## The served map's queries and edits, in scene coordinates. Await each for its answer.
##
## A call that fails gives an empty answer, and [signal NavcoreConnection.failed] has the reason.
## Any [code]options[/code] are further fields of the request, such as [code]{"radius": 2}[/code].

signal failed(status: String, message: String)
## [method set_heights] has changed these cells.
signal heights_changed(cells: Rect2i)
## It has none of the earlier edits: [method reset] was called, or the server has a new copy.
signal emptied

## The map's name on the server, or nothing for its first.
var name := ""
## The token of the copy that holds its edits.
var token := ""
var axes := NavcoreAxes.new()
## Builds any request for [method ask].
var protocol := NavcoreProtocol.new(axes)
## The map's own connection, so that a long query holds up no tick of the world.
var channel := NavcoreChannel.new()

var _is_spare := false  # Whether [method copy] made it


static func new_token() -> String:
	return Crypto.new().generate_random_bytes(16).hex_encode()


## Queues a request for this map and copy.
func send(fields: Dictionary) -> NavcoreRequest:
	return channel.request(fields.merged({"copy": token}).merged({"map": name} if name else {}))


## Sends any request of the protocol, in the protocol's axes. Gives the reply, whatever its status.
func request(fields: Dictionary) -> Dictionary:
	return await send(fields).answered


## Sends a request that [member protocol] has built. Gives the reply, with its arrays unpacked.
func ask(fields: Dictionary) -> Dictionary:
	var reply := await request(fields)
	if reply.status != "ok":
		failed.emit(reply.status, reply.get("message", ""))
	return protocol.unpack(fields.op, reply)


## What the protocol's hello says of the map, such as its profiles. Empty until it has connected.
func description() -> Dictionary:
	for served: Dictionary in channel.hello.get("maps", []):
		if not name or served.name == name:
			return served
	return {}


## Whether it is a 3D level, where a point's y picks the storey. False until it has connected.
func is_level() -> bool:
	return description().get("is_level", false)


## Whether a point's y may pick a storey, since it is a level or has been given structures.
func has_storeys() -> bool:
	return is_level() or description().get("has_structures", false) or not channel.meshes.is_empty()


## A level's doors, by name.
func doors() -> Dictionary[String, AABB]:
	var reply := await ask(protocol.doors())
	var found: Dictionary[String, AABB] = {}
	for row: int in reply.centres.size():
		var size: Vector3 = reply.sizes[row]
		found[reply.names[row]] = AABB(reply.centres[row] - size / 2, size).abs()
	return found


## The links that were baked into a level, by id. Each has a "kind", a "start" and an "end".
func links() -> Array[Dictionary]:
	var reply := await ask(protocol.links())
	var found: Array[Dictionary] = []
	for row: int in reply.starts.size():
		found.append({"kind": reply.kinds[row], "start": reply.starts[row], "end": reply.ends[row]})
	return found


## A level's spawn points and items. Each has a "kind" and a "point".
func marks() -> Array[Dictionary]:
	var reply := await ask(protocol.marks())
	var found: Array[Dictionary] = []
	for row: int in reply.points.size():
		found.append({"kind": reply.kinds[row], "point": reply.points[row]})
	return found


## Finds a path. If the request fails, its status is FAILED.
func route(start: Vector3, goal: Vector3, options := {}) -> NavcoreRoute:
	var found := await routes([start], [goal], options)
	return found[0] if found else NavcoreRoute.new()


## Finds a path for each pair. One start or one goal serves every pair.
func routes(
	starts: PackedVector3Array, goals: PackedVector3Array, options := {}
) -> Array[NavcoreRoute]:
	return NavcoreRoute.all_in(await ask(protocol.routes(starts, goals, options)))


## The scene's y of the ground at each point.
func height_at(points: PackedVector3Array) -> PackedFloat64Array:
	var heights: PackedFloat64Array = (await ask(protocol.height_at(points))).heights
	for index in heights.size():
		heights[index] += axes.origin.y
	return heights


## The nearest walkable place to each point, or NaN if none is within [param distance] metres.
func nearest_walkable(
	points: PackedVector3Array, distance: float, options := {}
) -> PackedVector3Array:
	return (await ask(protocol.nearest_walkable(points, distance, options))).points


## Random points that can be reached from [param start].
func random_points(start: Vector3, count: int, options := {}) -> PackedVector3Array:
	return (await ask(protocol.random_points([start], count, options))).points


## Whether any path leads from [param start] to [param goal].
func is_reachable(start: Vector3, goal: Vector3, options := {}) -> bool:
	return (await ask(protocol.reachable([start], [goal], options))).reachable.has(1)


## Walks straight at [param end]. Gives whether the way is "clear", and the "point" where it stops.
func raycast(start: Vector3, end: Vector3, options := {}) -> Dictionary:
	var reply := await ask(protocol.raycast([start], [end], options))
	return {"clear": reply["clear"].has(1), "point": reply.points[0]} if reply.points else {}


## Whether nothing is in the way. The options "eye_height" and "target_height" are metres above
## the ground. Each, like "max_distance", is a number or an array.
func can_see(observer: Vector3, target: Vector3, options := {}) -> bool:
	return (await line_of_sight([observer], [target], options)).has(1)


## 1 for each observer that sees its target, and else 0. One of either serves every pair.
func line_of_sight(
	observers: PackedVector3Array, targets: PackedVector3Array, options := {}
) -> PackedByteArray:
	return (await ask(protocol.line_of_sight(observers, targets, options))).visible


## How many of the observers see each cell, row by row from the north-west.
func viewshed(observers: PackedVector3Array, options := {}) -> PackedInt32Array:
	return (await ask(protocol.viewshed(observers, options))).counts


## Closes an area: a [NavcoreShape], or a [PackedByteArray] that is 0 for each cell outside it.
## Like the other edits, it gives whether it was made.
func block(area: Variant) -> bool:
	return (await ask(protocol.block(_area(area)))).status == "ok"


func unblock(area: Variant) -> bool:
	return (await ask(protocol.unblock(_area(area)))).status == "ok"


func shut_door(door: String) -> bool:
	return (await ask(protocol.shut_door(door))).status == "ok"


func open_door(door: String) -> bool:
	return (await ask(protocol.open_door(door))).status == "ok"


## Makes an area cost [param factor] times what it was baked to, so that 1 restores it.
func scale_cost(area: Variant, factor: float, options := {}) -> bool:
	return (await ask(protocol.scale_cost(factor, _area(area).merged(options)))).status == "ok"


## Adds an off-mesh link, whose [param cost] is in the profile's unit. Gives its id, or -1.
func add_link(start: Vector3, end: Vector3, cost: float, options := {}) -> int:
	return (await ask(protocol.add_link([start], [end], cost, options))).get("link", -1)


func remove_link(link: int) -> bool:
	return (await ask(protocol.remove_link(link))).status == "ok"


## Places a [Mesh] or a [NavcoreMesh], turned by [param yaw] as [member Node3D.rotation].y is.
## Gives the structure's id, or -1. A [NavcoreStructure] does this for its children.
func add_structure(mesh: Variant, at: Vector3, yaw := 0.0) -> int:
	var packed: NavcoreMesh = NavcoreMesh.new(mesh.get_faces()) if mesh is Mesh else mesh
	var reply := await packed.place_on(self, at, yaw)
	if reply.status != "ok":
		failed.emit(reply.status, reply.get("message", ""))
	return reply.get("structure", -1)


func remove_structure(structure: int) -> bool:
	return (await ask(protocol.remove_structure(structure))).status == "ok"


## The terrain's cells whose centres lie in an area of the scene's x and z. In the answer x counts
## columns from the west, and y rows from the north. It is empty until it has connected.
func cells_in(area: Rect2) -> Rect2i:
	var size := grid_size()
	if not size:
		return Rect2i()
	var corner := centre_of(Vector2i.ZERO)
	var first := Vector2i(((area.position - corner) / float(description().cell_size)).ceil())
	var last := Vector2i(((area.end - corner) / float(description().cell_size)).floor())
	var counts := (last - first + Vector2i.ONE).maxi(0)
	return Rect2i(first, counts).intersection(Rect2i(Vector2i.ZERO, size))


## The scene's x and z of a cell's centre. It must have connected.
func centre_of(cell: Vector2i) -> Vector2:
	var steps := Vector2(cell.x, cell.y - (grid_size().y - 1))
	return Vector2(axes.origin.x, axes.origin.z) + steps * float(description().cell_size)


## The terrain's columns and rows. They are 0 on a level, and until it has connected.
func grid_size() -> Vector2i:
	var shape: Variant = description().get("shape")
	return Vector2i(shape[1], shape[0]) if shape else Vector2i.ZERO


## The scene's y of these cells, row by row from the north-west, with NaN for a hole.
func heights(cells: Rect2i) -> PackedFloat32Array:
	var reply := await ask(protocol.heights({"window": window_of(cells)}))
	return _raised(reply.heights, axes.origin.y)


## Sets what [method heights] gives. A [NavcoreTerrain] follows.
func set_heights(cells: Rect2i, values: PackedFloat32Array) -> bool:
	if values.size() != cells.get_area():
		failed.emit("bad_input", "%d heights do not fill %s cells" % [values.size(), cells.size])
		return false
	var corner := {"row": cells.position.y, "col": cells.position.x}
	var fields := protocol.set_heights(_raised(values, -axes.origin.y), cells.size.x, corner)
	var is_made: bool = (await ask(fields)).status == "ok"
	if is_made:
		heights_changed.emit(cells)
	return is_made


## Undoes every edit. Each [NavcoreStructure] in the scene then adds itself again.
func reset() -> bool:
	var is_made: bool = (await ask(protocol.reset())).status == "ok"
	if is_made:
		emptied.emit()
	return is_made


## Another map with these edits, on which to try further ones, or null. Close it when done.
func copy() -> NavcoreMap:
	var twin := with_token(new_token())
	twin._is_spare = true
	twin.failed.connect(failed.emit)
	var reply := await ask(NavcoreProtocol.open_copy(twin.token, {"source": token}))
	return twin if reply.status == "ok" else null


## Frees a map that [method copy] gave.
func close() -> void:
	if _is_spare:
		channel.request(NavcoreProtocol.close_copy(token))


## The same map in the copy that has that token, over this one's present channel.
func with_token(other: String) -> NavcoreMap:
	var twin := NavcoreMap.new()
	twin.name = name
	twin.token = other
	twin.axes = axes
	twin.protocol = protocol
	twin.channel = channel
	return twin


## Cells as the protocol's "window".
static func window_of(cells: Rect2i) -> PackedInt64Array:
	return [cells.position.y, cells.position.x, cells.size.y, cells.size.x]


static func _raised(values: PackedFloat32Array, rise: float) -> PackedFloat32Array:
	var raised := values.duplicate()
	for index in raised.size() if rise else 0:
		raised[index] += rise
	return raised


static func _area(area: Variant) -> Dictionary:
	return {"shape" if area is NavcoreShape else "mask": area}
