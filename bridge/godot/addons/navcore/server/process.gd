@tool
class_name NavcoreProcess
extends RefCounted
## A child process, which ends when this object does. Threads read its output, so it never waits.

const _COMMAND := "navcore/command"

var id := -1

var _output := Reader.new()
var _errors := Reader.new()
var _threads: Array[Thread] = [Thread.new(), Thread.new()]


## Gathers the lines of a pipe. It is apart from the process, which a thread would keep alive.
class Reader:
	const NEWLINE := 10

	var _mutex := Mutex.new()
	var _lines := PackedStringArray()

	func run(pipe: FileAccess, input := "") -> void:
		if input:
			pipe.store_string(input)
		var rest := PackedByteArray()
		var more := pipe.get_buffer(1 << 16)
		while more:
			var whole := more.rfind(NEWLINE)
			if whole >= 0:
				var text := (rest + more.slice(0, whole)).get_string_from_utf8()
				_mutex.lock()
				_lines.append_array(text.replace("\r", "").split("\n", false))
				_mutex.unlock()
				rest.clear()
			rest.append_array(more.slice(whole + 1))
			more = pipe.get_buffer(1 << 16)

	func take() -> PackedStringArray:
		_mutex.lock()
		var lines := _lines
		_lines = PackedStringArray()
		_mutex.unlock()
		return lines


## The installed navcore, which the project setting "navcore/command" may name.
static func installed() -> String:
	return ProjectSettings.get_setting(_COMMAND, "navcore")


## Its standard input gets [param input], and then stays open.
func _init(program: String, arguments: PackedStringArray, input := "") -> void:
	var made := OS.execute_with_pipe(program, arguments)
	if made:
		id = made.pid
		_threads[0].start(_output.run.bind(made.stdio, input))
		_threads[1].start(_errors.run.bind(made.stderr))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and id >= 0:
		if OS.is_process_running(id):
			OS.kill(id)
		for thread in _threads:
			thread.wait_to_finish()


## Whether it has ended. All its lines can then be taken.
func has_ended() -> bool:
	if _threads[0].is_alive() or _threads[1].is_alive():
		return false
	return id < 0 or not OS.is_process_running(id)


func exit_code() -> int:
	return OS.get_process_exit_code(id) if id >= 0 else -1


func take_output() -> PackedStringArray:
	return _output.take()


func take_errors() -> PackedStringArray:
	return _errors.take()
