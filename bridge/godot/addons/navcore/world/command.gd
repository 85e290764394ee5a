class_name NavcoreCommand
extends RefCounted
## One owner's command in a tick.

## [param id] is the first of what it added, if it added anything.
signal applied(id: int)
signal refused(status: String, message: String)

var fields: Dictionary
## The same for commands that can be sent as one, and empty for one that must go alone.
var kind := ""
## The server's, once it has been applied.
var result := {}


## It [param merges] if each of its arrays has exactly one row.
func _init(given: Dictionary, merges: bool) -> void:
	fields = given
	if merges:
		for field: String in fields:
			kind += field + ("," if fields[field] is PackedByteArray else "=%s," % [fields[field]])
