class_name OrbitCamera
extends Camera3D
## Circles a point. The right button turns it, the middle one moves the point, and the wheel zooms.

const RADIANS_A_PIXEL := 0.005
const ZOOM := 1.15

var focus := Vector3.ZERO
var distance := 105.0

var _yaw := 0.0
var _pitch := -0.8


func _process(_delta: float) -> void:
	rotation = Vector3(_pitch, _yaw, 0)
	position = focus + basis.z * distance


func _unhandled_input(event: InputEvent) -> void:
	var motion := event as InputEventMouseMotion
	var button := event as InputEventMouseButton
	if motion and motion.button_mask & MOUSE_BUTTON_MASK_RIGHT:
		_yaw -= motion.relative.x * RADIANS_A_PIXEL
		_pitch = clampf(_pitch - motion.relative.y * RADIANS_A_PIXEL, -1.5, -0.05)
	elif motion and motion.button_mask & MOUSE_BUTTON_MASK_MIDDLE:
		var way := Vector3(motion.relative.x, 0, motion.relative.y).rotated(Vector3.UP, _yaw)
		focus -= way * distance / get_viewport().get_visible_rect().size.y
	elif button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_UP:
		distance = maxf(distance / ZOOM, 3.0)
	elif button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		distance = minf(distance * ZOOM, far / 2)
