class_name NavcoreSolid
extends NavcoreProxy
## An obstacle on the server.

var shape: NavcoreShape
var layers := 1

var _pivot: Vector3
var _angle: float
var _has_moved := false


## Puts the shape's [method NavcoreShape.pivot] there in the next step.
func move(pivot: Vector3, angle: float) -> void:
	_pivot = pivot
	_angle = angle
	_has_moved = true


func _add(batch: NavcoreBatch) -> NavcoreCommand:
	_has_moved = false
	return batch.add(
		self, shape.fields(batch.axes).merged({"op": "add_obstacle", "layers": layers})
	)


func _update(batch: NavcoreBatch) -> void:
	if _has_moved:
		_has_moved = false
		var fields := {
			"op": "move_obstacles",
			"ids": NavcoreAxes.i64([id]),
			"to": batch.axes.pack([_pivot]),
			"angle": NavcoreAxes.f64([_angle]),
		}
		batch.add(self, fields, true).refused.connect(_on_refused)


func _remove(batch: NavcoreBatch) -> void:
	batch.add(self, {"op": "remove_obstacle", "obstacle": id})
