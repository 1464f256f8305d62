// Stencils: the alpha of each 2x2 group of the atlas's tiles, in the four channels of one texture.
//
// One fetch and a dot product with the tiles' weights give the published blend. Below the full size come levels
// that hold the most alpha within a texel of each texel, to rule out whole blocks of pixels.

#include "impostor/layout.glsl"

const uint STENCIL_LEVELS = 5;
const uint GROUPS_A_SIDE = uint(IMPOSTOR_TILES - 1);

uint stencil_level_start(uint level) {
    uint side = ATLAS_TILE_SIZE >> level;
    return (ATLAS_TILE_SIZE * ATLAS_TILE_SIZE - side * side) * 4 / 3;
}

uint stencil_number(uint species, uvec2 group) { return (species * GROUPS_A_SIDE + group.y) * GROUPS_A_SIDE + group.x; }
uint stencil_start(uint stencil) { return stencil * stencil_level_start(STENCIL_LEVELS); }
uint species_of_stencil(uint stencil) { return stencil / (GROUPS_A_SIDE * GROUPS_A_SIDE); }

// Tile `i` of a stencil's four.
int tile_of_stencil(uint stencil, uint i) {
    uint group = stencil % (GROUPS_A_SIDE * GROUPS_A_SIDE);
    return int(group + group / GROUPS_A_SIDE + (i & 1) + (i >> 1) * IMPOSTOR_TILES);
}

vec4 bilinear_weights(vec2 share) {
    return vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x) * vec4(1.0 - share.yy, share.yy);
}

// The weights are scaled for the bytes of `blended_alpha`.
vec4 stencil_weights(uint packed_share) { return bilinear_weights(unpackUnorm2x16(packed_share)) / 255.0; }

float blended_alpha(usamplerBuffer stencils, int texel, vec4 weights) {
    return dot(vec4(ivec4(texelFetch(stencils, texel).xxxx >> uvec4(0, 8, 16, 24)) & 255), weights);
}

// The group that is blended from this direction, and how far across it the direction lies.
uvec2 tile_group(vec3 to_eye, out vec2 share) {
    vec2 position = clamp(grid_position(to_eye), 0.0, float(GROUPS_A_SIDE));
    vec2 group = min(floor(position), float(GROUPS_A_SIDE - 1));
    share = position - group;
    return uvec2(group);
}
