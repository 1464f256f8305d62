#version 460
// Shades the one large tree of each pixel from the atlas, as the published shader would.
//
// The sampler is compiled for one tile at a time, so that tiles with no weight can be left out. From the ground,
// that is two of the four.

#include "forest/stencils.glsl"
#include "forest/surface.glsl"
#include "forest/tiles.glsl"

layout(binding = 4) uniform usamplerBuffer sprites;
layout(binding = 7) uniform usampler2D near_cover;

layout(location = 0) out vec4 target; // Multiplied by its alpha.

void main() {
    uint cover = texelFetch(near_cover, ivec2(gl_FragCoord.xy), 0).x;
    if (coverage_of(cover) == 0) discard;
    Sprite sprite = read_sprite(sprites, sprite_of(cover));
    vec3 hit = meet(sprite, ray_through(gl_FragCoord.xy));
    // A little sharper than the published shader, which is nearer to what more samples would show.
    vec3 in_radii = vec3(hit.xy, 0.7 * texels_a_pixel(sprite, hit.z)) / float(ATLAS_TILE_SIZE / 2);
    vec2 turn = unpackSnorm2x16(sprite.picture.z);
    vec3 to_eye = turned_back(-normalize(to_plane(sprite.centre)), turn);
    impostor_model = int(species_of_stencil(sprite.picture.x));
    ImpostorView view = impostor_view(impostor_colours, impostor_table, to_eye);

    vec4 weights = tile_weights(sprite.picture.y);
    uint left = uint(dot(vec4(greaterThan(weights, vec4(1e-6))), vec4(1.0, 2.0, 4.0, 8.0)));
    ImpostorSample sum = ImpostorSample(vec3(0.0), 0.0, vec3(0.0), 0.0);
    while (left != 0) {
        uint i = findLSB(left);
        left &= left - 1;
        view.choice.tiles.x = tile_of_stencil(sprite.picture.x, i);
        ImpostorSample tile = surface_in(view, to_eye, in_radii.xy, in_radii.z);
        float weight = dot(weights, vec4(equal(uvec4(i), uvec4(0, 1, 2, 3))));
        sum.albedo += tile.albedo * weight * (IMPOSTOR_EDGES_PLAIN == 1 ? 1.0 : tile.coverage);
        sum.normal += tile.normal * weight * tile.coverage;
        sum.coverage += weight * tile.coverage;
    }
    sum.normal /= max(sum.coverage, 1e-6);
    sum.albedo /= IMPOSTOR_EDGES_PLAIN == 1 ? 1.0 : max(sum.coverage, 1e-6);
    target = vec4(lit(sum, turn), 1.0) * (float(coverage_of(cover)) / float(FULL));
#ifdef DEBUG_LEVELS
    target.rgb *= 3.0 * debug_colour(0);
#endif
    gl_FragDepth = frame.near / hit.z;
}
