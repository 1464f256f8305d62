#version 460
// Grass: three sizes of mottle, each of which fades out before it would shimmer.

#include "common/prelude.glsl"

layout(location = 0) in vec3 colour;
layout(location = 1) in vec3 detail;

layout(location = 0) out vec4 target;

// A smooth wave from -1 to 1 with a period of 1. It is far cheaper than a sine or a texture on a software driver.
vec2 wave(vec2 x) {
    vec2 saw = fract(x) * 2.0 - 1.0;
    return 4.0 * saw * (1.0 - abs(saw));
}

float mottle(vec2 at, float frequency, float footprint) {
    vec2 x = at * frequency;
    vec2 waves = wave(x + 0.4 * wave(x.yx * 0.6875 + x * 0.3125));
    return waves.x * waves.y * clamp(1.0 - 4.0 * footprint * frequency, 0.0, 1.0);
}

void main() {
    vec2 at = detail.xy, steps = fwidth(at);
    float footprint = max(steps.x, steps.y);
    float broad = mottle(at, 0.0625, footprint) * detail.z;
    float fine = mottle(at + at.yx * vec2(0.5, -0.5), 0.5, footprint) + mottle(at + broad, 5.0, footprint);
    target = vec4(colour * (1.0 + broad * vec3(0.26, 0.13, 0.1) + fine * vec3(0.16, 0.13, 0.1)), 0.0);
}
