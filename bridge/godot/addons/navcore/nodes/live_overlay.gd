class_name NavcoreLiveOverlay
extends NavcoreOverlay
## An overlay that follows the edits of a running game.

const _PAUSE := 0.5  # seconds between looks

var _connection: NavcoreConnection
var _shown := []  # the server and the revision that it shows
var _is_busy := false


func _init(connection: NavcoreConnection) -> void:
	super()
	_connection = connection
	var timer := Timer.new()
	timer.wait_time = _PAUSE
	timer.autostart = true
	timer.timeout.connect(_look)
	add_child(timer)


func _look() -> void:
	var map := _connection.map
	if _is_busy or not map.channel.is_open:
		return
	_is_busy = true
	var reply := await map.request(map.protocol.revision())
	var latest := [map.token, map.channel.hello.get("server"), reply.get("revision")]
	if reply.status == "ok" and latest != _shown:
		_shown = latest
		await show_map(map)
	_is_busy = false
