class_name NavcoreStructure
extends NavcoreNode
## A building, bridge or wall on the map, made of the visible meshes among its descendants.
##
## It is added as it enters the scene tree, moved as it moves, and removed as it leaves.

## The server has it, where it was when that was sent.
signal placed

# Rounding hides the noise of a turn, so that like structures have the very same triangles.
const _ROUNDING := Vector3.ONE * 1e-5

var _mesh: NavcoreMesh
var _stretch: Basis  # What the mesh has of this node's transform: all but its place and yaw


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			set_notify_transform(true)
		NOTIFICATION_TRANSFORM_CHANGED, NOTIFICATION_EXIT_TREE:
			_note()
		NOTIFICATION_CHILD_ORDER_CHANGED:
			refresh()


## Reads the meshes again. Call it after any change below it but adding or removing a child.
func refresh() -> void:
	_mesh = null
	_note()


func is_placed() -> bool:
	return is_instance_valid(connection) and connection.builder.id_of(get_instance_id()) >= 0


## Its turn about y in the scene, in radians.
func yaw() -> float:
	return atan2(-global_basis.x.z, global_basis.x.x)


## Its triangles about its own position, before they are turned by [method yaw].
func mesh() -> NavcoreMesh:
	var rest := Basis(Vector3.UP, -yaw()) * global_basis
	rest = Basis(rest.x.snapped(_ROUNDING), rest.y.snapped(_ROUNDING), rest.z.snapped(_ROUNDING))
	if not _mesh or rest != _stretch:
		_stretch = rest
		_mesh = NavcoreMesh.new(NavcoreFaces.drawn_below(self, Transform3D(rest)))
	return _mesh


func belongs_to(builder: NavcoreBuilder) -> bool:
	return is_inside_tree() and is_instance_valid(connection) and connection.builder == builder


## Takes the server's reply to its placing.
func take_reply(reply: Dictionary) -> void:
	if reply.status == "ok":
		placed.emit()
	else:
		_fail(reply.status, reply.get("message", ""))


func _join() -> void:
	super()
	_note()


func _note() -> void:
	if is_instance_valid(connection):
		connection.builder.note(get_instance_id())
