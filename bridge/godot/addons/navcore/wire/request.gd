class_name NavcoreRequest
extends RefCounted
## A request, with the bytes to send again if its reply is lost.

## Emitted once, and never from the call that made the request.
signal answered(reply: Dictionary)

const _CHANGES: PackedStringArray = [
	"block",
	"unblock",
	"scale_cost",
	"add_link",
	"remove_link",
	"open_world",
	"tick",
	"save_world",
	"close_world",
	"goodbye",
]

var id: int
var is_change: bool
var bytes: PackedByteArray


func _init(fields: Dictionary, number: int, client: String) -> void:
	id = number
	is_change = str(fields.get("op")) in _CHANGES
	var envelope := {"id": id, "client": client} if is_change else {"id": id}
	bytes = NavcoreMsgpack.encode(fields.merged(envelope, true))


## Answers in the server's place.
func refuse(status: String, message: String) -> void:
	answered.emit({"id": id, "status": status, "message": message})
