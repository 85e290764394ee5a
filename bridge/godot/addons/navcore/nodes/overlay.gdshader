// The walkable ground. Its triangles are outlined, or a platform would melt into the floor below.
shader_type spatial;
render_mode unshaded, cull_disabled, fog_disabled;

uniform vec4 fill : source_color = vec4(0.0, 0.18, 0.55, 0.7);
uniform vec4 outline : source_color = vec4(0.0, 0.08, 0.3, 0.85);

varying vec3 weights;  // of the triangle's corners. The mesh has no indices.

void vertex() {
	weights = vec3(equal(ivec3(VERTEX_ID % 3), ivec3(0, 1, 2)));
}

void fragment() {
	vec3 per_pixel = max(fwidth(weights), 1e-6);
	vec3 pixels = weights / per_pixel;
	float is_edge = 1.0 - smoothstep(0.3, 1.2, min(pixels.x, min(pixels.y, pixels.z)));
	// Far triangles would be all outline.
	float is_large = 1.0 - smoothstep(0.03, 0.15, min(per_pixel.x, min(per_pixel.y, per_pixel.z)));
	vec4 color = mix(fill, outline, is_edge * is_large);
	ALBEDO = color.rgb;
	ALPHA = color.a;
}
