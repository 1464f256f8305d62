#version 460
// The `atlas` debug view: every tile, with those in use lit up by their weights.

#include "impostor/atlas.glsl"
#include "impostor/sample.glsl"

layout(push_constant, scalar) uniform Overlay {
    vec3 direction;
    float side; // In pixels.
};

layout(location = 0) out vec4 colour;

void main() {
    vec2 place = gl_FragCoord.xy / side * IMPOSTOR_TILES;
    int tile = int(place.y) * IMPOSTOR_TILES + int(place.x);
    TileChoice choice = choose_tiles(direction);
    float weight = dot(choice.weights, vec4(equal(choice.tiles, ivec4(tile))));
    vec3 backdrop = mix(vec3(0.5), vec3(1.0, 0.35, 0.0), sqrt(weight));

    float texels = float(textureSize(impostor_colours, 0).x) * (IMPOSTOR_ISOLATED == 1 ? IMPOSTOR_TILES : 1);
    vec4 texel = read_tile(impostor_colours, tile, fract(place), log2(texels / side));
    colour = vec4(texel.rgb * (IMPOSTOR_EDGES_PREMULTIPLIED == 1 ? 1.0 : texel.a) + backdrop * (1.0 - texel.a), 0.0);
}
