class_name NavcoreWorld
extends RefCounted
## Keeps a world on the server in step with the proxies, and opens another if it is lost.

signal opened
signal ticked(reply: Dictionary)
signal failed(status: String, message: String)

const _REOPEN_PAUSE := 1000  # ms
const _RENEWALS_A_LEASE := 4

var channel := NavcoreChannel.new()
var clock := NavcoreClock.new()
## Further fields of open_world.
var options := {}
## The world's token, and its token for watchers. Both are empty while there is no world.
var token := ""
var watch_token := ""
## While it is held, it sends nothing.
var is_held := false

var _protocol: NavcoreProtocol
var _proxies: Array[NavcoreProxy] = []
var _request: NavcoreRequest
var _batch: NavcoreBatch  # Until all its commands are settled, and its step is made
var _step := 0.0
var _frame: NavcoreFrame
var _renewal_pause: int  # ms between ticks that only renew the lease
var _due_at := 0  # When to speak next even with no step to make
var _is_closed := false


func _init(protocol: NavcoreProtocol) -> void:
	_protocol = protocol


func enrol(proxy: NavcoreProxy) -> void:
	if not proxy.is_enrolled:
		proxy.is_enrolled = true
		_proxies.append(proxy)


## Makes the next request, if one is due.
func carry_on() -> void:
	if _request or _is_closed or is_held or not channel.is_open:
		return
	var is_due := Time.get_ticks_msec() >= _due_at
	if not token:
		if is_due:
			_ask(NavcoreProtocol.open_world(options), _on_opened)
		return
	if not _batch:
		_step = clock.take_step()
		if _step > 0 or is_due:
			_collect()
	if _batch:
		_tick()


## Queues the world's end. The channel must be polled until it is idle.
func close() -> void:
	_is_closed = true
	if _request and not token:
		# A lambda holds the channel, which outlives this object.
		var survivor := channel
		_request.answered.connect(
			func(reply: Dictionary) -> void: _close_on(survivor, reply.get("world", ""))
		)
	_discard()
	for proxy in _proxies:
		proxy.is_enrolled = false
	_proxies = []


static func _close_on(line: NavcoreChannel, world: String) -> void:
	if world:
		line.request(NavcoreProtocol.close_world(world))


func _discard() -> void:
	_close_on(channel, token)
	token = ""
	watch_token = ""
	_batch = null
	_frame = null
	for proxy in _proxies:
		proxy.forget()


func _ask(fields: Dictionary, then: Callable) -> void:
	_request = channel.request(fields)
	_request.answered.connect(_on_answer.bind(then))


func _on_answer(reply: Dictionary, then: Callable) -> void:
	_request = null
	if not _is_closed:
		then.call(reply)


func _on_opened(reply: Dictionary) -> void:
	if reply.status != "ok":
		_fail(reply)
		return
	token = reply.world
	watch_token = reply.watch
	_renewal_pause = int(1000.0 * reply.lease / _RENEWALS_A_LEASE)
	opened.emit()


func _collect() -> void:
	var batch := NavcoreBatch.new(_protocol, channel.hello.limits.commands)
	var kept: Array[NavcoreProxy] = []
	var index := 0
	# The list grows if a node replaces its proxy, and the new one must go in the same tick.
	while index < _proxies.size():
		var proxy := _proxies[index]
		proxy.collect(batch)
		proxy.is_enrolled = proxy.is_wanted
		if proxy.is_wanted:
			kept.append(proxy)
		index += 1
	_proxies = kept
	_batch = batch


func _tick() -> void:
	var fields := {"commands": _batch.offer(), "single": true}
	var steps := _step > 0 and _batch.is_all_offered()
	if steps:
		fields.merge({"dt": _step, "reasons": true})
		if _frame:
			fields["roster"] = _frame.roster
		if _batch.traced:
			fields.merge({"routes": _batch.traced, "remaining": true})
	_due_at = Time.get_ticks_msec() + _renewal_pause
	_ask(NavcoreProtocol.tick(token, fields), _on_ticked.bind(steps))


func _on_ticked(reply: Dictionary, has_stepped: bool) -> void:
	var batch := _batch
	if reply.status == "no_world":
		token = ""
		_due_at = 0
		_discard()
	elif reply.status == "ok":
		if batch.is_all_offered():
			_batch = null
		batch.accept(reply.results)
		if has_stepped:
			_show(NavcoreFrame.new(reply, _frame, batch.traced, _protocol.axes))
			ticked.emit(reply)
	elif reply.status == "server_error" or not batch.reject(reply):
		_discard()  # What the world now holds is not known.
		_fail(reply)


func _show(frame: NavcoreFrame) -> void:
	_frame = frame
	clock.begin_showing(_step)
	for proxy: NavcoreProxy in _proxies.duplicate():  # A signal's handler may add nodes.
		proxy.show(frame)


func _fail(reply: Dictionary) -> void:
	_due_at = Time.get_ticks_msec() + _REOPEN_PAUSE
	failed.emit(reply.status, reply.get("message", ""))
