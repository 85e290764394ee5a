class_name NavcoreChannel
extends RefCounted
## Requests that outlive connections. It reconnects, and sends the same bytes again.

## The server has answered hello. [param is_new] if it is not the one that answered last.
signal greeted(is_new: bool)
## A connection ended, or could not be made.
signal dropped(reason: String)

const VERSION := 1
const _HELLO_ID := 0
const _SHORTEST_PAUSE := 20  # ms
const _LONGEST_PAUSE := 1000  # ms
const _IDLE_PAUSE := 250  # ms between looks at a connection that owes nothing
const _MOST_UNDER_WAY := 8

var address := ""
var password := ""
## Seconds of silence after which a connection that owes a reply is given up.
var timeout := 10.0
## The server's last reply to hello.
var hello := {}
var is_open := false

var _client := Crypto.new().generate_random_bytes(16).hex_encode()
var _last_id := _HELLO_ID
var _line: NavcoreLine
var _has_said_hello := false
var _queued: Array[NavcoreRequest] = []
var _under_way: Array[NavcoreRequest] = []
var _pause := _SHORTEST_PAUSE
var _rest_until := 0


func request(fields: Dictionary) -> NavcoreRequest:
	_last_id += 1
	_queued.append(NavcoreRequest.new(fields, _last_id, _client))
	return _queued[-1]


func is_idle() -> bool:
	return _queued.is_empty() and _under_way.is_empty()


## Connects if need be, hands out replies, and sends what is due.
func poll() -> void:
	if Time.get_ticks_msec() < _rest_until and (not _line or is_idle()):
		return
	if not _line:
		_line = NavcoreLine.new(address, password)
	var line := _line
	for message in line.receive():
		_take(NavcoreMsgpack.decode(message))
	flush()
	var silence := (Time.get_ticks_msec() - line.active_at) / 1000.0
	if _under_way and silence > timeout / 2:
		line.ping()  # A server that is busy with the request still answers this.
	if not line.problem and (_under_way or not is_open) and silence > timeout:
		line.problem = "the server does not answer"
	if line.problem:
		_drop(line.problem)
	elif is_open:
		_rest_until = Time.get_ticks_msec() + _IDLE_PAUSE


func flush() -> void:
	if not _line:
		return
	if _line.is_ready and not _has_said_hello:
		_has_said_hello = true
		_line.send(NavcoreMsgpack.encode({"op": "hello", "id": _HELLO_ID, "version": VERSION}))
	while is_open and _queued and _has_room_for(_queued[0]):
		_send(_queued.pop_front())


## Hangs up, and answers all that still wait.
func close() -> void:
	var unanswered := _under_way + _queued
	_under_way.clear()
	_queued.clear()
	_line = null
	is_open = false
	for waiting: NavcoreRequest in unanswered:
		waiting.refuse("closed", "the connection left the scene tree")


func _has_room_for(next: NavcoreRequest) -> bool:
	# The server remembers one reply for each client, so a change goes alone.
	if _under_way and (next.is_change or _under_way[0].is_change):
		return false
	return _under_way.size() < mini(_MOST_UNDER_WAY, hello.limits.requests)


func _send(next: NavcoreRequest) -> void:
	var most: int = hello.limits.message_bytes
	if next.bytes.is_empty():
		next.refuse("bad_message", "msgpack cannot hold one of the values: pack arrays as bytes")
	elif next.bytes.size() > most:
		next.refuse(
			"over_limit",
			"the request has %d bytes, and the server takes %d" % [next.bytes.size(), most]
		)
	else:
		_under_way.append(next)
		_line.send(next.bytes)


func _take(message: Variant) -> void:
	var reply: Dictionary = message if message is Dictionary else {}
	if not reply.has("status"):
		_line.problem = "that is not a navcore server"
	elif not is_open:
		_greet(reply)
	elif reply.status == "busy":
		_line.problem = "the server is busy"  # It comes out of turn, so all are sent afresh.
	elif _under_way:
		var oldest: NavcoreRequest = _under_way.pop_front()
		oldest.answered.emit(reply)


func _greet(reply: Dictionary) -> void:
	if reply.status != "ok":
		_line.problem = reply.get("message", reply.status)
		return
	var is_new: bool = reply.server != hello.get("server", "")
	hello = reply
	is_open = true
	_pause = _SHORTEST_PAUSE
	greeted.emit(is_new)


func _drop(reason: String) -> void:
	_line = null
	is_open = false
	_has_said_hello = false
	_queued.assign(_under_way + _queued)
	_under_way.clear()
	_rest_until = Time.get_ticks_msec() + _pause
	_pause = mini(2 * _pause, _LONGEST_PAUSE)
	dropped.emit(reason)
