@tool
extends NavcoreOverlay
## Draws a scene's map in the editor, from a server that runs only until it has answered.

signal finished(problem: String)

var _map := NavcoreMap.new()
var _server: NavcoreServer
var _root: Node
var _problem := ""


func _init(connection: NavcoreConnection, root: Node) -> void:
	super()
	_root = root
	_map.token = NavcoreMap.new_token()
	_map.channel.copy = _map.token
	_map.axes.origin = connection.origin
	_map.failed.connect(_on_failed)
	_server = NavcoreServer.new(connection.map_file)


func _ready() -> void:
	var nodes := _root.find_children("*")
	for node in nodes:
		if node is NavcoreStructure:
			var pose := Transform3D(node.global_basis)
			var mesh := NavcoreMesh.new(NavcoreFaces.drawn_below(node, pose))
			_map.add_structure(mesh, node.global_position)
	var found: Array[PackedVector3Array] = []
	for node in nodes:
		if node is NavcoreAgent and node.goal_node:
			_add_route(node, found)
	await show_map(_map)  # The server answers in order, so this comes last.
	routes.draw(found)
	_map.channel.close()
	_server = null
	finished.emit(_problem)


func _process(_delta: float) -> void:
	if not _server:
		return
	_server.poll()
	_map.channel.address = _server.address
	_map.channel.password = _server.password
	if _server.failure:
		_map.channel.close(_server.failure[1])
	else:
		_map.channel.poll()


func _add_route(agent: NavcoreAgent, found: Array[PackedVector3Array]) -> void:
	var options := {"partial": true}
	for field: String in ["profile", "radius", "snap"]:
		if agent.get(field):
			options[field] = agent.get(field)
	var ends: PackedVector3Array = [agent.global_position, agent.goal_node.global_position]
	var label := agent.name
	var route := await _map.route(ends[0], ends[1], options)
	found.append(route.points)
	if route.status == NavcoreRoute.Status.FAILED:  # The failed signal has just given the reason.
		_problem = "%s: %s" % [label, _problem]


func _on_failed(_status: String, message: String) -> void:
	_problem = message
