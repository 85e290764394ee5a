extends Node
## Stands between the addon and the server, to lose what a network can.

## Until the client connects again.
var loses_replies := false
var lost_bytes := 0

var _listener := TCPServer.new()
var _server_port: int
var _pairs: Array[Array] = []


func _init(server_address: String) -> void:
	_server_port = server_address.get_slice(":", 2).to_int()
	_listener.listen(0, "127.0.0.1")


func address() -> String:
	return "tcp://127.0.0.1:%d" % _listener.get_local_port()


func cut() -> void:
	_pairs.clear()


func is_unused() -> bool:
	return _pairs.is_empty()


func _process(_delta: float) -> void:
	while _listener.is_connection_available():
		loses_replies = false
		var server := StreamPeerTCP.new()
		server.connect_to_host("127.0.0.1", _server_port)
		_pairs.append([_listener.take_connection(), server])
	_pairs = _pairs.filter(_carry)


## Returns whether both ends are still there.
func _carry(pair: Array) -> bool:
	for end: StreamPeerTCP in pair:
		end.poll()
		if end.get_status() != StreamPeerTCP.STATUS_CONNECTED:
			return end.get_status() == StreamPeerTCP.STATUS_CONNECTING
		end.set_no_delay(true)
	var client: StreamPeerTCP = pair[0]
	var server: StreamPeerTCP = pair[1]
	server.put_data(client.get_data(client.get_available_bytes())[1])
	var reply: PackedByteArray = server.get_data(server.get_available_bytes())[1]
	if loses_replies:
		lost_bytes += reply.size()
	else:
		client.put_data(reply)
	return true
