class_name NavcoreBatch
extends RefCounted
## The commands of one tick. It merges those of a kind, and sifts out those that the server refuses.

var protocol: NavcoreProtocol
## The agents whose routes are wanted.
var traced := PackedInt64Array()

var _groups: Array[Array] = []  # Each group of commands is merged into one on the wire.
var _last_of_kind: Dictionary[String, int] = {}
var _last_of_owner: Dictionary[NavcoreProxy, int] = {}
var _most: int
var _offered := 0


func _init(map_protocol: NavcoreProtocol, most_commands: int) -> void:
	protocol = map_protocol
	_most = most_commands


## Queues a command. An owner's commands keep their order, and those of different owners need not.
func add(owner: NavcoreProxy, fields: Dictionary, merges := false) -> NavcoreCommand:
	var command := NavcoreCommand.new(fields, merges)
	var place: int = _last_of_kind.get(command.kind, -1) if merges else -1
	if place < _last_of_owner.get(owner, 0):
		place = _groups.size()
		_groups.append([])
		_last_of_kind[command.kind] = place
	_groups[place].append(command)
	_last_of_owner[owner] = place
	return command


## The commands for the next request.
func offer() -> Array[Dictionary]:
	var commands: Array[Dictionary] = []
	_offered = mini(_groups.size(), _most)
	for index in _offered:
		commands.append(_merged(_groups[index]))
	return commands


## Whether the last offer left nothing out.
func is_all_offered() -> bool:
	return _offered == _groups.size()


## Hands each offered command its result, and drops it from the batch.
func accept(results: Array) -> void:
	var done := _groups.slice(0, _offered)
	_groups = _groups.slice(_offered)
	for index in done.size():
		var result: Dictionary = results[index]
		var ids: PackedByteArray = result.get("ids", PackedByteArray())
		var first: int = ids.decode_s64(0) if ids else result.get("obstacle", -1)
		for row: int in done[index].size():
			var command: NavcoreCommand = done[index][row]
			command.result = result
			command.applied.emit(first + row)


## Narrows down which command failed, or drops it if that is known. False if none can be to blame.
func reject(reply: Dictionary) -> bool:
	var blamed: Variant = reply.get("command")
	if _offered == 0:
		return false
	if blamed == null and _offered > 1:  # Such as a message that is too long
		_most = _offered >> 1
		return true
	var index: int = 0 if blamed == null else blamed
	var group: Array = _groups.pop_at(index)
	if group.size() == 1:
		var command: NavcoreCommand = group[0]
		command.refused.emit(reply.status, reply.get("message", ""))
	else:
		for row in group.size():
			_groups.insert(index + row, [group[row]])
	return true


static func _merged(group: Array) -> Dictionary:
	var fields: Dictionary = group[0].fields.duplicate()
	for field: String in fields:
		if group.size() > 1 and fields[field] is PackedByteArray:
			var column := PackedByteArray()
			for command: NavcoreCommand in group:
				column.append_array(command.fields[field])
			fields[field] = column
	return fields
