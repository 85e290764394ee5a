# Generated from navcore/schema by `python -m navcore_bridge.generate`; do not edit.
@tool
class_name NavcoreProtocol
extends RefCounted
## Builds each request of the protocol, and each command of a tick, from values in the scene's axes.
##
## Any [code]options[/code] are a request's optional fields, by their names in the protocol.
## One that is a [PackedByteArray] goes as it is. Send a map's request with [method NavcoreMap.ask].

const VERSION := 1
## The operations that change something, and so must not be applied twice.
const CHANGES: PackedStringArray = ["block", "unblock", "shut_door", "open_door", "scale_cost", "add_link", "remove_link", "add_structure", "remove_structure", "set_heights", "reset", "open_world", "tick", "save_world", "close_world"]
## The agents' parameters, each with the value that leaves it to its default, or null.
const AGENT_PARAMETERS: Dictionary[String, Variant] = {
	"radius": 0,
	"speed": 0,
	"height": 0,
	"acceleration": 0,
	"priority": null,
	"layers": null,
	"mask": null,
	"crowding": -1,
}

var axes: NavcoreAxes

var _unshifted := NavcoreAxes.new()  # for velocities and sizes


func _init(map_axes: NavcoreAxes) -> void:
	axes = map_axes


## Replaces the packed arrays in a map's reply with typed ones. If it failed, they are empty.
func unpack(op: String, reply: Dictionary) -> Dictionary:
	var none := PackedByteArray()
	match op:
		"heights":
			reply["heights"] = reply.get("heights", none).to_float32_array()
		"nodes":
			reply["points"] = axes.unpack(reply.get("points", none))
		"floors":
			reply["corners"] = axes.unpack(reply.get("corners", none))
			reply["nodes"] = reply.get("nodes", none).to_int64_array()
		"walkable":
			reply["corners"] = reply.get("corners", none).to_float32_array()
			reply["link_ends"] = reply.get("link_ends", none).to_float32_array()
		"links":
			reply["starts"] = axes.unpack(reply.get("starts", none))
			reply["ends"] = axes.unpack(reply.get("ends", none))
		"doors":
			reply["centres"] = axes.unpack(reply.get("centres", none))
			reply["sizes"] = _unshifted.unpack(reply.get("sizes", none))
		"marks":
			reply["points"] = axes.unpack(reply.get("points", none))
		"to_local":
			reply["points"] = axes.unpack(reply.get("points", none))
		"to_source":
			reply["points"] = axes.unpack(reply.get("points", none))
		"routes":
			reply["statuses"] = reply.get("statuses", none)
			reply["costs"] = reply.get("costs", none).to_float64_array()
			reply["lengths"] = reply.get("lengths", none).to_float64_array()
			reply["times"] = reply.get("times", none).to_float64_array()
			reply["climbs"] = reply.get("climbs", none).to_float64_array()
			reply["energies"] = reply.get("energies", none).to_float64_array()
			reply["expanded"] = reply.get("expanded", none).to_int64_array()
			reply["counts"] = reply.get("counts", none).to_int64_array()
			reply["points"] = axes.unpack(reply.get("points", none))
			reply["links"] = reply.get("links", none).to_int64_array()
		"route_to_nearest":
			reply["statuses"] = reply.get("statuses", none)
			reply["costs"] = reply.get("costs", none).to_float64_array()
			reply["lengths"] = reply.get("lengths", none).to_float64_array()
			reply["times"] = reply.get("times", none).to_float64_array()
			reply["climbs"] = reply.get("climbs", none).to_float64_array()
			reply["energies"] = reply.get("energies", none).to_float64_array()
			reply["expanded"] = reply.get("expanded", none).to_int64_array()
			reply["counts"] = reply.get("counts", none).to_int64_array()
			reply["points"] = axes.unpack(reply.get("points", none))
			reply["links"] = reply.get("links", none).to_int64_array()
		"node_costs":
			reply["costs"] = reply.get("costs", none).to_float64_array()
		"cost_field":
			reply["costs"] = reply.get("costs", none).to_float64_array()
		"cost_fields":
			reply["costs"] = reply.get("costs", none).to_float32_array()
		"node_heuristics":
			reply["maps"] = reply.get("maps", none).to_float32_array()
		"heuristic_maps":
			reply["maps"] = reply.get("maps", none).to_float32_array()
		"height_at":
			reply["heights"] = reply.get("heights", none).to_float64_array()
		"nearest_walkable":
			reply["points"] = axes.unpack(reply.get("points", none))
		"raycast":
			reply["clear"] = reply.get("clear", none)
			reply["points"] = axes.unpack(reply.get("points", none))
		"reachable":
			reply["reachable"] = reply.get("reachable", none)
		"random_points":
			reply["points"] = axes.unpack(reply.get("points", none))
		"line_of_sight":
			reply["visible"] = reply.get("visible", none)
		"viewshed":
			reply["counts"] = reply.get("counts", none).to_int32_array()
	return reply


## Checks the protocol's version, and describes the server's maps and limits.
static func hello(version: int) -> Dictionary:
	var fields := {"op": "hello", "version": version}
	return fields


## The server's statistics.
static func stats() -> Dictionary:
	var fields := {"op": "stats"}
	return fields


## Makes a copy of the maps to edit, unless there is one with that token.
## Options: lease, source.
static func open_copy(copy: String, options := {}) -> Dictionary:
	var fields := {"op": "open_copy", "copy": copy}
	fields.merge(options)
	return fields


## Lets go of a copy, which is freed as soon as no connection or world uses it.
static func close_copy(copy: String) -> Dictionary:
	var fields := {"op": "close_copy", "copy": copy}
	return fields


## Lets the server forget its last reply to the request's `client`.
static func goodbye() -> Dictionary:
	var fields := {"op": "goodbye"}
	return fields


## The elevation of each cell, with NaN for a hole.
## Options: window, edition.
func heights(options := {}) -> Dictionary:
	var fields := {"op": "heights"}
	fields.merge(options)
	if "window" in options and options["window"] != null and options["window"] is not PackedByteArray:
		fields["window"] = PackedInt64Array(options["window"]).to_byte_array()
	return fields


## The terrain's and the structures' triangles as a glTF mesh, with axes east, up, south.
## Options: parts, window.
func mesh(options := {}) -> Dictionary:
	var fields := {"op": "mesh"}
	fields.merge(options)
	if "window" in options and options["window"] != null and options["window"] is not PackedByteArray:
		fields["window"] = PackedInt64Array(options["window"]).to_byte_array()
	return fields


## The centre of each cell, or of each of a level's polygons.
func nodes() -> Dictionary:
	var fields := {"op": "nodes"}
	return fields


## A level's polygons as triangles, each with its node.
func floors() -> Dictionary:
	var fields := {"op": "floors"}
	return fields


## The ground and the links that a profile can use now, to draw. Large terrain is coarsened.
## Options: profile.
func walkable(options := {}) -> Dictionary:
	var fields := {"op": "walkable"}
	fields.merge(options)
	return fields


## The links that were baked into a level, in the order of their ids.
func links() -> Dictionary:
	var fields := {"op": "links"}
	return fields


## A level's doors, each as a name and a box.
func doors() -> Dictionary:
	var fields := {"op": "doors"}
	return fields


## A level's spawn points and items, each as a class name and a point.
func marks() -> Dictionary:
	var fields := {"op": "marks"}
	return fields


## A number that rises with each edit that changes the map.
func revision() -> Dictionary:
	var fields := {"op": "revision"}
	return fields


## Converts points from the source's CRS, or another, to local metres.
## Options: crs.
func to_local(points: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "to_local", "points": axes.pack(points)}
	fields.merge(options)
	return fields


## Converts points from local metres to the source's CRS.
func to_source(points: PackedVector3Array) -> Dictionary:
	var fields := {"op": "to_source", "points": axes.pack(points)}
	return fields


## Finds a path for each pair of a start and a goal.
## Options: profile, planner, smooth, threads, radius, max_excess, model, partial, budget, snap, via.
func routes(starts: PackedVector3Array, goals: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "routes", "starts": axes.pack(starts), "goals": axes.pack(goals)}
	fields.merge(options)
	if "via" in options and options["via"] != null and options["via"] is not PackedByteArray:
		fields["via"] = axes.pack(options["via"])
	return fields


## Finds the goal that costs least to reach, and the path to it.
## Options: profile, planner, smooth, radius, max_excess, model, snap.
func route_to_nearest(start: PackedVector3Array, goals: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "route_to_nearest", "start": axes.pack(start), "goals": axes.pack(goals)}
	fields.merge(options)
	return fields


## The least cost of each node from, or to, any of the points.
## Options: profile, direction, radius, snap.
func node_costs(points: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "node_costs", "points": axes.pack(points)}
	fields.merge(options)
	return fields


## The least cost of each cell from, or to, any of the points.
## Options: profile, direction, radius, snap.
func cost_field(points: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "cost_field", "points": axes.pack(points)}
	fields.merge(options)
	return fields


## For each point, the least cost of each cell from it, or to it.
## Options: profile, direction, smooth, threads, radius, snap.
func cost_fields(points: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "cost_fields", "points": axes.pack(points)}
	fields.merge(options)
	return fields


## For each goal, a model's estimate of the cost to it from each node.
## Options: profile, model, threads, snap.
func node_heuristics(goals: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "node_heuristics", "goals": axes.pack(goals)}
	fields.merge(options)
	return fields


## For each goal, a model's estimate of the cost to it from each cell.
## Options: profile, model, threads, snap.
func heuristic_maps(goals: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "heuristic_maps", "goals": axes.pack(goals)}
	fields.merge(options)
	return fields


## The ground's elevation at each point, or NaN.
func height_at(points: PackedVector3Array) -> Dictionary:
	var fields := {"op": "height_at", "points": axes.pack(points)}
	return fields


## The nearest walkable place to each point, or NaN if none is within the distance.
## Options: profile, radius.
func nearest_walkable(points: PackedVector3Array, distance: float, options := {}) -> Dictionary:
	var fields := {"op": "nearest_walkable", "points": axes.pack(points), "distance": distance}
	fields.merge(options)
	return fields


## Whether each straight line can be walked, and the last point on it that can.
## Options: profile, radius, snap.
func raycast(starts: PackedVector3Array, ends: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "raycast", "starts": axes.pack(starts), "ends": axes.pack(ends)}
	fields.merge(options)
	return fields


## Whether any path leads from each start to its goal.
## Options: profile, radius, snap.
func reachable(starts: PackedVector3Array, goals: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "reachable", "starts": axes.pack(starts), "goals": axes.pack(goals)}
	fields.merge(options)
	return fields


## Random points that can be reached from the start.
## Options: seed, profile, within, radius, snap.
func random_points(start: PackedVector3Array, count: int, options := {}) -> Dictionary:
	var fields := {"op": "random_points", "start": axes.pack(start), "count": count}
	fields.merge(options)
	return fields


## Whether each observer sees its target past the terrain and the structures.
## Options: eye_height, target_height, max_distance, curvature, refraction, threads, snap.
func line_of_sight(observers: PackedVector3Array, targets: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "line_of_sight", "observers": axes.pack(observers), "targets": axes.pack(targets)}
	fields.merge(options)
	if "eye_height" in options and options["eye_height"] != null and options["eye_height"] is not PackedByteArray:
		fields["eye_height"] = NavcoreAxes.numbers(options["eye_height"])
	if "target_height" in options and options["target_height"] != null and options["target_height"] is not PackedByteArray:
		fields["target_height"] = NavcoreAxes.numbers(options["target_height"])
	if "max_distance" in options and options["max_distance"] != null and options["max_distance"] is not PackedByteArray:
		fields["max_distance"] = NavcoreAxes.numbers(options["max_distance"])
	return fields


## How many of the observers see each cell.
## Options: eye_height, target_height, max_distance, curvature, refraction, threads, snap.
func viewshed(observers: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "viewshed", "observers": axes.pack(observers)}
	fields.merge(options)
	if "eye_height" in options and options["eye_height"] != null and options["eye_height"] is not PackedByteArray:
		fields["eye_height"] = NavcoreAxes.numbers(options["eye_height"])
	if "target_height" in options and options["target_height"] != null and options["target_height"] is not PackedByteArray:
		fields["target_height"] = NavcoreAxes.numbers(options["target_height"])
	if "max_distance" in options and options["max_distance"] != null and options["max_distance"] is not PackedByteArray:
		fields["max_distance"] = NavcoreAxes.numbers(options["max_distance"])
	return fields


## Closes an area to paths and agents.
## Options: shape, mask.
func block(options := {}) -> Dictionary:
	var fields := {"op": "block"}
	fields.merge(options)
	if "shape" in options and options["shape"] != null and options["shape"] is not PackedByteArray:
		fields["shape"] = options["shape"].fields(axes)
	return fields


## Opens a blocked area again.
## Options: shape, mask.
func unblock(options := {}) -> Dictionary:
	var fields := {"op": "unblock"}
	fields.merge(options)
	if "shape" in options and options["shape"] != null and options["shape"] is not PackedByteArray:
		fields["shape"] = options["shape"].fields(axes)
	return fields


## Shuts one of a level's doors.
func shut_door(door: String) -> Dictionary:
	var fields := {"op": "shut_door", "door": door}
	return fields


## Opens one of a level's doors.
func open_door(door: String) -> Dictionary:
	var fields := {"op": "open_door", "door": door}
	return fields


## Makes an area cost a multiple of what it was baked to.
## Options: shape, mask, profiles.
func scale_cost(factor: float, options := {}) -> Dictionary:
	var fields := {"op": "scale_cost", "factor": factor}
	fields.merge(options)
	if "shape" in options and options["shape"] != null and options["shape"] is not PackedByteArray:
		fields["shape"] = options["shape"].fields(axes)
	return fields


## Joins two points with an off-mesh link, whose cost is in the profile's unit.
## Options: capacity, manual, two_way, profiles, snap.
func add_link(start: PackedVector3Array, end: PackedVector3Array, cost: float, options := {}) -> Dictionary:
	var fields := {"op": "add_link", "start": axes.pack(start), "end": axes.pack(end), "cost": cost}
	fields.merge(options)
	return fields


## Removes a link that was added.
func remove_link(link: int) -> Dictionary:
	var fields := {"op": "remove_link", "link": link}
	return fields


## Places a mesh, such as a house or a bridge, whose floors can be walked.
## Options: digest, vertices, triangles, at, angle.
func add_structure(options := {}) -> Dictionary:
	var fields := {"op": "add_structure"}
	fields.merge(options)
	if "vertices" in options and options["vertices"] != null and options["vertices"] is not PackedByteArray:
		fields["vertices"] = _unshifted.pack(options["vertices"])
	if "triangles" in options and options["triangles"] != null and options["triangles"] is not PackedByteArray:
		fields["triangles"] = PackedInt64Array(options["triangles"]).to_byte_array()
	if "at" in options and options["at"] != null and options["at"] is not PackedByteArray:
		fields["at"] = axes.pack(options["at"])
	return fields


## Removes a structure that was added.
func remove_structure(structure: int) -> Dictionary:
	var fields := {"op": "remove_structure", "structure": structure}
	return fields


## Sets the terrain's heights in a north-up block of cells. NaN digs a hole.
## Options: row, col.
func set_heights(patch: PackedFloat32Array, columns: int, options := {}) -> Dictionary:
	var fields := {"op": "set_heights", "patch": PackedFloat32Array(patch).to_byte_array(), "columns": columns}
	fields.merge(options)
	return fields


## Undoes every edit.
func reset() -> Dictionary:
	var fields := {"op": "reset"}
	return fields


## Opens a new world on a map, or restores a saved one.
## Options: seed, threads, avoidance, planner, max_excess, model, arrival_distance, search_budget, replan, learning, q_table, lease, saved.
static func open_world(options := {}) -> Dictionary:
	var fields := {"op": "open_world"}
	fields.merge(options)
	return fields


## Applies commands in order, and then steps the world.
## Options: commands, dt, single, roster, remaining, reasons, routes, expect.
static func tick(world: String, options := {}) -> Dictionary:
	var fields := {"op": "tick", "world": world}
	fields.merge(options)
	if "routes" in options and options["routes"] != null and options["routes"] is not PackedByteArray:
		fields["routes"] = PackedInt64Array(options["routes"]).to_byte_array()
	return fields


## The frame of the last step, which is empty before the first. Either token will do.
## Options: single, roster.
static func watch(world: String, options := {}) -> Dictionary:
	var fields := {"op": "watch", "world": world}
	fields.merge(options)
	return fields


## All that there is to draw of a world. Either token will do.
## Options: routes.
static func observe(world: String, options := {}) -> Dictionary:
	var fields := {"op": "observe", "world": world}
	fields.merge(options)
	if "routes" in options and options["routes"] != null and options["routes"] is not PackedByteArray:
		fields["routes"] = PackedInt64Array(options["routes"]).to_byte_array()
	return fields


## The copy that a world is on. A watcher's token gets one that can only read.
static func find_copy(world: String) -> Dictionary:
	var fields := {"op": "find_copy", "world": world}
	return fields


## The world as a file, which `open_world` can restore.
static func save_world(world: String) -> Dictionary:
	var fields := {"op": "save_world", "world": world}
	return fields


## The world's Q-table as a file, as it has learnt it so far.
static func save_q_table(world: String) -> Dictionary:
	var fields := {"op": "save_q_table", "world": world}
	return fields


## Frees a world.
static func close_world(world: String) -> Dictionary:
	var fields := {"op": "close_world", "world": world}
	return fields


## Adds idle agents.
## Options: profile, radius, speed, height, acceleration, priority, layers, mask, crowding, snap.
func spawn(positions: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "spawn", "positions": axes.pack(positions)}
	fields.merge(options)
	if "radius" in options and options["radius"] != null and options["radius"] is not PackedByteArray:
		fields["radius"] = NavcoreAxes.numbers(options["radius"])
	if "speed" in options and options["speed"] != null and options["speed"] is not PackedByteArray:
		fields["speed"] = NavcoreAxes.numbers(options["speed"])
	if "height" in options and options["height"] != null and options["height"] is not PackedByteArray:
		fields["height"] = NavcoreAxes.numbers(options["height"])
	if "acceleration" in options and options["acceleration"] != null and options["acceleration"] is not PackedByteArray:
		fields["acceleration"] = NavcoreAxes.numbers(options["acceleration"])
	if "priority" in options and options["priority"] != null and options["priority"] is not PackedByteArray:
		fields["priority"] = NavcoreAxes.numbers(options["priority"])
	if "layers" in options and options["layers"] != null and options["layers"] is not PackedByteArray:
		fields["layers"] = NavcoreAxes.numbers(options["layers"])
	if "mask" in options and options["mask"] != null and options["mask"] is not PackedByteArray:
		fields["mask"] = NavcoreAxes.numbers(options["mask"])
	if "crowding" in options and options["crowding"] != null and options["crowding"] is not PackedByteArray:
		fields["crowding"] = NavcoreAxes.numbers(options["crowding"])
	return fields


## Changes agents' parameters.
## Options: radius, speed, height, acceleration, priority, layers, mask, crowding.
func configure(ids: PackedInt64Array, options := {}) -> Dictionary:
	var fields := {"op": "configure", "ids": PackedInt64Array(ids).to_byte_array()}
	fields.merge(options)
	if "radius" in options and options["radius"] != null and options["radius"] is not PackedByteArray:
		fields["radius"] = NavcoreAxes.numbers(options["radius"])
	if "speed" in options and options["speed"] != null and options["speed"] is not PackedByteArray:
		fields["speed"] = NavcoreAxes.numbers(options["speed"])
	if "height" in options and options["height"] != null and options["height"] is not PackedByteArray:
		fields["height"] = NavcoreAxes.numbers(options["height"])
	if "acceleration" in options and options["acceleration"] != null and options["acceleration"] is not PackedByteArray:
		fields["acceleration"] = NavcoreAxes.numbers(options["acceleration"])
	if "priority" in options and options["priority"] != null and options["priority"] is not PackedByteArray:
		fields["priority"] = NavcoreAxes.numbers(options["priority"])
	if "layers" in options and options["layers"] != null and options["layers"] is not PackedByteArray:
		fields["layers"] = NavcoreAxes.numbers(options["layers"])
	if "mask" in options and options["mask"] != null and options["mask"] is not PackedByteArray:
		fields["mask"] = NavcoreAxes.numbers(options["mask"])
	if "crowding" in options and options["crowding"] != null and options["crowding"] is not PackedByteArray:
		fields["crowding"] = NavcoreAxes.numbers(options["crowding"])
	return fields


## Removes agents.
func remove(ids: PackedInt64Array) -> Dictionary:
	var fields := {"op": "remove", "ids": PackedInt64Array(ids).to_byte_array()}
	return fields


## Makes agents idle where they are.
func stop(ids: PackedInt64Array) -> Dictionary:
	var fields := {"op": "stop", "ids": PackedInt64Array(ids).to_byte_array()}
	return fields


## Sends agents to goals.
## Options: within, partial, via, loop, together, urgency, snap.
func set_goals(ids: PackedInt64Array, goals: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "set_goals", "ids": PackedInt64Array(ids).to_byte_array(), "goals": axes.pack(goals)}
	fields.merge(options)
	if "within" in options and options["within"] != null and options["within"] is not PackedByteArray:
		fields["within"] = NavcoreAxes.numbers(options["within"])
	if "via" in options and options["via"] != null and options["via"] is not PackedByteArray:
		fields["via"] = axes.pack(options["via"])
	if "urgency" in options and options["urgency"] != null and options["urgency"] is not PackedByteArray:
		fields["urgency"] = NavcoreAxes.numbers(options["urgency"])
	return fields


## Has agents keep within a distance of other agents.
## Options: distance.
func follow(ids: PackedInt64Array, others: PackedInt64Array, options := {}) -> Dictionary:
	var fields := {"op": "follow", "ids": PackedInt64Array(ids).to_byte_array(), "others": PackedInt64Array(others).to_byte_array()}
	fields.merge(options)
	if "distance" in options and options["distance"] != null and options["distance"] is not PackedByteArray:
		fields["distance"] = NavcoreAxes.numbers(options["distance"])
	return fields


## Has agents run from other agents, whenever those are within a distance.
## Options: distance.
func flee(ids: PackedInt64Array, others: PackedInt64Array, options := {}) -> Dictionary:
	var fields := {"op": "flee", "ids": PackedInt64Array(ids).to_byte_array(), "others": PackedInt64Array(others).to_byte_array()}
	fields.merge(options)
	if "distance" in options and options["distance"] != null and options["distance"] is not PackedByteArray:
		fields["distance"] = NavcoreAxes.numbers(options["distance"])
	return fields


## Moves agents straight to points, or at velocities, with no avoidance.
## Options: to, velocity.
func drive(ids: PackedInt64Array, options := {}) -> Dictionary:
	var fields := {"op": "drive", "ids": PackedInt64Array(ids).to_byte_array()}
	fields.merge(options)
	if "to" in options and options["to"] != null and options["to"] is not PackedByteArray:
		fields["to"] = axes.pack(options["to"])
	if "velocity" in options and options["velocity"] != null and options["velocity"] is not PackedByteArray:
		fields["velocity"] = _unshifted.pack(options["velocity"])
	return fields


## Teleports agents. Their orders stand.
## Options: snap.
func place(ids: PackedInt64Array, positions: PackedVector3Array, options := {}) -> Dictionary:
	var fields := {"op": "place", "ids": PackedInt64Array(ids).to_byte_array(), "positions": axes.pack(positions)}
	fields.merge(options)
	return fields


## Puts agents at the ends of the links that they are on.
func finish_links(ids: PackedInt64Array) -> Dictionary:
	var fields := {"op": "finish_links", "ids": PackedInt64Array(ids).to_byte_array()}
	return fields


## Adds an obstacle for agents to steer round.
## Options: layers.
func add_obstacle(shape: NavcoreShape, options := {}) -> Dictionary:
	var fields := {"op": "add_obstacle", "shape": shape.fields(axes)}
	fields.merge(options)
	return fields


## Moves obstacles sideways, and turns them.
## Options: to, velocity, angle.
func move_obstacles(ids: PackedInt64Array, options := {}) -> Dictionary:
	var fields := {"op": "move_obstacles", "ids": PackedInt64Array(ids).to_byte_array()}
	fields.merge(options)
	if "to" in options and options["to"] != null and options["to"] is not PackedByteArray:
		fields["to"] = axes.pack(options["to"])
	if "velocity" in options and options["velocity"] != null and options["velocity"] is not PackedByteArray:
		fields["velocity"] = _unshifted.pack(options["velocity"])
	if "angle" in options and options["angle"] != null and options["angle"] is not PackedByteArray:
		fields["angle"] = NavcoreAxes.numbers(options["angle"])
	return fields


## Removes an obstacle.
func remove_obstacle(obstacle: int) -> Dictionary:
	var fields := {"op": "remove_obstacle", "obstacle": obstacle}
	return fields
