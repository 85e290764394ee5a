class_name NavcoreFarewell
extends RefCounted
## Sees a channel's last requests through after its node has gone, over the next frames.

const _IN_PLAY := 5000  # ms
const _AT_QUIT := 500  # ms

static var _unfinished: Array[NavcoreFarewell] = []

## Whatever must live to hear the last replies.
var listeners: Array[RefCounted] = []

var _channel: NavcoreChannel
var _deadline := Time.get_ticks_msec() + _IN_PLAY
var _has_said_goodbye := false


func _init(channel: NavcoreChannel, tree: SceneTree) -> void:
	_channel = channel
	_unfinished.append(self)
	tree.process_frame.connect(_on_frame)
	tree.root.tree_exiting.connect(_hurry)


func _on_frame() -> void:
	if not _carry_on():
		_unfinished.erase(self)


## Returns whether there is more to do. Without a server, the lease does the clearing up.
func _carry_on() -> bool:
	if _channel.is_open:
		_channel.poll()
	if _channel.is_idle() and not _has_said_goodbye:
		_has_said_goodbye = true
		_channel.request(NavcoreProtocol.goodbye())
	if _channel.is_open and not _channel.is_idle() and Time.get_ticks_msec() < _deadline:
		return true
	_channel.close()
	return false


## Blocks briefly to finish as the game quits, since no more frames will come.
func _hurry() -> void:
	_deadline = mini(_deadline, Time.get_ticks_msec() + _AT_QUIT)
	while _carry_on():
		OS.delay_msec(1)
	_unfinished.erase(self)
