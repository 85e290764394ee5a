class_name NavcoreTerrain
extends NavcoreNode
## The served map's terrain and baked structures, as meshes and colliders at the connection's origin.
##
## It follows the height edits of its connection's map, by fetching the squares that they touch.

## The meshes and the colliders are in the scene.
signal loaded
## They have caught up with an edit.
signal changed

const _BAKED := Rect2i()  # In place of cells, for the baked structures
const _LEAST_SIDE := 64  # cells
const _MOST_ACROSS := 16  # squares

## The ground's material. The mesh has normals, and no UVs.
@export var material: Material
## The collider's layers. With none, it has no collider.
@export_flags_3d_physics var collision_layer := 1

## The ground's bounds in the scene, once it has loaded.
var bounds := AABB()

var _map: NavcoreMap
var _is_all_due := true
var _due: Dictionary[Rect2i, bool] = {}
var _shown: Dictionary[Rect2i, MeshInstance3D] = {}
var _pieces: Array[NavcoreGroundPiece] = []  # those on their way
var _is_busy := false
var _has_loaded := false
var _task := -1


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_READY:
			set_process_internal(true)
		NOTIFICATION_INTERNAL_PROCESS:
			_carry_on()
		NOTIFICATION_PREDELETE when _task >= 0:
			WorkerThreadPool.wait_for_task_completion(_task)


## Fetches these cells again, or by default everything, as after an edit by another client.
func refresh(cells := Rect2i()) -> void:
	_is_all_due = _is_all_due or not cells
	for square: Rect2i in _squares() if cells else []:
		if square.intersects(cells.grow(1)):  # A cell's height tilts its neighbours' normals.
			_due[square] = true
	set_process_internal(true)


func _join() -> void:
	super()
	if not is_instance_valid(connection) or connection.map == _map:
		return
	if _map:
		_map.heights_changed.disconnect(refresh)
		_map.emptied.disconnect(refresh)
	_map = connection.map
	_map.heights_changed.connect(refresh)
	_map.emptied.connect(refresh)
	refresh()


func _carry_on() -> void:
	if _task >= 0 and WorkerThreadPool.is_task_completed(_task):
		WorkerThreadPool.wait_for_task_completion(_task)
		_task = -1
		_is_busy = false
		_show()
	elif not (_is_busy or _is_all_due or _due):
		set_process_internal(false)
	elif not _is_busy and _map and _map.channel.is_open:
		_is_busy = true
		_is_busy = await _fetch()


## Squares that cover the terrain. Neighbours share a line of cells.
func _squares() -> Array[Rect2i]:
	var size := _map.grid_size() if _map else Vector2i.ZERO
	var side := maxi(_LEAST_SIDE, ceili(float(maxi(size.x, size.y)) / _MOST_ACROSS))
	var squares: Array[Rect2i] = []
	for row in range(0, size.y - 1, side):
		for column in range(0, size.x - 1, side):
			var square := Rect2i(column, row, side + 1, side + 1)
			squares.append(square.intersection(Rect2i(Vector2i.ZERO, size)))
	return squares


## Fetches the pieces that are due, and hands them to a worker thread. Gives whether it could.
func _fetch() -> bool:
	_pieces = []
	var requests: Array[Array] = []
	for cells: Rect2i in [_BAKED] + _squares() if _is_all_due else _due.keys():
		_pieces.append(NavcoreGroundPiece.new(cells))
		requests.append(_requests_for(cells).map(_map.send))
	_is_all_due = false
	_due.clear()
	for index in _pieces.size():
		for request: NavcoreRequest in requests[index]:
			var reply: Dictionary = await request.answered  # They are answered in order.
			if reply.status != "ok":
				if reply.status != "closed":  # The next connection asks for everything.
					_fail(reply.status, reply.get("message", ""))
				return false
			_pieces[index].replies.merge(reply)
	_task = WorkerThreadPool.add_task(_prepare.bind(_cell_size()))
	return true


func _requests_for(cells: Rect2i) -> Array:
	if cells == _BAKED:
		return [_map.protocol.mesh({"parts": ["baked"]})]
	var window := {"window": NavcoreMap.window_of(cells)}
	var mesh := _map.protocol.mesh(window.merged({"parts": ["terrain"]}))
	return [mesh, _map.protocol.heights(window)] if collision_layer else [mesh]


func _cell_size() -> float:
	return _map.description().get("cell_size", 1.0)


func _prepare(cell_size: float) -> void:
	for piece in _pieces:
		piece.prepare(cell_size)


func _show() -> void:
	if not _map.description():  # Its connection has gone meanwhile.
		return
	global_transform = Transform3D(Basis.IDENTITY, _map.axes.origin)
	var replaced := _pieces.map(func(piece: NavcoreGroundPiece) -> Rect2i: return piece.cells)
	for cells: Rect2i in _shown.keys() if _BAKED in replaced else replaced:
		if cells in _shown:
			_shown[cells].free()
			_shown.erase(cells)
	for piece in _pieces:
		if piece.arrays:
			_shown[piece.cells] = _add(piece)
	_pieces = []
	bounds = AABB()
	for ground: MeshInstance3D in _shown.values():
		var box := global_transform * ground.get_aabb()
		bounds = bounds.merge(box) if bounds.has_surface() else box
	var news := changed if _has_loaded else loaded
	_has_loaded = true
	news.emit()


func _add(piece: NavcoreGroundPiece) -> MeshInstance3D:
	var ground := MeshInstance3D.new()
	ground.mesh = piece.to_mesh()
	ground.material_override = material
	if collision_layer:
		var body := piece.to_body(ground.mesh, _map.grid_size().y, _cell_size())
		body.collision_layer = collision_layer
		ground.add_child(body)
	add_child(ground)
	return ground
