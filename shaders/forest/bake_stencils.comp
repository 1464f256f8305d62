#version 460
// Fills one level of the stencils: the first from the atlas, and the others from the first.

#include "forest/stencils.glsl"
#include "forest/surface.glsl"

layout(local_size_x = 64) in;

layout(binding = 2) writeonly buffer Stencils { uint stencil_words[]; };
layout(binding = 3) uniform usamplerBuffer stencils;

layout(push_constant, scalar) uniform Level {
    uint level;
    uint texels;
};

void main() {
    uint index = thread_index(), side = ATLAS_TILE_SIZE >> level, stencil = index / (side * side);
    if (index >= texels) return;
    ivec2 texel = ivec2(index % side, index / side % side);
    uint start = stencil_start(stencil);

    vec4 alphas = vec4(0.0);
    if (level == 0) {
        impostor_model = int(species_of_stencil(stencil));
        vec2 uv = vec2(0.0, 1.0) + (vec2(texel) + 0.5) * vec2(1.0, -1.0) / float(side);
        for (int i = 0; i < 4; i++) alphas[i] = read_tile(impostor_colours, tile_of_stencil(stencil, i), uv, 0.0).a;
    } else {
        ivec2 first = max(texel - 1, 0) << level, end = min(texel + 2, int(side)) << level;
        for (int y = first.y; y < end.y; y++) {
            for (int x = first.x; x < end.x; x++) {
                alphas = max(alphas, unpackUnorm4x8(texelFetch(stencils, int(start + y * ATLAS_TILE_SIZE) + x).x));
            }
        }
    }
    stencil_words[start + stencil_level_start(level) + index % (side * side)] = packUnorm4x8(alphas);
}
