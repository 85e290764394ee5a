class_name NavcoreCrowdView
extends MultiMeshInstance3D
## Draws a crowd from the server's own bytes. They go up as textures, and a shader does the rest.

const _WIDTH := 2048  # floats in a texture's row, which every device allows
# Only the shader knows where the members are.
const _EVERYWHERE := AABB(-1e6 * Vector3.ONE, 2e6 * Vector3.ONE)

var _material: ShaderMaterial
var _axes: NavcoreAxes
var _latest := Step.new()
var _earlier := Step.new()
var _members := PackedInt32Array()  # by row
var _numbers := PackedByteArray()  # the same, as floats
var _numbers_texture := ImageTexture.new()
# The direction in which each member last moved, which it faces while it stands.
var _headings := PackedByteArray()
var _headings_texture := ImageTexture.new()


class Step:
	var positions := PackedByteArray()
	var velocities := PackedByteArray()
	var positions_texture := ImageTexture.new()
	var velocities_texture := ImageTexture.new()

	func upload() -> void:
		fill(positions_texture, positions)
		fill(velocities_texture, velocities)

	static func fill(texture: ImageTexture, floats: PackedByteArray) -> void:
		var rows := maxi(ceili(floats.size() / (4.0 * _WIDTH)), 1)
		var padded := floats.duplicate()
		padded.resize(4 * _WIDTH * rows)
		var image := Image.create_from_data(_WIDTH, rows, false, Image.FORMAT_RF, padded)
		if texture.get_height() == rows:
			texture.update(image)
		else:
			texture.set_image(image)


func _init(mesh: Mesh, material: ShaderMaterial, color: Color) -> void:
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.custom_aabb = _EVERYWHERE
	multimesh.mesh = mesh if mesh else _capsule()
	_material = material.duplicate() if material else _plain(color)
	material_override = _material
	top_level = true
	visible = false


func _notification(what: int) -> void:
	if what == NOTIFICATION_INTERNAL_PROCESS:
		set_process_internal(false)
		_upload_all()


## The [param members] are those of the last step who have not left, and then any new ones.
func show_step(
	members: PackedInt32Array, positions: PackedByteArray, velocities: PackedByteArray, axes: NavcoreAxes
) -> void:
	_axes = axes
	var spare := _earlier
	_earlier = _latest
	_latest = spare
	_latest.positions = positions
	_latest.velocities = velocities
	if members != _members:
		_regroup(members)
		_upload_all()
	else:
		_latest.upload()
		_show_textures()


## Stops drawing some rising members.
func remove(gone: PackedInt32Array) -> void:
	var rows := PackedInt32Array()
	for member in gone:
		if _has(member):
			rows.append(_members.bsearch(member))
	_members = NavcoreBytes.without(_members.to_byte_array(), rows, 4).to_int32_array()
	_numbers = NavcoreBytes.without(_numbers, rows, 4)
	_headings = NavcoreBytes.without(_headings, rows, 12)
	for step: Step in [_earlier, _latest]:
		step.positions = NavcoreBytes.without(step.positions, rows, 12)
		step.velocities = NavcoreBytes.without(step.velocities, rows, 12)
	set_process_internal(_axes != null)  # Many changes in a frame then cost one upload.


func set_lag(lag: float) -> void:
	_material.set_shader_parameter(&"navcore_lag", lag)


func position_of(member: int, lag: float) -> Vector3:
	var row := _members.bsearch(member)
	return _axes.point_at(_latest.positions, row).lerp(_axes.point_at(_earlier.positions, row), lag)


## Stores the headings of members who may be about to stand, since a shader remembers nothing.
func keep_headings(members: PackedInt32Array) -> void:
	for member in members:
		var row := _members.bsearch(member)
		var velocity := NavcoreAxes.vector_at(_earlier.velocities, row) if _has(member) else Vector3.ZERO
		if velocity:
			_headings.encode_float(12 * row, velocity.x)
			_headings.encode_float(12 * row + 4, -velocity.z)
			set_process_internal(true)


func _has(member: int) -> bool:
	var row := _members.bsearch(member)
	return row < _members.size() and _members[row] == member


## A newcomer was, a step ago, where it is now. After a lost world, all may be newcomers.
func _regroup(members: PackedInt32Array) -> void:
	var kept := _members.size() if members.slice(0, _members.size()) == _members else 0
	_members = members.duplicate()
	_numbers = _numbers.slice(0, 4 * kept) + PackedFloat32Array(Array(members.slice(kept))).to_byte_array()
	_headings.resize(12 * kept)
	_headings.resize(12 * members.size())
	_earlier.positions = _joined(_earlier.positions, _latest.positions, 12 * kept)
	_earlier.velocities = _joined(_earlier.velocities, _latest.velocities, 12 * kept)


static func _joined(head: PackedByteArray, tail: PackedByteArray, at: int) -> PackedByteArray:
	return NavcoreBytes.part(head, 0, at) + NavcoreBytes.part(tail, at, tail.size() - at)


func _upload_all() -> void:
	if multimesh.instance_count < _members.size():
		multimesh.instance_count = nearest_po2(_members.size())
		for row in multimesh.instance_count:
			multimesh.set_instance_transform(row, Transform3D.IDENTITY)
	multimesh.visible_instance_count = _members.size()
	_earlier.upload()
	_latest.upload()
	Step.fill(_headings_texture, _headings)
	Step.fill(_numbers_texture, _numbers)
	_material.set_shader_parameter(&"navcore_headings", _headings_texture)
	_material.set_shader_parameter(&"navcore_members", _numbers_texture)
	_material.set_shader_parameter(&"navcore_origin", _axes.origin)
	_show_textures()
	visible = true


func _show_textures() -> void:
	_material.set_shader_parameter(&"navcore_earlier_positions", _earlier.positions_texture)
	_material.set_shader_parameter(&"navcore_earlier_velocities", _earlier.velocities_texture)
	_material.set_shader_parameter(&"navcore_positions", _latest.positions_texture)
	_material.set_shader_parameter(&"navcore_velocities", _latest.velocities_texture)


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
