@tool
class_name NavcoreRequest
extends RefCounted
## A request, kept to be sent again if its reply is lost.

## Emitted once, and never from the call that made the request.
signal answered(reply: Dictionary)

var id: int
var is_change: bool
var fields: Dictionary


func _init(given: Dictionary, number: int, client: String) -> void:
	id = number
	var op := str(given.get("op"))
	is_change = op in NavcoreProtocol.CHANGES or op == "goodbye"  # Both need the client's name.
	fields = given.duplicate(true)  # Another thread encodes them, while the caller may change its own.
	fields["id"] = id
	if is_change:
		fields["client"] = client


## Fails the request on the client's side, with a reply in the server's form.
func refuse(status: String, message: String) -> void:
	answered.emit({"id": id, "status": status, "message": message})
