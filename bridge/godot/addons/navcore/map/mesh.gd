@tool
class_name NavcoreMesh
extends RefCounted
## A structure's triangles, packed once for any number of placings.

const _TO_WIRE := Transform3D(Vector3(1, 0, 0), Vector3(0, 0, 1), Vector3(0, -1, 0), Vector3.ZERO)

## The name by which the server knows it.
var digest: String

var _vertices: PackedByteArray


## [param faces] are as from [method Mesh.get_faces], and so clockwise from the front.
func _init(faces: PackedVector3Array) -> void:
	var corners := _TO_WIRE * faces
	corners.reverse()  # The server's go anticlockwise.
	_vertices = corners.to_byte_array()
	if _vertices.size() < 24 * corners.size():  # unless Godot was built with double precision
		_vertices = NavcoreAxes.f64(Array(_vertices.to_float32_array()))
	var hasher := HashingContext.new()
	hasher.start(HashingContext.HASH_SHA256)
	if _vertices:
		hasher.update(_vertices)
	digest = hasher.finish().hex_encode()


func is_empty() -> bool:
	return _vertices.is_empty()


## Gives the reply to add_structure. The vertices go only to a server that lacks them.
func place_on(map: NavcoreMap, at: Vector3, yaw: float) -> Dictionary:
	var fields := map.protocol.add_structure({"digest": digest, "at": [at], "angle": yaw})
	if digest in map.channel.meshes:
		var reply := await map.request(fields)
		if reply.status != "no_mesh":
			return reply
	map.channel.meshes[digest] = true
	return await map.request(fields.merged({"vertices": _vertices}))
