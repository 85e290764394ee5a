class_name NavcoreRoute
extends RefCounted
## An answer of [method NavcoreMap.route].

## FAILED means that the request itself did, as for a point off the map.
enum Status { FOUND, PARTIAL, UNREACHABLE, BUDGET_SPENT, FAILED }

var status := Status.FAILED
var points := PackedVector3Array()
## In the profile's unit, which is usually seconds.
var cost := INF
## In metres.
var length := INF
## In seconds.
var time := INF
## Metres of ascent.
var climb := INF
## In kilojoules.
var energy := INF
## For each link that it takes: the link's id, and the index of the point where it is entered.
var links: Array[Vector2i] = []


## Those of a reply to routes or route_to_nearest. One that failed has none.
static func all_in(reply: Dictionary, axes: NavcoreAxes) -> Array[NavcoreRoute]:
	var found: Array[NavcoreRoute] = []
	if reply.status != "ok":
		return found
	var all_points := axes.unpack(reply.points)
	var first := 0
	for count: int in reply.counts.to_int64_array():
		var route := NavcoreRoute.new()
		var at := 8 * found.size()
		route.status = reply.statuses[found.size()] as Status
		route.points = all_points.slice(first, first + count)
		route.cost = reply.costs.decode_double(at)
		route.length = reply.lengths.decode_double(at)
		route.time = reply.times.decode_double(at)
		route.climb = reply.climbs.decode_double(at)
		route.energy = reply.energies.decode_double(at)
		found.append(route)
		first += count
	var taken: PackedInt64Array = reply.links.to_int64_array()
	for at in range(0, taken.size(), 3):
		found[taken[at]].links.append(Vector2i(taken[at + 1], taken[at + 2]))
	return found
