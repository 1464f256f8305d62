#version 460
#include "common/frame.glsl"

layout(location = 0) out vec2 corner;
layout(location = 1) flat out uint card;

// Both passes must find exactly the same depth.
invariant gl_Position;

void main() {
    int index = int[](0, 1, 2, 2, 1, 3)[gl_VertexIndex];
    corner = vec2(index & 1, index >> 1) * 2.0 - 1.0;
    card = gl_InstanceIndex;
    vec3 centre = unpackSnorm4x8(hash(card)).xyz;
    gl_Position = clip_from_world(centre + 0.25 * (corner.x * frame.right + corner.y * frame.up));
}
