// Places the members of a NavcoreCrowd.
// In vertex(), call navcore_place(INSTANCE_ID, VERTEX, NORMAL).

// Flat arrays of floats in the wire's axes.
uniform highp sampler2D navcore_positions : filter_nearest;
uniform highp sampler2D navcore_velocities : filter_nearest;
uniform highp sampler2D navcore_earlier_positions : filter_nearest;
uniform highp sampler2D navcore_earlier_velocities : filter_nearest;
uniform highp sampler2D navcore_headings : filter_nearest;
uniform highp sampler2D navcore_members : filter_nearest;
uniform vec3 navcore_origin;
uniform float navcore_lag;

float navcore_float(highp sampler2D floats, int index) {
	int width = textureSize(floats, 0).x;
	return texelFetch(floats, ivec2(index % width, index / width), 0).r;
}

vec3 navcore_row(highp sampler2D floats, int row) {
	float east = navcore_float(floats, 3 * row);
	float north = navcore_float(floats, 3 * row + 1);
	float up = navcore_float(floats, 3 * row + 2);
	return vec3(east, up, -north);
}

// A member's number. Unlike its INSTANCE_ID, which the other functions take, it stays as others leave.
int navcore_member(int row) {
	return int(navcore_float(navcore_members, row));
}

vec3 navcore_position(int row) {
	vec3 earlier = navcore_row(navcore_earlier_positions, row);
	return navcore_origin + mix(navcore_row(navcore_positions, row), earlier, navcore_lag);
}

vec3 navcore_velocity(int row) {
	vec3 earlier = navcore_row(navcore_earlier_velocities, row);
	return mix(navcore_row(navcore_velocities, row), earlier, min(navcore_lag, 1.0));
}

void navcore_place(int row, inout vec3 vertex, inout vec3 normal) {
	// The kept heading counts only as the velocity dies away.
	vec2 way = navcore_velocity(row).xz + 0.01 * navcore_row(navcore_headings, row).xz;
	vec2 back = length(way) > 1e-6 ? -normalize(way) : vec2(0.0, 1.0);
	mat3 turn = mat3(vec3(back.y, 0.0, -back.x), vec3(0.0, 1.0, 0.0), vec3(back.x, 0.0, back.y));
	vertex = navcore_position(row) + turn * vertex;
	normal = turn * normal;
}
