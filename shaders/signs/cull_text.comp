#version 460
// Culls both sides of each sign. Each that is left becomes a draw of its glyphs, unless its board shows its tile.

#include "signs/store.glsl"

layout(local_size_x = WORKGROUP_SIZE) in;

layout(push_constant, scalar) uniform Options { bool is_counting; };

layout(binding = 1) uniform usamplerBuffer placements;
layout(binding = 3) buffer Totals {
    uint draw_count;
    uint counters[5];
};
layout(binding = 4) writeonly buffer Draws { IndexedDraw draws[]; };

const uint SIDES_BLANK = 0, SIDES_FACING_AWAY = 1, SIDES_DRAWN = 2, GLYPHS = 3, SIDE_QUAD_COUNT = 4;

void count(uint counter, uint amount) {
    if (is_counting) {
        atomicAdd(counters[counter], amount);
    }
}

void cull(Placement sign, uint index) {
    StoredSide side = side_at(index);
#if SKIP_BLANK
    if ((side.flags & BLANK) != 0u) {
        count(SIDES_BLANK, 1);
        return;
    }
#endif
    if (faces_away(sign, side)) {
        count(SIDES_FACING_AWAY, 1);
        return;
    }
    count(SIDES_DRAWN, 1);

    if (is_painted(sign, side)) {
        count(SIDE_QUAD_COUNT, 1);
    } else if (side.glyphs > 0u) {
        uint skipped = hides_outline(sign, side) ? side.outline_quads : 0u;
        uint quads = side.outline_quads + side.glyphs - skipped;
        draws[atomicAdd(draw_count, 1u)] = IndexedDraw(6u * quads, 1u, 0u, int(4u * (side.first_quad + skipped)), index);
        count(GLYPHS, side.glyphs);
    }
}

void main() {
    uint index = thread_index();
    if (index < textureSize(placements)) {
        Placement sign = placement_from(texelFetch(placements, int(index)));
        if (is_in_view(sign)) {
            cull(sign, 2u * index);
            cull(sign, 2u * index + 1u);
        }
    }
}
