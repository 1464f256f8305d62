#version 460
// Lists the pieces that draw the signs in view: for each box, the faces that the camera sees, or one for them all.

#include "signs/pieces.glsl"

layout(local_size_x = WORKGROUP_SIZE) in;

layout(binding = 1) uniform usamplerBuffer placements;
layout(binding = 4) writeonly buffer Pieces { uvec4 pieces[]; };
layout(binding = 5) buffer Draws { IndexedDraw draws[]; }; // One for each finish.

#if SIMPLIFY
const float MAX_EXCESS = 2.0;  // What the false corners of a stretched face may cover, in pixels.
const float MAX_SLIVER = 1.3;  // The widest post or chain that is one triangle, in pixels.
const float MIN_GRAIN = 45.0;  // The fewest pixels a block at which the grain shows.
#else
const float MAX_EXCESS = 0.0, MAX_SLIVER = 0.0, MIN_GRAIN = 0.0;
#endif

// A bit for each axis whose face is drawn. The fourth says that this one face stands for the whole box.
uint faces_of(Part part, vec3 eye, float scale) {
    vec3 size = 2.0 * part.half_size;
    vec3 clearance = max(abs(eye - part.center) - part.half_size, 0.0);
    vec3 pixels = clearance * size.yzx * size.zxy * (scale * scale / length(eye));

    float largest = max(pixels.x, max(pixels.y, pixels.z));
    uint dominant = largest == pixels.z ? 4u : largest == pixels.x ? 1u : 2u;
    vec2 others = dominant == 4u ? pixels.xy : dominant == 1u ? pixels.yz : pixels.zx;
    if (2.0 * others.x * others.y < MAX_EXCESS * largest) {
        return dominant | 8u;
    }
    return (pixels.x > 0.0 ? 1u : 0u) | (pixels.y * part.has_ends > 0.0 ? 2u : 0u) | (pixels.z > 0.0 ? 4u : 0u);
}

void main() {
    uint index = thread_index();
    uvec4 texel = texelFetch(placements, min(int(index), textureSize(placements) - 1));
    Placement sign = placement_from(texel);
    if (index >= textureSize(placements) || !is_in_view(sign)) {
        return;
    }
    vec3 eye = turned_back(frame.cull_eye - sign.center, normal_of(sign.pose));
    float scale = frame.focal_pixels / max(length(eye), 1e-3); // Pixels a block.
    uint first_part = (sign.pose >> 4) * MAX_PARTS;

    // Four bits a part.
    uint faces = 0u, slivers = 0u, painted = 0u;
    for (uint number = 0u; number < MAX_PARTS; number++) {
        Part part = part_at(first_part + number);
        uint own = faces_of(part, eye, scale);
        bool is_sliver = (own == 9u || own == 12u) && 2.0 * part.half_size.x * scale < MAX_SLIVER;
        faces |= own << (4u * number);
        slivers |= is_sliver ? 15u << (4u * number) : 0u;
    }
#ifdef SIDE_QUADS
    StoredSide side = side_at(2u * index + uint(eye.z < part_at(first_part).center.z));
    painted = is_painted(sign, side) && !faces_away(sign, side) ? 4u : 0u;
#endif

    for (uint pending = faces & 0x7777u; pending != 0u; pending &= pending - 1u) {
        uint bit = findLSB(pending);
        uint finish = (painted >> bit & 1u) != 0u ? PAINTED
                    : (slivers >> bit & 1u) != 0u ? SLIVER
                    : scale < MIN_GRAIN ? PLAIN : GRAINED;
        uint slot = atomicAdd(draws[finish].index_count, finish == SLIVER ? 3u : 6u) / (finish == SLIVER ? 3u : 6u);
        uint bits = piece_bits(sign.pose & 15u, first_part + bit / 4u, bit % 4u, faces >> (bit | 3u) & 1u, index);
        pieces[starts[finish] + slot] = uvec4(texel.xyz, bits);
    }
}
