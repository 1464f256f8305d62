// The table of views: how a whole tree looks, lit and antialiased, from each of many directions at each size.
//
// A texel is one word: the mean colour over all yaws (17 bits), coverage (5), and how the light varies with the
// cosine (5) and the sine (5) of the yaw. One fetch stands for the eight filtered reads of the published shader,
// several times over.

#include "forest/forest.glsl"

const uint VIEWS_A_SIDE = 21, VIEWS = VIEWS_A_SIDE * VIEWS_A_SIDE;
const uint SIZES = 12;  // Each is smaller than the last by the square root of two.
const uint HEDGE = 12;  // After them comes a column, averaged across the tree and over all yaws, for proxies.
const float TEXELS_A_PIXEL = 1.4;
const float MAX_LIGHT = 1.2, MAX_SWING = 0.75, BEND_STEPS = 128.0;

// The twins of these are in src/studies/forest/views.rs.
struct Pictures {
    uint first_texel;
    uint width;
    uint height;
    float texels_a_radius;
};

layout(binding = 16) uniform ViewTable { Pictures pictures[MAX_SPECIES * (SIZES + 1)]; };

// Directions to the eye, in the tree's own frame, on a hemi-octahedral grid whose edge is the horizon.
uint nearest_view(vec3 to_eye) {
    vec2 flattened = to_eye.xz / (abs(to_eye.x) + abs(to_eye.y) + abs(to_eye.z));
    vec2 square = vec2(flattened.x + flattened.y, flattened.y - flattened.x);
    uvec2 view = uvec2((square * 0.5 + 0.5) * float(VIEWS_A_SIDE - 1) + 0.5);
    return view.y * VIEWS_A_SIDE + view.x;
}

vec3 direction_of(uint view) {
    vec2 square = vec2(view % VIEWS_A_SIDE, view / VIEWS_A_SIDE) / float(VIEWS_A_SIDE - 1) * 2.0 - 1.0;
    vec2 flattened = vec2(square.x - square.y, square.x + square.y) / 2.0;
    return normalize(vec3(flattened.x, max(1.0 - abs(flattened.x) - abs(flattened.y), 0.0), flattened.y));
}

// `dither` is from 0 to 1.
uint pack_view_texel(vec3 colour, float coverage, vec2 swing, float dither) {
    uvec3 rgb = uvec3(sqrt(min(colour / MAX_LIGHT, 1.0)) * vec3(63.0, 63.0, 31.0) + dither);
    uvec2 light = uvec2(clamp(swing / MAX_SWING, -1.0, 1.0) * 15.0 + 15.0 + dither);
    return rgb.r | rgb.g << 6 | rgb.b << 12 | uint(sqrt(coverage) * 31.0 + 0.5) << 17 | light.x << 22 | light.y << 27;
}

// Light stops at zero on the shaded side, which adds a second harmonic. It goes with the square of the first, by a
// factor that is fitted for each picture: its bend.
vec2 squared_turn(vec2 turn) { return vec2(turn.x * turn.x - turn.y * turn.y, 2.0 * turn.x * turn.y); }

// The lit colour and the coverage, for a tree with this `turn_by(yaw)`.
vec4 unpack_view_texel(uint texel, vec2 turn, float bend) {
    vec4 root = vec4(ivec4(uvec4(texel) >> uvec4(0, 6, 12, 17)) & ivec4(63, 63, 31, 31)) * (1.0 / vec4(63, 63, 31, 31));
    vec2 swing = vec2(ivec2(texel >> 22 & 31u, texel >> 27) - 15) * (MAX_SWING / 15.0 * MAX_LIGHT);
    float first = dot(swing, turn), second = bend / MAX_LIGHT * (2.0 * first * first - dot(swing, swing));
    return root * root * vec4(vec3(max(MAX_LIGHT + first + second, 0.0)), 1.0);
}
