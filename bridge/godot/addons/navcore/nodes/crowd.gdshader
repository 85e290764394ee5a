shader_type spatial;

#include "crowd.gdshaderinc"

uniform vec3 color : source_color;

void vertex() {
	navcore_place(INSTANCE_ID, VERTEX, NORMAL);
}

void fragment() {
	ALBEDO = color;
}
