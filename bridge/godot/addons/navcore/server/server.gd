@tool
class_name NavcoreServer
extends RefCounted
## A server that the game starts for a map, starts again after a crash, and ends with this object.
##
## It keeps the server's journal, from which the next one restores the map's edits.

## A process has been started: the first, or one after a crash.
signal starting
## It has given up. The status is "bad_map", "unsupported_cpu", "cannot_start" or "crashed".
signal failed(status: String, message: String)

const FOLDER := "navcore-server"

const _MOST_CRASHES := 5  # in a row, each within a steady run of the last
const _STEADY_RUN := 60_000  # ms
const _ILLEGAL_INSTRUCTION: PackedInt32Array = [4, -0x3FFFFFE3]  # SIGILL, and Windows' code

static var _by_map: Dictionary[String, WeakRef] = {}

## It is empty while there is no server that is ready.
var address := ""
## New for each process, which gets it on its standard input.
var password := ""
## The status and the message of [signal failed], or nothing.
var failure := PackedStringArray()

var _map_file: String
var _process: NavcoreProcess
var _journal := PackedStringArray()
var _last_error := ""
var _crashes := 0
var _started_at := 0


## All who ask for one map share its server, for as long as any holds it.
static func of(map_file: String) -> NavcoreServer:
	var server: NavcoreServer = _by_map[map_file].get_ref() if map_file in _by_map else null
	if not server or server.failure:
		server = NavcoreServer.new(map_file)
		_by_map[map_file] = weakref(server)
	return server


func _init(map_file: String) -> void:
	_map_file = ResourceUID.ensure_path(map_file)


## The id of its present process, or -1.
func process_id() -> int:
	return _process.id if _process else -1


func poll() -> void:
	if failure:
		return
	if not _process:
		_start()
	var has_ended := _process.has_ended()
	for line in _process.take_errors():
		_last_error = line
		if address:
			push_warning("navcore: " + line)
	for line in _process.take_output():
		_take(line)
	if has_ended and not failure:
		_recover()


func _start() -> void:
	password = Crypto.new().generate_random_bytes(24).hex_encode()
	var arguments := _command()
	arguments.append_array(["--bind", "tcp://127.0.0.1:0", "--log-level", "warning"])
	arguments.append_array(["--supervisor", str(OS.get_process_id())])
	var input := "\n".join(PackedStringArray([password]) + _journal) + "\n\n"
	_process = NavcoreProcess.new(arguments[0], arguments.slice(1), input)
	_started_at = Time.get_ticks_msec()
	_last_error = ""
	starting.emit()


func _command() -> PackedStringArray:
	if not FileAccess.file_exists("res://project.binary"):  # Only an export has that.
		return [NavcoreProcess.installed(), "serve", ProjectSettings.globalize_path(_map_file)]
	var home := OS.get_executable_path().get_base_dir()
	if OS.has_feature("editor"):  # The editor's own program is running a pack.
		home = DirAccess.open(".").get_current_dir()
	var folder := home.path_join(FOLDER)
	var program := folder.path_join(FOLDER + (".exe" if OS.get_name() == "Windows" else ""))
	return [program, folder.path_join("maps").path_join(_map_file.get_file())]


func _take(line: String) -> void:
	if line.begins_with("journal: "):
		_journal.append(line)
	elif line == "kept alone":
		_journal = _journal.slice(-1)
	elif line.begins_with("ready: "):
		address = line.rsplit(" ", true, 1)[1]
	elif line.begins_with("failed: "):
		var parts := line.split(" ", true, 2)
		_give_up(parts[1], parts[2])


func _recover() -> void:
	var code := _process.exit_code()
	address = ""
	_process = null
	_crashes = _crashes + 1 if Time.get_ticks_msec() - _started_at < _STEADY_RUN else 1
	if code in _ILLEGAL_INSTRUCTION:
		_give_up("unsupported_cpu", "this processor is too old: navcore needs SSE4.2 and POPCNT")
	elif not _journal:  # A server that was ever ready has begun one.
		_give_up("cannot_start", "%s did not start. %s" % [_command()[0], _last_error])
	elif _crashes >= _MOST_CRASHES:
		_give_up("crashed", "the server has crashed %d times. %s" % [_crashes, _last_error])


func _give_up(status: String, message: String) -> void:
	failure = [status, message.strip_edges()]
	address = ""
	failed.emit(failure[0], failure[1])
