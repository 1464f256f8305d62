#version 460
// Large trees: their stencils find the pixel's coverage and its one visible tree, which alone is shaded.

#include "forest/blend.glsl"
#include "forest/stencils.glsl"
#include "forest/surface.glsl"

layout(binding = 6) uniform usamplerBuffer stencils;

// How much of the pixel passes the alpha test, from the filtered alpha and its slope. `footprint` is in texels.
float covered(Sprite sprite, vec2 at, float footprint) {
    const float LAST = float(ATLAS_TILE_SIZE - 1);
    vec2 place = clamp(at + LAST / 2.0, 0.0, LAST - 1e-3), share = fract(place);
    int texel = int(sprite.picture.x) + int(place.y) * int(ATLAS_TILE_SIZE) + int(place.x);
    vec4 weights = stencil_weights(sprite.picture.y);
    vec2 low = vec2(blended_alpha(stencils, texel, weights), blended_alpha(stencils, texel + 1, weights));
    texel += int(ATLAS_TILE_SIZE);
    vec2 high = vec2(blended_alpha(stencils, texel, weights), blended_alpha(stencils, texel + 1, weights));
    vec2 sides = mix(low, high, share.y), rises = high - low;
    vec2 slope = vec2(sides.y - sides.x, mix(rises.x, rises.y, share.x));
    float excess = mix(sides.x, sides.y, share.x) - 0.5;
    return clamp(0.5 + excess * inversesqrt(dot(slope, slope) * footprint * footprint + 1e-10), 0.0, 1.0);
}

void main() {
    uvec2 run = read_run(), block = uvec2(gl_FragCoord.xy) % TILE / BLOCK;
    if (run.x == run.y) discard;
    vec3 ray = ray_through(gl_FragCoord.xy);
    float backdrop = backdrop_distance(), light = 1.0;

    // The sprite to shade: the nearest that covers half of the pixel, or else the one that covers most.
    float best_coverage = 0.0, limit = backdrop, footprint = 0.0;
    vec3 best_hit = vec3(0.0), best_centre = vec3(1.0);
    uint best_look = 0;
    bool is_done = false;
    for (uint chunk = run.x; chunk < run.y && !is_done; chunk++) {
        uint mask = read_mask(chunk, block.y * (TILE / BLOCK) + block.x);
        while (mask != 0 && !is_done) {
            Sprite sprite = take_sprite(chunk, mask);
            vec3 hit = meet(sprite, ray);
            float texels = hit.z / frame.focal_pixels * sprite.scale.x * length(sprite.centre.xz);
            bool is_hit = max(abs(hit.x), abs(hit.y)) < float(ATLAS_TILE_SIZE / 2) && hit.z > frame.near && hit.z < backdrop;
            float coverage = is_hit ? covered(sprite, hit.xy, min(texels, 1.5)) : 0.0;
            light *= 1.0 - coverage;
            if (coverage >= 0.5 ? hit.z < limit : coverage > best_coverage) {
                limit = coverage >= 0.5 ? hit.z : limit;
                best_coverage = coverage;
                best_hit = hit;
                best_centre = sprite.centre;
                best_look = sprite.picture.z;
                footprint = texels;
            }
            // Quads cross, so a later one may yet come in front, but no nearer than its plane.
            vec3 plane = to_plane(sprite.centre);
            is_done = light <= OPAQUE && dot(plane, plane) >= limit * limit * dot(ray, ray);
        }
    }
    if (best_coverage == 0.0) discard;

    Instance tree = Instance(best_centre, best_look);
    vec2 turn = turn_by(yaw_of(tree));
    vec3 to_eye = turned_back(-normalize(to_plane(tree.centre)), turn);
    vec3 in_radii = vec3(best_hit.xy, 0.7 * footprint) / float(ATLAS_TILE_SIZE / 2);
    ImpostorSample surface = surface_at(species_of(tree), to_eye, in_radii.xy, in_radii.z);
    target = vec4(lit(surface, turn), 1.0) * (light > OPAQUE ? 1.0 - light : 1.0);
    gl_FragDepth = frame.near / best_hit.z;
}
