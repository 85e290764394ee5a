@tool
extends EditorPlugin
## Adds the bake's toolbar to the 3D view, and the server to exports.

const _Exporter := preload("exporter.gd")
const _Toolbar := preload("toolbar.gd")
const _COMMAND := "navcore/command"

var _toolbar: _Toolbar
var _exporter := _Exporter.new()


func _enter_tree() -> void:
	ProjectSettings.set_setting(_COMMAND, NavcoreProcess.installed())
	ProjectSettings.set_initial_value(_COMMAND, "navcore")
	ProjectSettings.set_as_basic(_COMMAND, true)
	_toolbar = _Toolbar.new(get_undo_redo())
	add_control_to_container(CONTAINER_SPATIAL_EDITOR_MENU, _toolbar)
	add_export_plugin(_exporter)


func _exit_tree() -> void:
	remove_export_plugin(_exporter)
	remove_control_from_container(CONTAINER_SPATIAL_EDITOR_MENU, _toolbar)
	_toolbar.free()
