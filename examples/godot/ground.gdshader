// Grass, rock where it is steep, and a contour line for every two metres of height.
shader_type spatial;

const vec3 ROCK = vec3(0.42, 0.38, 0.33);
const vec3 GRASS = vec3(0.27, 0.4, 0.2);

varying float elevation;
varying float flatness;

void vertex() {
	elevation = VERTEX.y;
	flatness = NORMAL.y;
}

void fragment() {
	float level = elevation / 2.0 + 0.25;
	float off_contour = smoothstep(0.0, 1.5 * fwidth(level) + 1e-5, abs(fract(level) - 0.5));
	vec3 ground = mix(ROCK, GRASS, smoothstep(0.75, 0.95, flatness));
	ALBEDO = ground * mix(0.75, 1.0, off_contour);
}
