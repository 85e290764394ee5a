@tool
class_name NavcoreOverlay
extends Node3D
## Draws the walkable ground, the links and some routes over the scene, for debugging.

const _FROM_WIRE := Basis(Vector3(1, 0, 0), Vector3(0, 0, -1), Vector3(0, 1, 0))
const _LIFT := Vector3.UP * 0.05  # so that the scene's own ground does not show through

var ground := MeshInstance3D.new()
var links := NavcoreRouteLines.new(Color(1.0, 0.4, 1.0))
var routes := NavcoreRouteLines.new()


func _init() -> void:
	var material := ShaderMaterial.new()
	material.shader = preload("overlay.gdshader")
	ground.material_override = material
	ground.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	top_level = true
	for part: Node3D in [ground, links, routes]:
		add_child(part)


## Fetches the ground and the links as they are now, for a profile or else the map's first.
func show_map(map: NavcoreMap, profile := "") -> void:
	var reply := await map.request(map.protocol.walkable({"profile": profile} if profile else {}))
	if reply.status != "ok":
		map.failed.emit(reply.status, reply.get("message", ""))
		return
	var to_scene := Transform3D(_FROM_WIRE, map.axes.origin + _LIFT)
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = to_scene * _points_in(reply.corners)
	var mesh := ArrayMesh.new()
	if reply.corners:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	ground.mesh = mesh
	var ends := to_scene * _points_in(reply.link_ends)
	var arcs: Array[PackedVector3Array] = []
	for first in range(0, ends.size(), 2):
		arcs.append(_arc(ends[first], ends[first + 1]))
	links.draw(arcs)


## It peaks near the start, which shows the link's direction.
static func _arc(start: Vector3, end: Vector3) -> PackedVector3Array:
	return [start, start.lerp(end, 0.25) + Vector3.UP * 0.2 * start.distance_to(end), end]


static func _points_in(singles: PackedByteArray) -> PackedVector3Array:
	if not OS.has_feature("double"):
		return singles.to_vector3_array()
	return NavcoreAxes.f64(Array(singles.to_float32_array())).to_vector3_array()
