class_name NavcoreBytes
extends RefCounted
## Copies in blocks. [method PackedByteArray.slice] goes byte by byte, which a crowd makes costly.


## A slice of [param size] bytes. It may be [param bytes] itself, so do not change it.
static func part(bytes: PackedByteArray, start: int, size: int) -> PackedByteArray:
	if size == bytes.size():
		return bytes
	var stream := StreamPeerBuffer.new()
	stream.data_array = bytes
	stream.seek(start)
	return stream.get_data(size)[1]


## Runs of rows of [param width] bytes, end to end. Each run is a first row and a count.
static func gathered(bytes: PackedByteArray, runs: Array[Vector2i], width: int) -> PackedByteArray:
	if runs.size() == 1:
		return part(bytes, width * runs[0].x, width * runs[0].y)
	var joined := PackedByteArray()
	for run in runs:
		joined.append_array(part(bytes, width * run.x, width * run.y))
	return joined


## All but some rising rows, which may lie past the end.
static func without(bytes: PackedByteArray, rows: PackedInt32Array, width: int) -> PackedByteArray:
	@warning_ignore("integer_division")
	var count := bytes.size() / width
	var runs: Array[Vector2i] = []
	var first := 0
	for row in rows.slice(0, rows.bsearch(count)) + PackedInt32Array([count]):
		if row > first:
			runs.append(Vector2i(first, row - first))
		first = row + 1
	return gathered(bytes, runs, width)
