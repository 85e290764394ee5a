class_name NavcoreLine
extends RefCounted
## A [NavcoreSocket] on a thread of its own, which spares the frame its system calls and copies.

## Why it has ended, or nothing.
var problem := ""
## Whether the handshake is done. This and [member active_at] are as of the last [method receive].
var is_ready := false
var active_at := Time.get_ticks_msec()

var _pump: Pump
var _thread := Thread.new()


## What the two threads share. It is apart from the line, which the thread would keep alive.
class Pump:
	const BUSY_PAUSE := 500  # µs
	const IDLE_PAUSE := 4000  # µs

	var mutex := Mutex.new()
	var outbox: Array[PackedByteArray] = []
	var inbox: Array[PackedByteArray] = []
	var problem := ""
	var is_ready := false
	var active_at := Time.get_ticks_msec()
	var wants_ping := false
	var is_wanted := true

	func run(address: String, password: String) -> void:
		var socket := NavcoreSocket.new(address, password)
		var owed := 0
		var goes_on := true
		while goes_on:
			var received := socket.receive()
			mutex.lock()
			var due := outbox
			var pings := wants_ping
			outbox = []
			wants_ping = false
			inbox.append_array(received)
			problem = socket.problem
			is_ready = socket.is_ready()
			active_at = socket.active_at
			goes_on = is_wanted and not problem
			mutex.unlock()
			for message in due:
				socket.send(message)
			if pings:
				socket.ping()
			socket.flush()
			owed += due.size() - received.size()
			if goes_on:
				OS.delay_usec(BUSY_PAUSE if owed > 0 else IDLE_PAUSE)


func _init(address: String, password: String) -> void:
	_pump = Pump.new()
	_thread.start(_pump.run.bind(address, password))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_pump.mutex.lock()
		_pump.is_wanted = false
		_pump.mutex.unlock()
		_thread.wait_to_finish()  # for at most one pause


func send(message: PackedByteArray) -> void:
	_pump.mutex.lock()
	_pump.outbox.append(message)
	_pump.mutex.unlock()
	active_at = Time.get_ticks_msec()


func ping() -> void:
	_pump.mutex.lock()
	_pump.wants_ping = true
	_pump.mutex.unlock()


## The messages that have come.
func receive() -> Array[PackedByteArray]:
	_pump.mutex.lock()
	var messages := _pump.inbox
	_pump.inbox = []
	problem = problem if problem else _pump.problem
	is_ready = _pump.is_ready
	active_at = maxi(active_at, _pump.active_at)
	_pump.mutex.unlock()
	return messages
