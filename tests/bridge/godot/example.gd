extends "check.gd"
## The example project, played through its input.

const Main := preload("res://main.gd")


func check_clicking_and_first_person() -> void:
	root.size = Vector2i(1152, 648)
	var main: Main = add((load("res://main.tscn") as PackedScene).instantiate())
	connection = main.connection
	await until(func() -> bool: return main.hero != null and main.crowd.is_spawned())
	await ticks(2)
	expect_equal((await stats()).agents, Main.CROWD_SIZE + 1)
	var arrivals := record(main.hero.arrived)
	var click := InputEventMouseButton.new()
	click.button_index = MOUSE_BUTTON_LEFT
	click.pressed = true
	click.position = main.camera.unproject_position(ground(95, 70))
	root.push_input(click)
	await heard(arrivals)
	await ticks(2)
	expect_near(main.hero.position, ground(95, 70), 2)

	press(KEY_TAB)
	await ticks(2)
	expect_near(
		root.get_camera_3d().global_position,
		main.crowd.position_of(0) + Eyes.EYE_HEIGHT * Vector3.UP,
		0.01
	)
	press(KEY_F)
	expect(root.get_camera_3d() == main.camera, "the view is from above again")


func press(keycode: Key) -> void:
	var key := InputEventKey.new()
	key.keycode = keycode
	key.pressed = true
	root.push_input(key)
