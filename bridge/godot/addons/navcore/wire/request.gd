class_name NavcoreRequest
extends RefCounted
## A request, kept to be sent again if its reply is lost.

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
var fields: Dictionary


func _init(given: Dictionary, number: int, client: String) -> void:
	id = number
	is_change = str(given.get("op")) in _CHANGES
	fields = given.duplicate(true)  # Another thread encodes them, while the caller may change its own.
	fields["id"] = id
	if is_change:
		fields["client"] = client


## Answers in the server's place.
func refuse(status: String, message: String) -> void:
	answered.emit({"id": id, "status": status, "message": message})
