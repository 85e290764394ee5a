class_name Eyes
extends Node3D
## A first-person view from an agent: in a headset if OpenXR has one, and otherwise on the screen.

const EYE_HEIGHT := 1.6  # m
const TURN_SPEED := 2.5  # rad/s

var has_headset := false

var _camera: Camera3D


func _ready() -> void:
	var openxr := XRServer.find_interface("OpenXR")
	has_headset = openxr != null and openxr.is_initialized()
	if has_headset:
		var floor_level := XROrigin3D.new()
		_camera = XRCamera3D.new()
		floor_level.add_child(_camera)
		add_child(floor_level)
		# The headset sets the pace.
		DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
		get_viewport().use_xr = true
		open()
	else:
		_camera = Camera3D.new()
		_camera.position.y = EYE_HEIGHT
		add_child(_camera)
	_camera.near = 0.1
	_camera.far = 20000.0


func open() -> void:
	_camera.make_current()


func is_open() -> bool:
	return _camera.current


func ride(feet: Vector3, velocity: Vector3, delta: float) -> void:
	position = feet
	# In a headset only the wearer turns the view, since being turned makes people sick.
	if not has_headset and velocity.length() > 0.1:
		rotation.y = rotate_toward(rotation.y, atan2(-velocity.x, -velocity.z), TURN_SPEED * delta)
