class_name NavcoreLiveOverlay
extends NavcoreOverlay
## An overlay that follows the edits of a running game.

const _PAUSE := 0.5  # seconds between looks

var _map: NavcoreMap
var _shown := []  # the server and the revision that it shows
var _is_busy := false


func _init(map: NavcoreMap) -> void:
	super()
	_map = map
	var timer := Timer.new()
	timer.wait_time = _PAUSE
	timer.autostart = true
	timer.timeout.connect(_look)
	add_child(timer)


func _look() -> void:
	if _is_busy or not _map.channel.is_open:
		return
	_is_busy = true
	var reply := await _map.request(_map.protocol.revision())
	var latest := [_map.token, _map.channel.hello.get("server"), reply.get("revision")]
	if reply.status == "ok" and latest != _shown and _map.channel.is_open:
		_shown = latest
		await show_map(_map)
	_is_busy = false
