class_name NavcoreSolid
extends NavcoreProxy
## An obstacle on the server.

var shape: NavcoreShape
var layers := 1

var _adding: NavcoreCommand
var _to: Vector3
var _angle: float
var _has_moved := false


## The point by which the server moves and turns it, as it was added. Its y means nothing.
func centre(axes: NavcoreAxes) -> Vector3:
	return axes.unpack(_adding.result.centre)[0]


## Moves its [method centre] to [param to] in the next step, and turns it to [param angle] radians.
func move(to: Vector3, angle: float) -> void:
	_to = to
	_angle = angle
	_has_moved = true


func _add(batch: NavcoreBatch) -> NavcoreCommand:
	_has_moved = false
	_adding = batch.add(self, batch.protocol.add_obstacle(shape, {"layers": layers}))
	_adding.refused.connect(set.bind(&"is_refused", true).unbind(2))
	return _adding


func _update(batch: NavcoreBatch) -> void:
	if _has_moved:
		_has_moved = false
		var fields := batch.protocol.move_obstacles([id], {"to": [_to], "angle": _angle})
		batch.add(self, fields, true).refused.connect(failed.emit)


func _remove(batch: NavcoreBatch) -> void:
	batch.add(self, batch.protocol.remove_obstacle(id))
