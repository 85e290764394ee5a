class_name NavcoreCrowdView
extends MultiMeshInstance3D
## Draws a crowd from the server's own bytes. They go up as textures, and a shader does the rest.

const _WIDTH := 2048  # floats in a texture's row, which every device allows
# Only the shader knows where the members are.
const _EVERYWHERE := AABB(-1e6 * Vector3.ONE, 2e6 * Vector3.ONE)

var _material: ShaderMaterial
var _axes: NavcoreAxes
# A step is all the positions, and then all the velocities.
var _latest := PackedByteArray()
var _earlier := PackedByteArray()
var _latest_texture := ImageTexture.new()
var _earlier_texture := ImageTexture.new()
# Which way each last went, for when it stands.
var _headings := PackedByteArray()
var _headings_texture := ImageTexture.new()
var _has_new_headings := true


func _init(count: int, mesh: Mesh, material: ShaderMaterial, color: Color) -> void:
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.custom_aabb = _EVERYWHERE
	multimesh.mesh = mesh if mesh else _capsule()
	multimesh.instance_count = count
	for member in count:
		multimesh.set_instance_transform(member, Transform3D.IDENTITY)
	_headings.resize(12 * count)
	_headings.fill(0)
	_material = material.duplicate() if material else _plain(color)
	_material.set_shader_parameter(&"navcore_count", count)
	material_override = _material
	top_level = true
	visible = false


func show_step(rows: PackedByteArray, axes: NavcoreAxes) -> void:
	_axes = axes
	if not _latest:
		_latest = rows
		_upload(_latest_texture, rows)
		_material.set_shader_parameter(&"navcore_origin", axes.origin)
		visible = true
	var spare := _earlier_texture
	_earlier_texture = _latest_texture
	_latest_texture = spare
	_earlier = _latest
	_latest = rows
	_upload(_latest_texture, rows)
	_material.set_shader_parameter(&"navcore_earlier", _earlier_texture)
	_material.set_shader_parameter(&"navcore_latest", _latest_texture)


func set_lag(lag: float) -> void:
	_material.set_shader_parameter(&"navcore_lag", lag)
	if _has_new_headings:
		_has_new_headings = false
		_upload(_headings_texture, _headings)
		_material.set_shader_parameter(&"navcore_headings", _headings_texture)


func position_of(member: int, lag: float) -> Vector3:
	return _axes.point_at(_latest, member).lerp(_axes.point_at(_earlier, member), lag)


## Call it for those who may be about to stand, since a shader remembers nothing.
func keep_headings(members: PackedInt32Array) -> void:
	if not _earlier:
		return
	for member in members:
		var velocity := NavcoreAxes.vector_at(_earlier, multimesh.instance_count + member)
		if velocity:
			_headings.encode_float(12 * member, velocity.x)
			_headings.encode_float(12 * member + 4, -velocity.z)
			_has_new_headings = true


static func _upload(texture: ImageTexture, floats: PackedByteArray) -> void:
	var rows := ceili(floats.size() / (4.0 * _WIDTH))
	var padded := floats.duplicate()
	padded.resize(4 * _WIDTH * rows)
	var image := Image.create_from_data(_WIDTH, rows, false, Image.FORMAT_RF, padded)
	if texture.get_width():
		texture.update(image)
	else:
		texture.set_image(image)


static func _plain(color: Color) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = preload("crowd.gdshader")
	material.set_shader_parameter(&"color", color)
	return material


static func _capsule() -> Mesh:
	var capsule := CapsuleMesh.new()
	capsule.radius = 0.3
	capsule.height = 1.8
	capsule.radial_segments = 8
	capsule.rings = 2
	var tool := SurfaceTool.new()
	tool.append_from(capsule, 0, Transform3D(Basis.IDENTITY, Vector3.UP * capsule.height / 2))
	return tool.commit()
