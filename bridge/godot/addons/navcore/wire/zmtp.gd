@tool
class_name NavcoreZmtp
extends RefCounted
## The DEALER's side of one ZMTP 3.1 conversation: bytes in and bytes out, with no socket.

const _MORE := 1
const _LONG := 2
const _COMMAND := 4
const _GREETING_SIZE := 64
const _MECHANISM_AT := 12

## Whether the handshake is done.
var is_ready := false
## Why the conversation cannot go on, or nothing.
var problem := ""

var _password: String
var _is_greeted := false
var _incoming := PackedByteArray()
var _outgoing := PackedByteArray()


## Without a [param password] the mechanism is NULL, and with one PLAIN.
func _init(password := "") -> void:
	_password = password
	_outgoing = PackedByteArray([0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0x7f, 3, 1])
	_outgoing.append_array(_mechanism().to_ascii_buffer())
	while _outgoing.size() < _GREETING_SIZE:
		_outgoing.append(0)
	if password.to_utf8_buffer().size() > 255:
		problem = "a password has at most 255 bytes"


func send(message: PackedByteArray) -> void:
	_send_frame(0, message)


func ping() -> void:
	_send_command("PING", PackedByteArray([0, 0]))


## The bytes that have become due to the server since the last call.
func take_outgoing() -> PackedByteArray:
	var bytes := _outgoing
	_outgoing = PackedByteArray()
	return bytes


## Takes any piece of the stream, and gives the messages that it completes.
func receive(bytes: PackedByteArray) -> Array[PackedByteArray]:
	var messages: Array[PackedByteArray] = []
	if _incoming:
		_incoming.append_array(bytes)
	else:
		_incoming = bytes.duplicate()  # It shares the memory, where appending would copy it.
	if not _is_greeted:
		_read_greeting()
	while _is_greeted and not problem and _incoming.size() >= 2:
		var flags := _incoming[0]
		var start := 9 if flags & _LONG else 2
		if _incoming.size() < start:
			break
		var size := 0
		for place in range(1, start):
			size = size << 8 | _incoming[place]
		if size < 0 or size > _incoming.size() - start:
			break
		var body := NavcoreBytes.part(_incoming, start, size)
		_incoming = _incoming.slice(start + size)
		if flags & _COMMAND:
			_obey(body)
		elif not flags & _MORE:
			messages.append(body)
	return messages


func _mechanism() -> String:
	return "PLAIN" if _password else "NULL"


func _read_greeting() -> void:
	if _incoming and _incoming[0] != 0xff:
		problem = "that is not a navcore server"
	if problem or _incoming.size() < _GREETING_SIZE:
		return
	var wanted := _incoming.slice(_MECHANISM_AT, _MECHANISM_AT + 20).get_string_from_ascii()
	_incoming = _incoming.slice(_GREETING_SIZE)
	_is_greeted = true
	if wanted != _mechanism():
		var needs := {"NULL": "no password", "PLAIN": "a password"}
		problem = "the server wants %s" % needs.get(wanted, wanted + ", which this client lacks")
	elif _password:
		_send_command("HELLO", _counted("navcore") + _counted(_password))
	else:
		_send_command("READY", _properties())


func _obey(command: PackedByteArray) -> void:
	var data_at := 1 + command[0] if command else 1
	match command.slice(1, data_at).get_string_from_ascii():
		"WELCOME":
			_send_command("INITIATE", _properties())
		"READY":
			is_ready = true
		"PING":
			_send_command("PONG", command.slice(data_at + 2))
		_ when not is_ready:  # ERROR, which some releases of libzmq send garbled
			problem = "the server refused the password"


func _send_command(command: String, data: PackedByteArray) -> void:
	_send_frame(_COMMAND, _counted(command) + data)


func _send_frame(flags: int, body: PackedByteArray) -> void:
	var is_long := body.size() > 255
	_outgoing.append(flags | _LONG if is_long else flags)
	for place in range(7 if is_long else 0, -1, -1):
		_outgoing.append(body.size() >> (8 * place) & 0xff)
	_outgoing.append_array(body)


static func _properties() -> PackedByteArray:
	return _counted("Socket-Type") + PackedByteArray([0, 0, 0]) + _counted("DEALER")


static func _counted(text: String) -> PackedByteArray:
	var bytes := text.to_utf8_buffer()
	return PackedByteArray([bytes.size() & 0xff]) + bytes
