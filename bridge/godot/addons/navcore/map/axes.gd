@tool
class_name NavcoreAxes
extends RefCounted
## Converts between the scene's (east, up, south) and the wire's (east, north, up).

## Where the map's origin lies in the scene.
var origin := Vector3.ZERO


## Packs points of the scene as the protocol's xyz.
func pack(points: PackedVector3Array) -> PackedByteArray:
	var values := PackedFloat64Array()
	values.resize(3 * points.size())
	for index in points.size():
		var point := points[index]
		values[3 * index] = point.x - origin.x
		values[3 * index + 1] = origin.z - point.z
		values[3 * index + 2] = point.y - origin.y
	return values.to_byte_array()


## Unpacks the protocol's xyz as points of the scene.
func unpack(xyz: PackedByteArray) -> PackedVector3Array:
	var values := xyz.to_float64_array()
	var points := PackedVector3Array()
	for index in range(0, values.size(), 3):
		points.append(origin + Vector3(values[index], values[index + 2], -values[index + 1]))
	return points


## One row of single-precision xyz, as a point of the scene.
func point_at(singles: PackedByteArray, row: int) -> Vector3:
	return origin + vector_at(singles, row)


## One row of single-precision xyz, as a direction or a velocity in the scene.
static func vector_at(singles: PackedByteArray, row: int) -> Vector3:
	var at := 12 * row
	return Vector3(
		singles.decode_float(at), singles.decode_float(at + 8), -singles.decode_float(at + 4)
	)


## Packs one number, or an array of them, as f64. Anything else is left for the server to refuse.
static func numbers(value: Variant) -> Variant:
	if value is float or value is int:
		return PackedFloat64Array([value]).to_byte_array()
	if value is Array or value is PackedFloat32Array or value is PackedFloat64Array:
		return f64(Array(value))
	return value


static func f64(values: PackedFloat64Array) -> PackedByteArray:
	return values.to_byte_array()


static func i64(values: PackedInt64Array) -> PackedByteArray:
	return values.to_byte_array()
