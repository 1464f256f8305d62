#version 460
// A clear sky, pale at the horizon.

#include "common/frame.glsl"

layout(location = 0) out vec4 target;

void main() {
    float rise = max(normalize(ray_through(gl_FragCoord.xy)).y, 0.0);
    target = vec4(mix(vec3(0.62, 0.74, 0.85), vec3(0.10, 0.26, 0.68), rise / (rise + 0.28)), 0.0);
}
