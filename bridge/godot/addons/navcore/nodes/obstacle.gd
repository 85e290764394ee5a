class_name NavcoreObstacle
extends NavcoreNode
## Something that agents steer round. It takes the node's position, turn and scale.
##
## If it has floors or doors, make it a [NavcoreStructure] instead.

enum Form { CIRCLE, BOX, POLYGON, MESH }

# A moving obstacle that rises or grows by more than these is removed and added again.
const _LARGEST_RISE := 0.25  # m
const _LARGEST_GROWTH := 0.01

## Which of the properties below gives its outline.
@export var form := Form.CIRCLE:
	set(value):
		form = value
		refresh()
## A circle's radius.
@export_range(0.01, 50, 0.01, "or_greater", "suffix:m") var radius := 0.5:
	set(value):
		radius = value
		refresh()
## A box's full widths, about the node. Agents whose heads are below it pass, unless y is 0.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var size := Vector3.ONE:
	set(value):
		size = value
		refresh()
## A polygon's corners, as the node's x and z. It may be concave.
@export var corners := PackedVector2Array():
	set(value):
		corners = value
		refresh()
## The mesh whose footprint it is.
@export var mesh: Mesh:
	set(value):
		mesh = value
		refresh()
## Takes only the mesh's part between two heights above the node, to leave doorways open.
## (0, 0) takes all of it.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var between := Vector2.ZERO:
	set(value):
		between = value
		refresh()
## Agents then see its velocity and step aside in time. A still one that is moved is added afresh.
@export var moving := false
## Agents avoid it if their mask has one of these layers.
@export_flags_avoidance var layers := 1:
	set(value):
		layers = value
		refresh()

var _solid: NavcoreSolid
var _added_at: Transform3D
var _sent_at: Transform3D


func _init() -> void:
	refresh()


## Sends the outline again, as after a change within [member mesh].
func refresh() -> void:
	_solid = NavcoreSolid.new()
	_solid.collecting.connect(_on_collecting)
	_adopt(_solid)


## The obstacle's shape in scene coordinates, where it is now.
func outline() -> NavcoreShape:
	var stretch := global_basis.get_scale().abs()
	match form:
		Form.CIRCLE:
			return NavcoreShape.circle(global_position, radius * maxf(stretch.x, stretch.z))
		Form.BOX:
			return NavcoreShape.box(global_position, size * stretch, _yaw_of(global_transform))
		Form.POLYGON:
			var points := PackedVector3Array()
			for corner in corners:
				points.append(to_global(Vector3(corner.x, 0, corner.y)))
			return NavcoreShape.polygon(points)
	var faces := global_transform * (mesh.get_faces() if mesh else PackedVector3Array())
	var span := between + Vector2.ONE * global_position.y if between else Vector2(-INF, INF)
	return NavcoreShape.footprint(faces, span)


func _on_collecting() -> void:
	var pose := global_transform
	var has_moved := not pose.is_equal_approx(_sent_at)
	_sent_at = pose
	if _solid.id < 0 and not _solid.is_refused:
		_solid.shape = outline()
		_solid.layers = layers
		_added_at = pose
	elif has_moved and _can_glide_to(pose):
		var turn := _yaw_of(pose) - _yaw_of(_added_at)
		var arm := _solid.centre(connection.map.axes) - _added_at.origin
		_solid.move(pose.origin + arm.rotated(Vector3.UP, turn), _solid.shape.angle() + turn)
	elif has_moved:
		refresh()


## The server moves an obstacle only sideways, and keeps its size.
func _can_glide_to(pose: Transform3D) -> bool:
	var rise := absf(pose.origin.y - _added_at.origin.y)
	if not moving or _solid.is_refused:
		return false
	if rise > _LARGEST_RISE and ((form == Form.BOX and size.y > 0) or connection.map.has_storeys()):
		return false
	var stretch := _added_at.basis.get_scale()
	return pose.basis.get_scale().distance_to(stretch) <= _LARGEST_GROWTH * stretch.length()


static func _yaw_of(pose: Transform3D) -> float:
	return atan2(-pose.basis.x.z, pose.basis.x.x)
