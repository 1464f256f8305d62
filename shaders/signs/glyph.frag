#version 460

layout(binding = 1) uniform sampler2D atlas;

layout(location = 0) in vec2 uv;
layout(location = 1) flat in vec4 ink;
layout(location = 0) out vec4 result;

void main() {
    vec2 coverage = texture(atlas, uv).rg;
    result = vec4(ink.rgb, 1.0) * mix(coverage.r, coverage.g, ink.a);
}
