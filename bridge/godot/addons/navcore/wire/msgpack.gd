@tool
class_name NavcoreMsgpack
extends RefCounted
## msgpack without extensions. A bin is a [PackedByteArray].

const _DEEPEST := 32

var _stream := StreamPeerBuffer.new()
var _is_spoilt := false


func _init() -> void:
	_stream.big_endian = true


## Gives no bytes if [param value] holds a type that msgpack lacks.
static func encode(value: Variant) -> PackedByteArray:
	var writer := NavcoreMsgpack.new()
	writer._write(value)
	return PackedByteArray() if writer._is_spoilt else writer._stream.data_array


## Gives null unless [param bytes] are exactly one value.
static func decode(bytes: PackedByteArray) -> Variant:
	var reader := NavcoreMsgpack.new()
	reader._stream.data_array = bytes
	var value: Variant = reader._read(0)
	return null if reader._is_spoilt or reader._stream.get_available_bytes() else value


func _write(value: Variant) -> void:
	match typeof(value):
		TYPE_NIL:
			_stream.put_u8(0xc0)
		TYPE_BOOL:
			_stream.put_u8(0xc3 if value else 0xc2)
		TYPE_INT:
			_write_integer(value)
		TYPE_FLOAT:
			_stream.put_u8(0xcb)
			_stream.put_double(value)
		TYPE_STRING, TYPE_STRING_NAME:
			var text := str(value).to_utf8_buffer()
			_write_size(text.size(), 0xa0, 32, 0xd9, 0xda)
			_stream.put_data(text)
		TYPE_PACKED_BYTE_ARRAY:
			_write_size(len(value), 0, 0, 0xc4, 0xc5)
			_stream.put_data(value)
		TYPE_ARRAY, TYPE_PACKED_STRING_ARRAY:
			_write_size(len(value), 0x90, 16, 0, 0xdc)
			for item: Variant in value:
				_write(item)
		TYPE_DICTIONARY:
			_write_size(len(value), 0x80, 16, 0, 0xde)
			for key: Variant in value:
				_write(key)
				_write(value[key])
		_:
			_is_spoilt = true


func _write_integer(value: int) -> void:
	if value >= -32 and value < 128:
		_stream.put_8(value)
		return
	var magnitude := value if value >= 0 else ~value
	var sign_bits := int(value < 0)
	var order := 0
	while order < 3 and magnitude >> ((8 << order) - sign_bits):
		order += 1
	_write_tagged((0xd0 if value < 0 else 0xcc) + order, value, 1 << order)


## Each kind has up to four forms: within the tag, or in 8, 16 or 32 bits after it.
func _write_size(size: int, fixed_tag: int, fixed_end: int, tag_8: int, tag_16: int) -> void:
	if size < fixed_end:
		_stream.put_u8(fixed_tag | size)
	elif tag_8 and size < 1 << 8:
		_write_tagged(tag_8, size, 1)
	elif size < 1 << 16:
		_write_tagged(tag_16, size, 2)
	else:
		_write_tagged(tag_16 + 1, size, 4)


func _write_tagged(tag: int, value: int, width: int) -> void:
	_stream.put_u8(tag)
	for place in range(width - 1, -1, -1):
		_stream.put_u8(value >> (8 * place))


func _read(depth: int) -> Variant:
	var tag := _read_unsigned(1)
	_is_spoilt = _is_spoilt or depth > _DEEPEST
	if _is_spoilt:
		return null
	if tag < 0x80:
		return tag
	if tag < 0x90:
		return _read_map(tag & 0x0f, depth)
	if tag < 0xa0:
		return _read_array(tag & 0x0f, depth)
	if tag < 0xc0:
		return _read_bytes(tag & 0x1f).get_string_from_utf8()
	if tag >= 0xe0:
		return tag - 0x100
	return _read_tagged(tag, depth)


func _read_tagged(tag: int, depth: int) -> Variant:
	match tag:
		0xc0:
			return null
		0xc2, 0xc3:
			return tag == 0xc3
		0xc4, 0xc5, 0xc6:
			return _read_bytes(_read_unsigned(1 << (tag - 0xc4)))
		0xca:
			return _stream.get_float() if _has(4) else NAN
		0xcb:
			return _stream.get_double() if _has(8) else NAN
		0xcc, 0xcd, 0xce, 0xcf:
			return _read_unsigned(1 << (tag - 0xcc))
		0xd0, 0xd1, 0xd2, 0xd3:
			var width := 1 << (tag - 0xd0)
			var spare_bits := 64 - 8 * width
			return (_read_unsigned(width) << spare_bits) >> spare_bits
		0xd9, 0xda, 0xdb:
			return _read_bytes(_read_unsigned(1 << (tag - 0xd9))).get_string_from_utf8()
		0xdc, 0xdd:
			return _read_array(_read_unsigned(2 << (tag - 0xdc)), depth)
		0xde, 0xdf:
			return _read_map(_read_unsigned(2 << (tag - 0xde)), depth)
	_is_spoilt = true
	return null


func _read_array(size: int, depth: int) -> Array:
	var items := []
	while items.size() < size and not _is_spoilt:
		items.append(_read(depth + 1))
	return items


func _read_map(size: int, depth: int) -> Dictionary:
	var map := {}
	for _entry in size:
		if _is_spoilt:
			break
		var key: Variant = _read(depth + 1)
		map[key] = _read(depth + 1)
	return map


func _read_unsigned(width: int) -> int:
	var value := 0
	if _has(width):
		for _place in width:
			value = value << 8 | _stream.get_u8()
	return value


func _read_bytes(size: int) -> PackedByteArray:
	return _stream.get_data(size)[1] if _has(size) else PackedByteArray()


func _has(size: int) -> bool:
	_is_spoilt = _is_spoilt or size > _stream.get_available_bytes()
	return not _is_spoilt
