extends "example.gd"
## The example in its exported pack, with the server that came with it.


func the_hero_walks() -> void:
	expect(FileAccess.file_exists("res://project.binary"), "this is an export")
	await clicking_and_first_person()
	var process := connection.server.process_id()
	expect(DirAccess.open("/proc").read_link("%d/exe" % process).ends_with("navcore-server"), "it is packaged")
