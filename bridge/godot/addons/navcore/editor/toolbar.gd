@tool
extends HBoxContainer
## The Bake and Show buttons, and the bake's progress.

## A bake, or a showing, is over. The problem is empty if it went well.
signal finished(problem: String)

const _Preview := preload("preview.gd")
const _Scenery := preload("scenery.gd")

var bake_button := Button.new()
var show_button := CheckBox.new()
var bar := ProgressBar.new()

var _history: EditorUndoRedoManager
var _bake: NavcoreProcess
var _preview: _Preview


func _init(history: EditorUndoRedoManager = null) -> void:
	_history = history
	name = "NavcoreToolbar"
	bake_button.text = "Bake navcore"
	bake_button.tooltip_text = "Bake the scene's terrain, meshes and colliders for its NavcoreConnection"
	bake_button.pressed.connect(_on_bake_pressed)
	show_button.text = "Show"
	show_button.tooltip_text = "Draw the walkable ground, the links and the agents' routes"
	show_button.toggled.connect(_on_show_toggled)
	bar.max_value = 1
	bar.custom_minimum_size.x = 120
	bar.size_flags_vertical = SIZE_SHRINK_CENTER
	bar.visible = false
	for control: Control in [bake_button, show_button, bar]:
		add_child(control)


func _on_bake_pressed() -> void:
	if _bake:
		_bake = null  # That ends it, and leaves the old map as it was.
		return
	var problem := await _bake_scene(EditorInterface.get_edited_scene_root())
	if problem:
		_finish(problem)
	else:
		show_button.set_pressed_no_signal(true)
		_on_show_toggled(true)


func _bake_scene(root: Node) -> String:
	var connection := _connection_in(root)
	if not connection or not root.scene_file_path:
		return "add a NavcoreConnection to the scene, and save it"
	var scenery := _Scenery.new(root)
	if not (scenery.terrain or scenery.faces):
		return "the scene has no meshes or static colliders to bake"
	var map_file := connection.map_file
	map_file = map_file if map_file else root.scene_file_path.get_basename() + ".nav"
	var folder := DirAccess.create_temp("navcore")
	var arguments := PackedStringArray(["bake", "-o", ProjectSettings.globalize_path(map_file)])
	arguments.append_array(scenery.save_in(folder.get_current_dir()))
	var problem := await _run(arguments + _words_in(connection.bake_flags))
	if not problem and is_instance_valid(connection):
		_history.create_action("Bake navcore", UndoRedo.MERGE_DISABLE, connection)
		var changes := {&"map_file": map_file, &"origin": scenery.origin()}
		for property: StringName in changes:
			_history.add_do_property(connection, property, changes[property])
			_history.add_undo_property(connection, property, connection.get(property))
		_history.commit_action()
	return problem


## Runs the installed navcore, and gives its error, if any.
func _run(arguments: PackedStringArray) -> String:
	OS.set_environment("NAVCORE_PROGRESS", "lines")
	_bake = NavcoreProcess.new(NavcoreProcess.installed(), arguments)
	OS.unset_environment("NAVCORE_PROGRESS")
	_show_progress(true)
	var problem := "%s did not run; name it in the project setting navcore/command"
	problem %= NavcoreProcess.installed()
	var has_ended := false
	while _bake and not has_ended:
		has_ended = _bake.has_ended()
		for line in _bake.take_errors() + _bake.take_output():
			if line.begins_with("progress: "):
				bar.value = line.get_slice(" ", 1).to_float()
				bar.tooltip_text = line.split(" ", true, 2)[2]
			elif line.begins_with("navcore: error: "):
				problem = line.trim_prefix("navcore: error: ")
			else:
				print(line)
		await get_tree().process_frame
	problem = "the bake was cancelled" if not _bake else problem if _bake.exit_code() else ""
	_bake = null
	_show_progress(false)
	return problem


func _show_progress(is_baking: bool) -> void:
	bake_button.text = "Cancel" if is_baking else "Bake navcore"
	bar.visible = is_baking
	bar.value = 0


func _on_show_toggled(is_on: bool) -> void:
	if is_instance_valid(_preview):
		_preview.free()
	if not is_on:
		return
	var root := EditorInterface.get_edited_scene_root()
	var connection := _connection_in(root)
	if not connection or not connection.map_file:
		_finish("bake the scene first, or give its NavcoreConnection a map_file")
		return
	_preview = _Preview.new(connection, root)
	_preview.finished.connect(_finish)
	root.add_child(_preview, false, INTERNAL_MODE_BACK)


func _finish(problem: String) -> void:
	if problem:
		show_button.set_pressed_no_signal(is_instance_valid(_preview) and _preview.ground.mesh != null)
		push_error("navcore: " + problem)
		EditorInterface.get_editor_toaster().push_toast(problem, EditorToaster.SEVERITY_ERROR)
	finished.emit(problem)


static func _connection_in(root: Node) -> NavcoreConnection:
	for node: Node in [root] + root.find_children("*") if root else []:
		if node is NavcoreConnection:
			return node
	return null


## Splits at spaces, but for those between double quotes.
static func _words_in(flags: String) -> PackedStringArray:
	var words := PackedStringArray()
	for found in RegEx.create_from_string('(?:[^\\s"]|"[^"]*")+').search_all(flags):
		var word := found.get_string().replace('"', "")
		words.append(ProjectSettings.globalize_path(word) if word.begins_with("res://") else word)
	return words
