@tool
class_name NavcoreSocket
extends RefCounted
## One attempt at a connection. No call waits, whether for a name, the peer or room to write.

const _PIECE := 1 << 18  # bytes
const _PIECES_A_CALL := 16

## Why the connection has ended, or empty while it lasts.
var problem := ""
## When bytes last moved either way, by [method Time.get_ticks_msec].
var active_at := Time.get_ticks_msec()

var _zmtp: NavcoreZmtp
var _tcp := StreamPeerTCP.new()
var _port: int
var _lookup := IP.RESOLVER_INVALID_ID
var _is_connected := false
var _unsent := PackedByteArray()
var _sent := 0
var _has_pinged := false


func _init(address: String, password: String) -> void:
	_zmtp = NavcoreZmtp.new(password)
	var parts := address.trim_prefix("tcp://").rsplit(":", true, 1)
	_port = parts[1].to_int() if parts.size() == 2 and parts[1].is_valid_int() else 0
	if _port < 1 or _port > 65535 or not parts[0]:
		problem = "an address has the form tcp://HOST:PORT"
		return
	var host := parts[0].trim_prefix("[").trim_suffix("]")
	if host.is_valid_ip_address():
		_connect_to(host)
	else:
		_lookup = IP.resolve_hostname_queue_item(host, IP.TYPE_IPV4)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _lookup != IP.RESOLVER_INVALID_ID:
		IP.erase_resolve_item(_lookup)


func is_ready() -> bool:
	return _zmtp.is_ready and not problem


func send(message: PackedByteArray) -> void:
	_zmtp.send(message)


## Sends a ZMTP ping, unless the last one is still unanswered.
func ping() -> void:
	if not _has_pinged:
		_has_pinged = true
		_zmtp.ping()


## The messages that have come.
func receive() -> Array[PackedByteArray]:
	var messages: Array[PackedByteArray] = []
	for _piece in _PIECES_A_CALL:
		var available := _tcp.get_available_bytes() if not problem and _poll() else 0
		if available <= 0:
			break
		var bytes: PackedByteArray = _tcp.get_partial_data(mini(available, _PIECE))[1]
		messages.append_array(_zmtp.receive(bytes))
		problem = _zmtp.problem
		_has_pinged = false
		active_at = Time.get_ticks_msec()
	return messages


## Writes as much as the system will take.
func flush() -> void:
	if problem or not _is_connected:
		return
	for _piece in _PIECES_A_CALL:
		if _sent == _unsent.size():
			_unsent = _zmtp.take_outgoing()
			_sent = 0
		var piece := _unsent.slice(_sent, _sent + _PIECE)
		var written: int = _tcp.put_partial_data(piece)[1] if piece else 0
		if written <= 0:
			break
		_sent += written
		active_at = Time.get_ticks_msec()


func _poll() -> bool:
	if _lookup != IP.RESOLVER_INVALID_ID:
		_poll_lookup()
		return false
	_tcp.poll()
	match _tcp.get_status():
		StreamPeerTCP.STATUS_CONNECTING:
			return false
		StreamPeerTCP.STATUS_CONNECTED:
			if not _is_connected:
				_tcp.set_no_delay(true)
			_is_connected = true
			return true
	if _zmtp.is_ready:
		problem = "the connection was lost"
	elif _is_connected:
		problem = "the server hung up at once: check the password"
	else:
		problem = "no server is there"
	return false


func _poll_lookup() -> void:
	if IP.get_resolve_item_status(_lookup) == IP.RESOLVER_STATUS_WAITING:
		return
	var found := IP.get_resolve_item_address(_lookup)
	IP.erase_resolve_item(_lookup)
	_lookup = IP.RESOLVER_INVALID_ID
	if found:
		_connect_to(found)
	else:
		problem = "the host's name is unknown"


func _connect_to(ip: String) -> void:
	if _tcp.connect_to_host(ip, _port) != OK:
		problem = "no server is there"
