// The table of views: how a whole tree looks, lit and antialiased, from each of many directions at each size.
//
// A texel is one word: the mean colour over all yaws (17 bits), coverage (5), and how the light varies with the
// cosine (5) and the sine (5) of the yaw. One fetch stands for the eight filtered reads of the published shader,
// several times over.

#include "common/lighting.glsl"
#include "forest/forest.glsl"

// VIEWS_A_SIDE, TEXELS_A_PIXEL and BRIGHTEST_ALBEDO are definitions.
const uint VIEWS = VIEWS_A_SIDE * VIEWS_A_SIDE;
const uint SIZES = 12;  // Each is smaller than the last by the square root of two.
const uint HEDGE = 12;  // After them comes a column, averaged across the tree and over all yaws, for proxies.
const float MAX_SWING = 0.75, BEND_STEPS = 128.0;

// The twins of these are in src/studies/forest/tiles/views.rs.
struct Pictures {
    uint first_texel;
    uint width;
    uint height;
    float texels_a_radius;
};

layout(binding = 16) uniform ViewTable { Pictures pictures[MAX_SPECIES * (SIZES + 1)]; };

// Directions to the eye, in the tree's own frame, lie on a hemi-octahedral grid whose edge is the horizon. This is
// the first of the four round one. `shares` has how far it lies towards the others, in sixteenths, from bits 8 and 12.
uint views_round(vec3 to_eye, out uint shares) {
    const float STEPS = 16.0 * float(VIEWS_A_SIDE - 1);
    vec2 flattened = to_eye.xz / (abs(to_eye.x) + abs(to_eye.y) + abs(to_eye.z));
    vec2 square = vec2(flattened.x + flattened.y, flattened.y - flattened.x);
    uvec2 place = uvec2(min((square * 0.5 + 0.5) * STEPS + 0.5, STEPS - 1.0));
    shares = place.x % 16 << 8 | place.y % 16 << 12;
    return place.y / 16 * VIEWS_A_SIDE + place.x / 16;
}

// A pixel reads only one of the four, but its neighbours read the others, so the eye sees their blend.
uvec2 view_thresholds(vec2 pixel) {
    vec2 spread = floor(pixel) * mat2(0.75487767, 0.56984029, 0.56984029, -0.75487767);
    return uvec2(16.0 * fract(spread)) << uvec2(8, 12);
}

// How many views after the first that one is.
int dithered_view(uint shares, uvec2 thresholds) {
    return ((shares & 0xf00u) > thresholds.x ? 1 : 0) + ((shares & 0xf000u) > thresholds.y ? VIEWS_A_SIDE : 0);
}

vec3 direction_of(uint view) {
    vec2 square = vec2(view % VIEWS_A_SIDE, view / VIEWS_A_SIDE) / float(VIEWS_A_SIDE - 1) * 2.0 - 1.0;
    vec2 flattened = vec2(square.x - square.y, square.x + square.y) / 2.0;
    return normalize(vec3(flattened.x, max(1.0 - abs(flattened.x) - abs(flattened.y), 0.0), flattened.y));
}

// Colours are stored as shares of this, since few trees use much of any channel, and least of blue.
vec3 brightest() {
#ifdef DEBUG_NORMALS
    return vec3(1.0);
#else
    return shade(BRIGHTEST_ALBEDO, TO_SUN);
#endif
}

// `dither` is from 0 to 1.
uint pack_view_texel(vec3 colour, float coverage, vec2 swing, float dither) {
    uvec3 rgb = uvec3(sqrt(min(colour / brightest(), 1.0)) * vec3(63.0, 63.0, 31.0) + dither);
    uvec2 light = uvec2(clamp(swing / MAX_SWING, -1.0, 1.0) * 15.0 + 15.0 + dither);
    return rgb.r | rgb.g << 6 | rgb.b << 12 | uint(sqrt(coverage) * 31.0 + 0.5) << 17 | light.x << 22 | light.y << 27;
}

// Light stops at zero on the shaded side, which adds a second harmonic. It goes with the square of the first, by a
// factor that is fitted for each picture: its bend.
vec2 squared_turn(vec2 turn) { return vec2(turn.x * turn.x - turn.y * turn.y, 2.0 * turn.x * turn.y); }

// The lit colour, as a share of `brightest`, and the coverage, for a tree with this `turn_by(yaw)`.
vec4 unpack_view_texel(uint texel, vec2 turn, float bend) {
    vec4 root = vec4(ivec4(uvec4(texel) >> uvec4(0, 6, 12, 17)) & ivec4(63, 63, 31, 31)) * (1.0 / vec4(63, 63, 31, 31));
    vec2 swing = vec2(ivec2(texel >> 22 & 31u, texel >> 27) - 15) * (MAX_SWING / 15.0);
    float first = dot(swing, turn), second = bend * (2.0 * first * first - dot(swing, swing));
    return root * root * vec4(vec3(max(1.0 + first + second, 0.0)), 1.0);
}
