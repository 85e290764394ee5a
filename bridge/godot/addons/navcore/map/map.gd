class_name NavcoreMap
extends RefCounted
## The served map's queries and edits, in scene coordinates. Await each for its answer.
##
## A call that fails gives an empty answer, and [signal NavcoreConnection.failed] has the reason.
## Any [code]options[/code] are further fields of the request, such as [code]{"radius": 2}[/code].

signal failed(status: String, message: String)

## The map's name on the server, or nothing for its first.
var name := ""
var axes := NavcoreAxes.new()
## Apart from the world's, so that a long query holds up no tick.
var channel := NavcoreChannel.new()


## Any request of the protocol, in the protocol's axes. Gives the reply, whatever its status.
func request(fields: Dictionary) -> Dictionary:
	return await channel.request(fields.merged({"map": name} if name else {})).answered


## What the protocol's hello says of the map, such as its profiles. Empty until it has connected.
func description() -> Dictionary:
	for served: Dictionary in channel.hello.get("maps", []):
		if not name or served.name == name:
			return served
	return {}


## Whether it is a 3D level, where a point's y picks the storey. False until it has connected.
func is_level() -> bool:
	return description().get("is_level", false)


## A level's doors, by name.
func doors() -> Dictionary[String, AABB]:
	var reply := await _ask("doors", {})
	var centres := axes.unpack(_bytes(reply, "centres"))
	var sizes := NavcoreAxes.new().unpack(_bytes(reply, "sizes"))
	var found: Dictionary[String, AABB] = {}
	for row in centres.size():
		found[reply.names[row]] = AABB(centres[row] - sizes[row] / 2, sizes[row]).abs()
	return found


## A level's own links, by id. Each has a "kind", a "start" and an "end".
func links() -> Array[Dictionary]:
	var reply := await _ask("links", {})
	var starts := axes.unpack(_bytes(reply, "starts"))
	var ends := axes.unpack(_bytes(reply, "ends"))
	var found: Array[Dictionary] = []
	for row in starts.size():
		found.append({"kind": reply.kinds[row], "start": starts[row], "end": ends[row]})
	return found


## A level's spawn points and items. Each has a "kind" and a "point".
func marks() -> Array[Dictionary]:
	var reply := await _ask("marks", {})
	var points := axes.unpack(_bytes(reply, "points"))
	var found: Array[Dictionary] = []
	for row in points.size():
		found.append({"kind": reply.kinds[row], "point": points[row]})
	return found


func route(start: Vector3, goal: Vector3, options := {}) -> NavcoreRoute:
	var found := await routes([start], [goal], options)
	return found[0] if found else NavcoreRoute.new()


func routes(
	starts: PackedVector3Array, goals: PackedVector3Array, options := {}
) -> Array[NavcoreRoute]:
	var reply := await _ask(
		"routes", {"starts": axes.pack(starts), "goals": axes.pack(goals)}, options
	)
	return NavcoreRoute.all_in(reply, axes)


## The scene's y of the ground at each point.
func height_at(points: PackedVector3Array) -> PackedFloat64Array:
	var reply := await _ask("height_at", {"points": axes.pack(points)})
	var heights := _bytes(reply, "heights").to_float64_array()
	for index in heights.size():
		heights[index] += axes.origin.y
	return heights


func nearest_walkable(
	points: PackedVector3Array, distance: float, options := {}
) -> PackedVector3Array:
	var reply := await _ask(
		"nearest_walkable", {"points": axes.pack(points), "distance": distance}, options
	)
	return axes.unpack(_bytes(reply, "points"))


## Points that can be reached from [param start].
func random_points(start: Vector3, count: int, options := {}) -> PackedVector3Array:
	var reply := await _ask("random_points", {"start": axes.pack([start]), "count": count}, options)
	return axes.unpack(_bytes(reply, "points"))


func is_reachable(start: Vector3, goal: Vector3, options := {}) -> bool:
	var reply := await _ask(
		"reachable", {"starts": axes.pack([start]), "goals": axes.pack([goal])}, options
	)
	return _bytes(reply, "reachable").has(1)


## Walks straight at [param end]. Gives whether the way is "clear", and the "point" where it stops.
func raycast(start: Vector3, end: Vector3, options := {}) -> Dictionary:
	var reply := await _ask(
		"raycast", {"starts": axes.pack([start]), "ends": axes.pack([end])}, options
	)
	var points := axes.unpack(_bytes(reply, "points"))
	return {"clear": _bytes(reply, "clear").has(1), "point": points[0]} if points else {}


## Whether no terrain is in the way. A point's y is ignored: the options "eye_height" and
## "target_height" are metres above the ground. Each, like "max_distance", is a number or an array.
func can_see(observer: Vector3, target: Vector3, options := {}) -> bool:
	return (await line_of_sight([observer], [target], options)).has(1)


## 1 for each observer that sees its target, and else 0. One of either serves every pair.
func line_of_sight(
	observers: PackedVector3Array, targets: PackedVector3Array, options := {}
) -> PackedByteArray:
	var fields := {"observers": axes.pack(observers), "targets": axes.pack(targets)}
	return _bytes(await _ask("line_of_sight", fields, _gaze(options)), "visible")


## How many of the observers see each cell, row by row from the north-west.
func viewshed(observers: PackedVector3Array, options := {}) -> PackedInt32Array:
	var reply := await _ask("viewshed", {"observers": axes.pack(observers)}, _gaze(options))
	return _bytes(reply, "counts").to_int32_array()


## An area is a [NavcoreShape], or a [PackedByteArray] that is 0 for each cell outside it.
func block(area: Variant) -> bool:
	return (await _ask("block", _area(area))).status == "ok"


func unblock(area: Variant) -> bool:
	return (await _ask("unblock", _area(area))).status == "ok"


func shut_door(door: String) -> bool:
	return (await _ask("shut_door", {"door": door})).status == "ok"


func open_door(door: String) -> bool:
	return (await _ask("open_door", {"door": door})).status == "ok"


func scale_cost(area: Variant, factor: float, options := {}) -> bool:
	var fields := _area(area).merged({"factor": factor})
	return (await _ask("scale_cost", fields, options)).status == "ok"


## Gives the link's id, or -1.
func add_link(start: Vector3, end: Vector3, cost: float, options := {}) -> int:
	var fields := {"start": axes.pack([start]), "end": axes.pack([end]), "cost": cost}
	return (await _ask("add_link", fields, options)).get("link", -1)


func remove_link(link: int) -> bool:
	return (await _ask("remove_link", {"link": link})).status == "ok"


func _ask(op: String, fields: Dictionary, options := {}) -> Dictionary:
	var reply := await request({"op": op}.merged(fields).merged(options))
	if reply.status != "ok":
		failed.emit(reply.status, reply.get("message", ""))
	return reply


func _area(area: Variant) -> Dictionary:
	return {"shape": (area as NavcoreShape).fields(axes)} if area is NavcoreShape else {"mask": area}


static func _gaze(options: Dictionary) -> Dictionary:
	var packed := options.duplicate()
	for field: String in ["eye_height", "target_height", "max_distance"]:
		var value: Variant = options.get(field)
		if value is float or value is int:
			packed[field] = NavcoreAxes.f64([value])
		elif value is Array or value is PackedFloat32Array or value is PackedFloat64Array:
			packed[field] = NavcoreAxes.f64(Array(value))
	return packed


static func _bytes(reply: Dictionary, field: String) -> PackedByteArray:
	return reply.get(field, PackedByteArray())
