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
