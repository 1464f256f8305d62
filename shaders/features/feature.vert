#version 460
// The vertices of every variant, whether the CPU or expand.comp wrote them.

#include "common/frame.glsl"
#include "common/lighting.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 uv;
layout(location = 2) in vec4 colour;
layout(location = 3) in vec4 shading; // The normal, and the light. Light of 1 means that it glows.

layout(location = 0) out vec2 texel;
layout(location = 1) flat out vec4 tint;

void main() {
    gl_Position = clip_from_world(position);
    texel = vec2(uv);
    vec3 albedo = linear_from_srgb(colour.rgb);
    vec3 normal = (shading.xyz * 255.0 - 128.0) / 127.0;
    tint = vec4(shading.w == 1.0 ? albedo : shade(albedo, normal) * shading.w, colour.a);
}
