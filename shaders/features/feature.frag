#version 460
// A texel times a tint. TEXT reads the glyph atlas, CUTOUT leaves holes, and BLENDS keeps the alpha.

layout(binding = 1) uniform sampler2D atlas;

layout(location = 0) in vec2 texel;
layout(location = 1) flat in vec4 tint;

layout(location = 0) out vec4 colour;

void main() {
    vec4 sampled = texture(atlas, texel / vec2(textureSize(atlas, 0)));
#if TEXT
    sampled = vec4(1.0, 1.0, 1.0, sampled.r);
#endif
#if CUTOUT
    if (sampled.a < 0.5) discard;
#endif
#if defined(DEBUG_FEATURE_ORDER) || defined(DEBUG_NORMALS)
    sampled.rgb = vec3(1.0);
#endif
    colour = sampled * tint;
#if !BLENDS
    colour.a = 1.0;
#endif
}
