#version 460
// A Mesh under the sun and the sky.

#include "common/lighting.glsl"
#include "model/surface.glsl"

layout(location = 0) out vec4 colour;

void main() {
    Surface surface = mesh_surface();
    colour = vec4(shade(surface.albedo, surface.normal), 1.0);
}
