@abstract class_name NavcoreProxy
extends RefCounted
## A node's agents or obstacle on the server. It outlives the node until the server has removed it too.

## A tick is being made up. Every earlier command has been applied or refused by now.
signal collecting
signal failed(status: String, message: String)

## The server's id of the obstacle or of the first agent, or -1 while the server has none.
var id := -1
## Whether its node is in the scene tree.
var is_wanted := false
## Whether a [NavcoreWorld] has it in its list.
var is_enrolled := false
## The server would not add it, so there is no use in asking again until something changes.
var is_refused := false


## Adds the commands that make the server agree with the node.
func collect(batch: NavcoreBatch) -> void:
	if is_wanted:
		collecting.emit()
	if not is_wanted:
		if id >= 0:
			_remove(batch)
		forget()
	elif id >= 0:
		_update(batch)
	elif not is_refused:
		var command := _add(batch)
		if command:
			command.applied.connect(_on_added)
			command.refused.connect(failed.emit)


## Notes that the server no longer has it, so that it is added again if it is still wanted.
func forget() -> void:
	id = -1
	is_refused = false


## Takes in a step's frame.
func show(_frame: NavcoreFrame) -> void:
	pass


## Gives null if there is nothing to add. If the server refuses it, that sets [member is_refused].
@abstract func _add(batch: NavcoreBatch) -> NavcoreCommand

@abstract func _update(batch: NavcoreBatch) -> void

@abstract func _remove(batch: NavcoreBatch) -> void


func _on_added(given: int) -> void:
	id = given
