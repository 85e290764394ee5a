@tool
class_name NavcoreLine
extends RefCounted
## A [NavcoreSocket] on a thread of its own, which spares the frame its msgpack and system calls.

## Why the connection has ended, or empty while it lasts.
var problem := ""
## Whether the handshake is done. This and [member active_at] are as of the last [method receive].
var is_ready := false
var active_at := Time.get_ticks_msec()

var _pump := Pump.new()
var _thread := Thread.new()


## Says that a line has news. It is only a hint, and so needs no mutex.
class Bell:
	var is_rung := false


## What the two threads share. It is apart from the line, which the thread would keep alive.
class Pump:
	const BUSY_PAUSE := 1000  # µs
	const IDLE_PAUSE := 4000  # µs

	# Godot can crash if two threads are the first to run an untyped operator, so pumps take turns.
	static var turn := Mutex.new()

	var mutex := Mutex.new()
	var outbox: Array[Dictionary] = []
	var inbox := []
	var most_bytes := 0
	var problem := ""
	var is_ready := false
	var active_at := Time.get_ticks_msec()
	var wants_ping := false
	var is_wanted := true

	func run(address: String, password: String, bell: Bell) -> void:
		var socket := NavcoreSocket.new(address, password)
		var replies := []
		var owed := 0
		var goes_on := true
		while goes_on:
			turn.lock()
			for message in socket.receive():
				replies.append(NavcoreMsgpack.decode(message))
			mutex.lock()
			var due := outbox
			var most := most_bytes
			if wants_ping:
				socket.ping()
			outbox = []
			wants_ping = false
			inbox.append_array(replies)
			if replies or socket.problem:
				bell.is_rung = true
			problem = socket.problem
			is_ready = socket.is_ready()
			active_at = socket.active_at
			goes_on = is_wanted and not problem
			mutex.unlock()
			owed += due.size() - replies.size()
			replies = _send(socket, due, most)
			turn.unlock()
			if goes_on:
				OS.delay_usec(BUSY_PAUSE if owed > 0 else IDLE_PAUSE)

	## Sends the requests, and makes up a failed reply for each that cannot be sent.
	func _send(socket: NavcoreSocket, due: Array[Dictionary], most: int) -> Array:
		var refusals := []
		for fields in due:
			var bytes := NavcoreMsgpack.encode(fields)
			if bytes.is_empty():
				var text := "msgpack cannot hold one of the values: pack arrays as bytes"
				refusals.append({"id": fields.id, "status": "bad_message", "message": text})
			elif bytes.size() > most:
				var text := "the request has %d bytes, and the server takes %d" % [len(bytes), most]
				refusals.append({"id": fields.id, "status": "over_limit", "message": text})
			else:
				socket.send(bytes)
		socket.flush()
		return refusals


func _init(address: String, password: String, bell: Bell) -> void:
	_thread.start(_pump.run.bind(address, password, bell))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_pump.mutex.lock()
		_pump.is_wanted = false
		_pump.mutex.unlock()
		_thread.wait_to_finish()  # for about one pause


## The thread reads [param fields] later, so nothing may change them.
func send(fields: Dictionary, most_bytes: int) -> void:
	_pump.mutex.lock()
	_pump.outbox.append(fields)
	_pump.most_bytes = most_bytes
	_pump.mutex.unlock()
	active_at = Time.get_ticks_msec()


func ping() -> void:
	_pump.mutex.lock()
	_pump.wants_ping = true
	_pump.mutex.unlock()


## The replies that have come. One that was not msgpack is null.
func receive() -> Array:
	_pump.mutex.lock()
	var replies := _pump.inbox
	_pump.inbox = []
	problem = problem if problem else _pump.problem
	is_ready = _pump.is_ready
	active_at = maxi(active_at, _pump.active_at)
	_pump.mutex.unlock()
	return replies
