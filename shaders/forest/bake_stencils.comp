#version 460
// One step in filling the stencils. The first reads the atlas, and each later one spreads what the last one set.

#include "forest/stencils.glsl"
#include "forest/surface.glsl"

layout(local_size_x = 64) in;

layout(binding = 2) writeonly buffer After { uint after[]; };
layout(binding = 3) uniform usamplerBuffer before;

layout(push_constant, scalar) uniform Step { uint step_number; };

uint earlier(uint stencil, ivec2 texel) {
    return texelFetch(before, stencil_index(stencil, clamp(texel, 0, int(ATLAS_TILE_SIZE) - 1))).x;
}

void main() {
    uint index = thread_index(), stencil = index / (ATLAS_TILE_SIZE * ATLAS_TILE_SIZE), bits = 0;
    if (index >= after.length()) return;
    ivec2 texel = ivec2(uvec2(index, index / ATLAS_TILE_SIZE) % ATLAS_TILE_SIZE);
#if STEP == 0
    impostor_model = int(species_of_stencil(stencil));
    vec2 uv = vec2(0.0, 1.0) + (vec2(texel) + 0.5) * vec2(1.0, -1.0) / float(ATLAS_TILE_SIZE);
    for (uint i = 0; i < 4; i++) bits |= uint(read_tile(impostor_colours, tile_of_stencil(stencil, i), uv, 0.0).a >= 0.5) << i;
#elif STEP == 1
    for (int corner = 0; corner < 4; corner++) bits |= earlier(stencil, texel + ivec2(corner & 1, corner >> 1)) << 4 * corner;
#else
    // Each reach is the last one, seen from that far to every side. The first is of all four corners.
    uint reach = step_number - 2, around = 0;
    for (int i = 0; i < 9; i++) around |= earlier(stencil, texel + (ivec2(i % 3, i / 3) - 1) * max(1 << reach >> 1, 1));
    around = reach == 0 ? around | around >> 4 | around >> 8 | around >> 12 : around >> 4 * (CORNERS + reach - 1);
    bits = earlier(stencil, texel) | (around & 0xfu) << 4 * (CORNERS + reach);
#endif
    after[index] = bits;
}
