#version 460
// Fills one set of pictures in the table of views, by supersampling the published shader over a pixel.

#include "forest/tiles/views.glsl"
#include "impostor/atlas.glsl"
#include "impostor/sample.glsl"
#include "impostor/shade.glsl"

layout(local_size_x = 64) in;

layout(binding = 2) writeonly buffer Views { uint views[]; };
layout(binding = 3) buffer Bends { ivec2 bends[]; }; // The two sums of each picture's least-squares fit.

// Its twin is in src/studies/forest/tiles/views.rs.
layout(push_constant, scalar) uniform Bake {
    Pictures picture;
    uint species;
    uint samples;
    uint set;
} bake;

const uint YAWS = 6;

// The published impostor. `to_eye` is in the tree's own frame, and `at` and `pixel` are in radii.
ImpostorSample surface_at(vec3 to_eye, vec2 at, float pixel) {
    impostor_model = int(bake.species);
    ImpostorView view = impostor_view(impostor_colours, impostor_table, to_eye);
    return impostor_sample(impostor_colours, impostor_normals, view, view.polygon_axes * vec3(at, 0.0), to_eye, pixel);
}

void main() {
    uint index = thread_index(), area = bake.picture.width * bake.picture.height;
    if (index >= VIEWS * area) return;
    vec3 to_eye = direction_of(index / area);
    vec2 size = vec2(bake.picture.width, bake.picture.height);
    vec2 texel = vec2(index % bake.picture.width, index % area / bake.picture.width) + 0.5 - size / 2.0;
    bool is_hedge = bake.set % (SIZES + 1) == HEDGE;

    // Texels are not interpolated, so a large picture flickers unless it is a little blurred: by a filter of more
    // pixels, over a coarser level of the atlas. A small one would lose coverage by that.
    bool is_large = bake.picture.texels_a_radius > 6.0 && !is_hedge;
    float filter_width = is_large ? 1.3 : 1.15, supersampling = is_large ? 2.0 : 3.0;
    float pixel = is_hedge ? 0.5 : TEXELS_A_PIXEL / bake.picture.texels_a_radius;
    vec2 footprint = is_hedge ? vec2(2.0, 1.0 / bake.picture.texels_a_radius) : vec2(filter_width * pixel);

    vec3 colour = vec3(0.0);
    vec2 swing = vec2(0.0), second_swing = vec2(0.0);
    float hits = 0.0;
    // Mesa 22 would compile this anew for each count, if the loop's bound were only a uniform.
    for (uint i = 0; i < min(bake.samples, ~index); i++) {
        // A Fibonacci lattice, whose points differ in both x and y.
        vec2 offset = vec2((float(i) + 0.5) / float(bake.samples), fract(float(i) * 0.618034 + 0.573)) - 0.5;
        vec2 at = texel / bake.picture.texels_a_radius + offset * footprint;
        vec2 own_turn = turn_by(is_hedge ? TAU * fract(float(i) * 0.754878) : 0.0);
        ImpostorSample surface = surface_at(turned_back(to_eye, own_turn), at, pixel / supersampling);
        if (surface.coverage < 0.5 || max(abs(at.x), abs(at.y)) > 1.0) continue;
        hits += 1.0;
        for (uint yaw = 0; yaw < YAWS; yaw++) {
            vec2 turn = turn_by(TAU * float(yaw) / float(YAWS));
            vec3 light = shade_impostor(surface.albedo, turned(surface.normal, is_hedge ? own_turn : turn));
            colour += light;
            swing += 2.0 * (light.r + light.g + light.b) * turn;
            second_swing += 2.0 * (light.r + light.g + light.b) * squared_turn(turn);
        }
    }
    float brightness = max(colour.r + colour.g + colour.b, 1e-6), coverage = hits / float(bake.samples);
    swing /= brightness;
    vec2 squared = squared_turn(swing);
    ivec2 sums = ivec2(round(vec2(dot(squared, second_swing / brightness), dot(squared, squared)) * coverage * 1e5));
    atomicAdd(bends[bake.set * VIEWS + index / area].x, sums.x);
    atomicAdd(bends[bake.set * VIEWS + index / area].y, sums.y);

    colour /= max(hits, 1.0) * float(YAWS);
    // A hedge is one colour over many pixels, so its rounding must not lean one way.
    float dither = is_hedge ? float(hash(index) >> 8) / 16777216.0 * 0.999 : 0.5;
    views[bake.picture.first_texel + index] = pack_view_texel(colour, coverage, swing, dither);
}
