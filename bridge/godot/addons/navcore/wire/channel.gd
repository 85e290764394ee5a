@tool
class_name NavcoreChannel
extends RefCounted
## A queue of requests to the server. If the connection breaks, it reconnects and sends them again.

## The server has answered hello and opened the copy. [param is_new] if that is not the last one.
signal greeted(is_new: bool)
## The server is there, and not yet ready. Its answer to hello comes once it is.
signal found_starting
## A connection ended, or could not be made.
signal dropped(reason: String)

const _HELLO_ID := 0
const _SHORTEST_PAUSE := 20  # ms
const _LONGEST_PAUSE := 1000  # ms
const _HELLO_BYTES := 1024
const _MOST_UNDER_WAY := 8

## While it is empty, requests wait.
var address := ""
var password := ""
## The copy of the map that it keeps while it is connected, and then for [member lease] seconds.
var copy := ""
var lease := 60.0
## Seconds of silence after which a connection that owes a reply is given up.
var timeout := 10.0
## The server's last reply to hello.
var hello := {}
## The digests of the meshes that this server has been sent.
var meshes: Dictionary[String, bool] = {}
var is_open := false
var is_starting := false
## The bell that rings when an open channel should be polled. Set it before the first poll.
var bell := NavcoreLine.Bell.new()

var _client := Crypto.new().generate_random_bytes(16).hex_encode()
var _last_id := _HELLO_ID
var _line: NavcoreLine
var _has_said_hello := false
var _next_hello := {}  # The reply to hello, until the copy is open too
var _copy_watch := ""  # It tells the copy from a later one with the same token.
var _queued: Array[NavcoreRequest] = []
var _under_way: Array[NavcoreRequest] = []
var _pause := _SHORTEST_PAUSE
var _rest_until := 0


func request(fields: Dictionary) -> NavcoreRequest:
	_last_id += 1
	var made := NavcoreRequest.new(fields, _last_id, _client)
	_queued.append(made)
	_flush()
	return made


func is_idle() -> bool:
	return _queued.is_empty() and _under_way.is_empty()


## Connects if need be, hands out replies, and sends what is due.
func poll() -> void:
	if not _line and (not address or Time.get_ticks_msec() < _rest_until):
		return
	if not _line:
		_line = NavcoreLine.new(address, password, bell)
	var line := _line
	for message: Variant in line.receive():
		if not _take(message):
			break
	_flush()
	var silence := (Time.get_ticks_msec() - line.active_at) / 1000.0
	if (_under_way or is_starting) and silence > timeout / 2:
		line.ping()  # A server that is busy with the request still answers this.
	if not line.problem and (_under_way or not is_open) and silence > timeout:
		line.problem = "the server does not answer"
	if line.problem:
		_drop(line.problem)


## Hangs up, and fails every waiting request with the status "closed".
func close(reason := "the connection left the scene tree") -> void:
	var unanswered := _under_way + _queued
	_under_way.clear()
	_queued.clear()
	_line = null
	is_open = false
	is_starting = false
	for waiting: NavcoreRequest in unanswered:
		waiting.refuse("closed", reason)


func _has_room_for(next: NavcoreRequest) -> bool:
	# The server remembers one reply for each client, so a change goes alone.
	if _under_way and (next.is_change or _under_way[0].is_change):
		return false
	return _under_way.size() < mini(_MOST_UNDER_WAY, hello.limits.requests)


func _flush() -> void:
	if _line and _line.is_ready and not _has_said_hello:
		_has_said_hello = true
		_say_hello(false)
	while is_open and _queued and _has_room_for(_queued[0]):
		_under_way.append(_queued.pop_front())
		_line.send(_under_way[-1].fields, hello.limits.message_bytes)


func _say_hello(waits: bool) -> void:
	var fields := NavcoreProtocol.hello(NavcoreProtocol.VERSION)
	_line.send(fields.merged({"id": _HELLO_ID, "wait": waits}), _HELLO_BYTES)


## Hands a reply to its request. Returns whether the connection can go on.
func _take(message: Variant) -> bool:
	var reply: Dictionary = message if message is Dictionary else {}
	if not reply.has("status"):
		return _give_up("that is not a navcore server")
	if not is_open:
		return _greet(reply)
	for place in _under_way.size() if reply.status != "busy" else 0:
		if reply.get("id") in [_under_way[place].id, null]:  # Nil if it could not be read
			var asked: NavcoreRequest = _under_way.pop_at(place)
			asked.answered.emit(reply)
			return true
	return _give_up("the server is busy")  # So all are sent afresh.


func _greet(reply: Dictionary) -> bool:
	is_starting = reply.status == "starting"
	if is_starting:
		_say_hello(true)
		found_starting.emit()
		return true
	if reply.status != "ok":
		return _give_up(reply.get("message", reply.status))
	if not _next_hello:
		_next_hello = reply
		var options := {"id": _HELLO_ID, "lease": minf(lease, reply.limits.lease_seconds)}
		_line.send(NavcoreProtocol.open_copy(copy, options), _HELLO_BYTES)
		return true
	var is_new: bool = reply.watch != _copy_watch
	if is_new and hello:
		meshes.clear()
	_copy_watch = reply.watch
	hello = _next_hello
	is_open = true
	_pause = _SHORTEST_PAUSE
	greeted.emit(is_new)
	return true


func _give_up(reason: String) -> bool:
	_line.problem = reason
	return false


func _drop(reason: String) -> void:
	_line = null
	is_open = false
	is_starting = false
	_has_said_hello = false
	_next_hello = {}
	_queued.assign(_under_way + _queued)
	_under_way.clear()
	_rest_until = Time.get_ticks_msec() + _pause
	_pause = mini(2 * _pause, _LONGEST_PAUSE)
	dropped.emit(reason)
