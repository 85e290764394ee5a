@tool
extends EditorExportPlugin
## Puts a server for all the project's maps beside an exported game.

const _MADE_ELSEWHERE := "navcore/server_folder"
const _FLAGS := "navcore/package_flags"
const _ELSEWHERE := "run `navcore package` on that platform, and name its folder in " + _MADE_ELSEWHERE

var _home := ""


func _get_name() -> String:
	return "navcore"


func _get_export_options(_platform: EditorExportPlatform) -> Array[Dictionary]:
	var folder := {"name": _MADE_ELSEWHERE, "type": TYPE_STRING, "hint": PROPERTY_HINT_GLOBAL_DIR}
	var flags := {"name": _FLAGS, "type": TYPE_STRING}
	return [{"option": folder, "default_value": ""}, {"option": flags, "default_value": ""}]


func _get_export_option_warning(platform: EditorExportPlatform, option: String) -> String:
	var is_needed: bool = option == _MADE_ELSEWHERE and not _is_own(platform) and not get_option(option)
	return _ELSEWHERE if is_needed and _maps_in("res://") else ""


func _export_begin(_features: PackedStringArray, _debug: bool, path: String, _flags: int) -> void:
	var target := path if path.is_absolute_path() else "res://".path_join(path)
	target = ProjectSettings.globalize_path(target)
	_home = target.path_join("Contents/MacOS") if path.ends_with(".app") else target.get_base_dir()


func _export_end() -> void:
	var maps := _maps_in("res://")
	var problem := _add_server(maps, _home.path_join(NavcoreServer.FOLDER)) if maps else ""
	if problem:
		get_export_platform().add_message(EditorExportPlatform.EXPORT_MESSAGE_ERROR, "navcore", problem)


func _add_server(maps: PackedStringArray, folder: String) -> String:
	var ready_made: String = get_option(_MADE_ELSEWHERE)
	var names := Array(maps).map(func(map: String) -> String: return map.get_file())
	for name: String in names:
		if names.count(name) > 1:
			return "the project has two maps named %s; rename one" % name
	if not ready_made:
		return _package(maps, folder) if _is_own(get_export_platform()) else _ELSEWHERE
	var problem := _copy(ProjectSettings.globalize_path(ready_made), folder)
	for map in maps:  # The server suits any map, and the project's may be newer than its own.
		var target := folder.path_join("maps").path_join(map.get_file())
		if not problem and DirAccess.copy_absolute(map, target):
			problem = "cannot write " + target
	return problem


static func _is_own(platform: EditorExportPlatform) -> bool:
	return platform.get_os_name() == OS.get_name()


func _package(maps: PackedStringArray, folder: String) -> String:
	var arguments := PackedStringArray(["package", "-o", folder]) + maps
	arguments.append_array(str(get_option(_FLAGS)).split(" ", false))
	print("navcore: packaging the server, which takes minutes the first time")
	var process := NavcoreProcess.new(NavcoreProcess.installed(), arguments)
	while not process.has_ended():
		OS.delay_msec(50)
	var errors := "\n".join(process.take_errors())
	if process.exit_code():
		return "`%s package` failed. %s" % [NavcoreProcess.installed(), errors]
	if errors:
		push_warning(errors)
	return ""


static func _maps_in(folder: String) -> PackedStringArray:
	var maps := PackedStringArray()
	if FileAccess.file_exists(folder.path_join(".gdignore")):
		return maps
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() == "nav":
			maps.append(ProjectSettings.globalize_path(folder.path_join(file)))
	for inner in DirAccess.get_directories_at(folder):
		maps.append_array(_maps_in(folder.path_join(inner)))
	return maps


## Godot's own copy drops a program's right to run.
static func _copy(source: String, target: String) -> String:
	if not DirAccess.dir_exists_absolute(source) or DirAccess.make_dir_recursive_absolute(target):
		return "cannot copy %s to %s" % [source, target]
	var listing := DirAccess.open(source)
	listing.include_hidden = true
	for file in listing.get_files():
		var mode := 0x1ED if OS.get_name() != "Windows" else -1  # rwxr-xr-x
		if DirAccess.copy_absolute(source.path_join(file), target.path_join(file), mode):
			return "cannot write " + target.path_join(file)
	for inner in listing.get_directories():
		var problem := _copy(source.path_join(inner), target.path_join(inner))
		if problem:
			return problem
	return ""
