class_name NavcoreBuilder
extends RefCounted
## Keeps a map's structures in step with the [NavcoreStructure] nodes, one request at a time.
##
## Nodes are known by their instance ids, since one may be freed before its structure is removed.

## Whether [method carry_on] has anything to begin.
var has_work := false

var _due: Dictionary[int, bool] = {}  # in the order of their changes
var _awaited: Dictionary[int, bool] = {}  # those that the server has yet to answer for at all
var _placings: Dictionary[int, Placing] = {}
var _is_busy := false
var _is_closed := false


## What the server was last asked to place for a node.
class Placing:
	var digest: String
	var at: Vector3
	var yaw: float
	var id := -1  # while it is refused, or has no triangles
	var server := ""

	func _init(node: NavcoreStructure) -> void:
		digest = node.mesh().digest
		at = node.global_position
		yaw = node.yaw()

	func equals(other: Placing) -> bool:
		return other and [digest, at, yaw] == [other.digest, other.at, other.yaw]


## Notes that a node has come, changed or gone.
func note(key: int) -> void:
	_due[key] = true
	has_work = true
	if key not in _placings:
		_awaited[key] = true


## The server's id of a node's structure, or -1.
func id_of(key: int) -> int:
	return _placings[key].id if key in _placings else -1


## Whether the world must wait, or an agent would be put on the ground under a floor that is to come.
func holds_world(map: NavcoreMap) -> bool:
	return not _awaited.is_empty() or not (map.channel.is_open or _placings.is_empty())


## Notes that the map has lost all its structures.
func start_over() -> void:
	var keys := _placings.keys()
	_placings.clear()
	for key: int in keys:
		note(key)


func carry_on(map: NavcoreMap) -> void:
	if _is_busy or not map.channel.is_open:
		return
	_is_busy = true
	has_work = false
	var own := map.with_token(map.token)  # It keeps its channel if the connection leaves the tree.
	for key: int in _due.keys():
		if not _is_closed:
			_due.erase(key)
			await _settle(own, key)
			_awaited.erase(key)
	_is_busy = false
	has_work = not _due.is_empty()


## Queues the removal of its structures if the copy [param is_shared], and so outlives it.
func close(map: NavcoreMap, is_shared: bool) -> void:
	_is_closed = true
	for placing: Placing in _placings.values() if is_shared else []:
		_remove(map, placing)
	_placings.clear()


## A moved structure is added before the old one goes, so that nobody slips through meanwhile.
func _settle(map: NavcoreMap, key: int) -> void:
	var node := instance_from_id(key) as NavcoreStructure
	var placing := Placing.new(node) if node and node.belongs_to(self) else null
	if placing and placing.equals(_placings.get(key)):
		return
	var reply := {}
	if placing and not node.mesh().is_empty():
		reply = await node.mesh().place_on(map, placing.at, placing.yaw)
		placing.id = reply.get("structure", -1)
		placing.server = map.channel.hello.server
	_remove(map, placing if _is_closed else _placings.get(key))
	_placings.erase(key)
	if placing and not _is_closed:
		_placings[key] = placing
		if reply and is_instance_valid(node):
			node.take_reply(reply)


## It names its server, since after a restart the id may be another structure's.
func _remove(map: NavcoreMap, placing: Placing) -> void:
	if placing and placing.id >= 0:
		map.send(map.protocol.remove_structure(placing.id).merged({"server": placing.server}))
