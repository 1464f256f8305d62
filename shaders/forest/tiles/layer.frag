#version 460
// Draws the far layer, or the near one over it.

#if NEAR
#include "forest/tiles/shade_near.glsl"
#else
#include "forest/tiles/blend_far.glsl"
#endif

layout(binding = 9) uniform usampler2D near_cover;

layout(location = 0) out vec4 target;

uint read_cover() { return texelFetch(near_cover, ivec2(gl_FragCoord.xy), 0).x; }

void main() {
#if NEAR
    uint cover = read_cover();
    if (coverage_of(cover) == 0) discard;
    Layer layer = shade_near(gl_FragCoord.xy, cover);
#elif OCCLUSION && HAS_NEAR
    Layer layer = blend_far(gl_FragCoord.xy, coverage_of(read_cover()) == FULL);
#else
    Layer layer = blend_far(gl_FragCoord.xy, false);
#endif
    target = layer.colour;
    gl_FragDepth = layer.depth;
}
