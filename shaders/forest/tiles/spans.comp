#version 460
// Finds the span of sprites that each row of tiles has, so that its tiles scan no others.

#include "forest/tiles/tiles.glsl"
#include "forest/work.glsl"

layout(local_size_x = GROUP) in;

layout(binding = 2) uniform usamplerBuffer lines;
layout(binding = 7) buffer Spans { uvec2 spans[]; }; // The first quad, inverted, and the one past the last.

const uint QUADS_AN_INVOCATION = 16;

void main() {
    uint row = thread_index() % tiles.count.y, first = thread_index() / tiles.count.y * QUADS_AN_INVOCATION;
    uint end = min(first + QUADS_AN_INVOCATION, (lists[SORTED].count + 127) / 128);
    uvec2 span = uvec2(0);
    for (uint quad = first; quad < end; quad++) {
        if (texelFetch(lines, int(line_index(tiles.count.x + row, quad))) != uvec4(0)) span = max(span, uvec2(~quad, quad + 1));
    }
    if (span.y != 0) {
        atomicMax(spans[row].x, span.x);
        atomicMax(spans[row].y, span.y);
    }
}
