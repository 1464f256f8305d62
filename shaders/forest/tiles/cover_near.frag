#version 460

#include "forest/tiles/cover_near.glsl"

layout(location = 0) out uint cover;

void main() {
    cover = cover_near(gl_FragCoord.xy);
}
