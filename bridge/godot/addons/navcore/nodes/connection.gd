class_name NavcoreConnection
extends Node
## The link to a navcore server, and the world in which the other navcore nodes live.
##
## Given a [member map_file], it starts the server itself. It connects in its first frame,
## reconnects by itself, and rebuilds a lost world from its nodes.

## The server has answered. If [param is_new_server], the map has none of your earlier edits:
## this is the first time, or the server has restarted, or the lease ran out during an outage.
## With no handler, a restart is a warning. The server of a [member map_file] loses no edits.
signal connected(is_new_server: bool)
## The server is there, and still starting. [signal connected] follows once it is ready.
signal server_starting
## The server of the [member map_file] cannot run, and will not be tried again. The status is
## "bad_map", "unsupported_cpu", "cannot_start" or "crashed". With no handler, it is an error.
signal server_failed(status: String, message: String)
## The server was lost or cannot be reached. It keeps trying.
signal disconnected(reason: String)
## A world was opened: the first, or one in place of a world that was lost.
signal world_opened
## A step has come, and the nodes have it.
signal ticked(reply: Dictionary)
## The world, or a call of [member map], failed. With no handler, it is a warning.
signal failed(status: String, message: String)

const GROUP := &"navcore_connections"
const _LOOK_PAUSE := 150  # ms between looks at the timeout and the lease, while nothing comes

## The baked map, for which it starts a server of its own. Set it before it enters the tree.
@export_file_path("*.nav") var map_file := ""
## Flags of [code]navcore bake[/code], for the editor's Bake button.
@export var bake_flags := "--profile game --learn none"
## Draws the walkable ground, the links and every [NavcoreAgent]'s route, as Debug > Visible
## Navigation also does. Set it before it enters the tree.
@export var show_navigation := false
## With no [member map_file], where your own [code]navcore serve[/code] listens.
@export var address := "tcp://127.0.0.1:5555"
## For a server that has one. It crosses the network unencrypted.
@export var password := ""
## Which of the server's maps to use. Empty means its first.
@export var map_name := "":
	set(value):
		map_name = value
		map.name = value
## The name of a copy of the map to share with other clients. Empty means one of its own.
## Set it before it connects.
@export var share := "":
	set(value):
		share = value
		_choose_copy()
## Where the map's origin lies in the scene: a level's own, or terrain's south-west cell at
## elevation 0. Set it before it connects.
@export var origin := Vector3.ZERO:
	set(value):
		origin = value
		map.axes.origin = value
## Steps a second. Nodes move smoothly between them.
@export_range(1, 120, 1, "suffix:Hz") var tick_rate := 10.0:
	set(value):
		tick_rate = value
		world.clock.interval = 1.0 / value
## How long the server keeps the world and the edits without word from the game.
@export_range(1, 600, 1, "or_greater", "suffix:s") var lease := 60.0
## How long to wait for a silent server before connecting again.
@export_range(0.1, 60, 0.1, "or_greater", "suffix:s") var timeout := 10.0
## Further fields of the protocol's open_world, such as seed, avoidance or arrival_distance.
@export var world_options: Dictionary[String, Variant] = {}

## Queries and edits, and any other request.
var map := NavcoreMap.new()
var world := NavcoreWorld.new(map.protocol)
var builder := NavcoreBuilder.new()
## The server of the [member map_file], or null.
var server: NavcoreServer
## What [member show_navigation] draws on, or null.
var overlay: NavcoreOverlay

var _last_reason := ""
var _has_connected := false
var _bell := NavcoreLine.Bell.new()
var _next_look := 0


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS  # The lease must be renewed while the game is paused.
	process_priority = -100  # Other nodes then see a step in the frame in which it comes.
	add_to_group(GROUP)
	map.failed.connect(_on_failed)
	_choose_copy()


# Every class of a script hears a notification, so a game's subclass need not call super().
func _notification(what: int) -> void:
	if what == NOTIFICATION_INTERNAL_PROCESS:
		# Each line of script costs much in a frame that has left the caches cold, so most do little.
		var current := world  # A signal's handler may take this node out of the tree.
		var seconds := 0.0 if get_tree().paused else get_process_delta_time()
		var is_stirred := _bell.is_rung or Time.get_ticks_msec() >= _next_look
		if is_stirred:
			_listen()
		if builder.has_work:
			builder.carry_on(map)
		current.is_held = builder.holds_world(map)
		if current.clock.advance(seconds) or is_stirred:
			current.carry_on()
	elif what == NOTIFICATION_ENTER_TREE:
		_open_up()
	elif what == NOTIFICATION_EXIT_TREE:
		_close_down()


## Whether it has a server and a world.
func is_live() -> bool:
	return world.channel.is_open and world.token != ""


## Whether it is waiting for a server that is starting.
func is_server_starting() -> bool:
	return map.channel.is_starting or (server and not (server.address or server.failure))


func _open_up() -> void:
	set_process_internal(true)
	_next_look = 0
	_has_connected = false
	map.channel.greeted.connect(_on_greeted)
	map.channel.found_starting.connect(_on_found_starting)
	map.channel.dropped.connect(_on_dropped)
	map.emptied.connect(builder.start_over)
	world.opened.connect(world_opened.emit)
	world.ticked.connect(ticked.emit)
	world.failed.connect(_on_failed)
	if map_file:
		server = NavcoreServer.of(map_file)
		server.starting.connect(_on_found_starting)
		server.failed.connect(_on_server_failed)
	if not overlay and (show_navigation or get_tree().debug_navigation_hint):
		overlay = NavcoreLiveOverlay.new(map)
		add_child(overlay, false, INTERNAL_MODE_BACK)
	get_tree().call_group(NavcoreNode.GROUP, &"_join")


func _close_down() -> void:
	map.channel.greeted.disconnect(_on_greeted)
	map.channel.found_starting.disconnect(_on_found_starting)
	map.channel.dropped.disconnect(_on_dropped)
	map.emptied.disconnect(builder.start_over)
	world.close()
	builder.close(map, share != "")
	if not share:
		map.channel.request(NavcoreProtocol.close_copy(map.token))
	NavcoreFarewell.new(world.channel, get_tree())
	# That keeps the server for a few frames, in which the next scene may take it over.
	NavcoreFarewell.new(map.channel, get_tree()).listeners = [builder, server]
	if server:
		server.starting.disconnect(_on_found_starting)
		server.failed.disconnect(_on_server_failed)
	server = null
	builder = NavcoreBuilder.new()
	world = NavcoreWorld.new(map.protocol)
	map.channel = NavcoreChannel.new()
	_choose_copy()


func _choose_copy() -> void:
	map.token = share if share else NavcoreMap.new_token()


func _listen() -> void:
	var queries := map.channel
	var ticks := world.channel
	_bell.is_rung = false
	_next_look = 0
	if server:
		server.poll()
	if server and server.failure:
		queries.close(server.failure[1])
	if server or not (queries.is_open and is_live()):
		_pass_on_settings()
	queries.poll()
	ticks.poll()
	if queries.is_open and is_live():
		_next_look = Time.get_ticks_msec() + _LOOK_PAUSE


func _pass_on_settings() -> void:
	for channel: NavcoreChannel in [map.channel, world.channel]:
		channel.address = server.address if server else address
		channel.password = server.password if server else password
		channel.copy = map.token
		channel.lease = lease
		channel.timeout = timeout
		channel.bell = _bell
	world.clock.interval = 1.0 / tick_rate
	world.options = {"lease": lease, "copy": map.token}.merged({"map": map_name} if map_name else {})
	world.options.merge(world_options)


func _on_greeted(is_new: bool) -> void:
	_last_reason = ""
	if is_new and _has_connected and not connected.has_connections():
		push_warning("navcore: %s: the map's edits are gone, as after a restart" % address)
	_has_connected = true
	if is_new:
		map.emptied.emit()
	connected.emit(is_new)


func _on_found_starting() -> void:
	_last_reason = ""
	server_starting.emit()


func _on_dropped(reason: String) -> void:
	if reason == _last_reason:
		return
	_last_reason = reason
	if not disconnected.has_connections():
		push_warning("navcore: %s: %s" % [map_file if server else address, reason])
	disconnected.emit(reason)


func _on_server_failed(status: String, message: String) -> void:
	if not server_failed.has_connections():
		push_error("navcore: " + message)
	server_failed.emit(status, message)


func _on_failed(status: String, message: String) -> void:
	if not failed.has_connections() and not (server and server.failure):
		push_warning("navcore: " + message)
	failed.emit(status, message)
