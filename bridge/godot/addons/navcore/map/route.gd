@tool
class_name NavcoreRoute
extends RefCounted
## A path over the ground, from [method NavcoreMap.route]. Without one, its measures are INF.

## FAILED means that the server refused the request, as for a point off the map.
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


## The routes in what [method NavcoreMap.ask] gives for routes or route_to_nearest.
static func all_in(reply: Dictionary) -> Array[NavcoreRoute]:
	var found: Array[NavcoreRoute] = []
	var first := 0
	for row: int in reply.counts.size():
		var route := NavcoreRoute.new()
		route.status = reply.statuses[row] as Status
		route.points = reply.points.slice(first, first + reply.counts[row])
		route.cost = reply.costs[row]
		route.length = reply.lengths[row]
		route.time = reply.times[row]
		route.climb = reply.climbs[row]
		route.energy = reply.energies[row]
		found.append(route)
		first += route.points.size()
	var taken: PackedInt64Array = reply.links
	for at in range(0, taken.size(), 3):
		found[taken[at]].links.append(Vector2i(taken[at + 1], taken[at + 2]))
	return found
