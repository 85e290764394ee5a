@tool
class_name NavcoreRouteLines
extends MeshInstance3D
## Draws routes for debugging, over everything else, since a straight leg can pass through a hill.

var _strips := ImmediateMesh.new()


func _init(color := Color.YELLOW) -> void:
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.no_depth_test = true
	material.render_priority = 1  # Or an overlay's ground may be drawn later, and tint them.
	material.albedo_color = color
	material_override = material
	mesh = _strips
	top_level = true
	cast_shadow = SHADOW_CASTING_SETTING_OFF


## The points are in scene coordinates.
func draw(routes: Array[PackedVector3Array]) -> void:
	var ends := PackedVector3Array()
	for route in routes:
		for leg in range(1, route.size()):
			ends.append_array([route[leg - 1], route[leg]])
	_strips.clear_surfaces()
	if ends:
		_strips.surface_begin(Mesh.PRIMITIVE_LINES)
		for end in ends:
			_strips.surface_add_vertex(end)
		_strips.surface_end()
