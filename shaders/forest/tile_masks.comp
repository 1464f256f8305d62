#version 460
// Writes each chunk's masks, which tell a pixel which of the chunk's sprites may cover it.

#include "forest/stencils.glsl"
#include "forest/tiles.glsl"
#include "forest/work.glsl"

#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = GROUP) in;

layout(binding = 2) uniform usamplerBuffer chunk_texels;
layout(binding = 3) uniform usamplerBuffer boxes;
layout(binding = 4) uniform usamplerBuffer sprites;
layout(binding = 7) writeonly buffer Chunks { uint chunks[]; };
layout(binding = 8) uniform usamplerBuffer stencils;
layout(binding = 9) writeonly buffer UsedTiles { uint used_tiles[]; };

// A mask for each column of pixels, and one for each row, from the sprites' boxes.
bool mask_far(uint start, uint count, ivec2 corner) {
    uint masks[2 * TILE];
    [[unroll]] for (uint line = 0; line < 2 * TILE; line++) masks[line] = 0;
    for (uint i = 0; i < count; i++) {
        uvec2 box = texelFetch(boxes, int(texelFetch(chunk_texels, int(start + i)).x)).xy;
        ivec4 within = clamp(ivec4(box & 0xffffu, box >> 16) - corner.xxyy, 0, int(TILE));
        uint covered = (1u << within.y) - (1u << within.x) | (1u << within.w) - (1u << within.z) << TILE;
        if (!bool(MASKS)) covered = ~0u;
        [[unroll]] for (uint line = 0; line < 2 * TILE; line++) masks[line] |= (covered >> line & 1u) << i;
    }
    [[unroll]] for (uint line = 0; line < 2 * TILE; line++) chunks[start + CHUNK + line] = masks[line];
    return true;
}

// Whether the stencil reaches the alpha test anywhere that the block round this ray can see.
bool may_cover(Sprite sprite, vec4 weights, float spread, vec3 ray) {
    vec3 hit = meet(sprite, ray);
    float reach = spread * hit.z * hit.z;
    if (hit.z <= 0.0 || any(greaterThan(abs(hit.xy), vec2(STENCIL_SIZE / 2) + reach))) return false;
    uint doublings = uint(max(int(floatBitsToUint(reach) >> 23) - 126, 0));
    uint texel = texelFetch(stencils, texel_index(int(sprite.picture.x), ivec2(stencil_place(hit.xy)))).x;
    return doublings >= REACHES || blended_alpha(texel >> 4 * doublings, CORNERS, weights) >= 0.49;
}

// A mask for each block, from the sprites' stencils.
bool mask_near(uint start, uint count, ivec2 corner) {
    const uint MASK_COUNT = BLOCKS.x * BLOCKS.y;
    uint masks[MASK_COUNT], all_masks = 0;
    [[unroll]] for (uint block = 0; block < MASK_COUNT; block++) masks[block] = 0;
    for (uint i = 0; i < count; i++) {
        uint number = texelFetch(chunk_texels, int(start + i)).x;
        Sprite sprite = read_sprite(sprites, number);
        vec3 plane = to_plane(sprite.centre);
        chunks[start + i] = pack_entry(number, length(plane));
        vec4 weights = tile_weights(sprite.picture.y);
        // How far a block's pixels and their soft edges reach, in texels, over the square of the distance.
        float spread = (0.5 * length(vec2(BLOCK - 1)) + 0.75) * texels_a_pixel(sprite, 1.0) / length(plane);
        spread *= length(ray_through(vec2(corner + int(TILE / 2)))) * 1.02;
        [[unroll]] for (uint block = 0; block < MASK_COUNT; block++) {
            vec3 ray = ray_through(vec2(corner) + (vec2(block % BLOCKS.x, block / BLOCKS.x) + 0.5) * vec2(BLOCK));
            masks[block] |= uint(!bool(MASKS) || may_cover(sprite, weights, spread, ray)) << i;
        }
    }
    [[unroll]] for (uint block = 0; block < MASK_COUNT; block++) {
        chunks[start + CHUNK + block] = masks[block];
        all_masks |= masks[block];
    }
    return all_masks != 0;
}

void main() {
    uint chunk = gl_GlobalInvocationID.x, start = chunk * CHUNK_WORDS;
    if (chunk >= lists[CHUNKS].count) return;
    uint header = texelFetch(chunk_texels, int(start + CHUNK_WORDS - 1)).x, tile = header >> 6;
    ivec2 corner = ivec2(tile % tiles.count.x, tile / tiles.count.x) * int(TILE);
#if NEAR
    bool is_used = mask_near(start, header & 63u, corner);
#else
    bool is_used = mask_far(start, header & 63u, corner);
#endif
    if (is_used) used_tiles[tile] = 1;
}
