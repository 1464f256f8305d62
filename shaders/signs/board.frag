#version 460

layout(binding = 1) uniform sampler2D grain;

layout(location = 0) in vec2 uv;
layout(location = 1) flat in vec3 colour;
layout(location = 0) out vec4 result;

void main() {
    result = vec4(colour * texture(grain, uv).r, 1.0);
}
