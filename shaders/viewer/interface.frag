#version 460
// Nothing is converted from sRGB or back, so a picture reaches the window with the bytes that it was drawn with.

layout(binding = 0) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 colour;

layout(location = 0) out vec4 out_colour;

void main() {
    out_colour = colour * textureLod(picture, uv, 0.0);
}
