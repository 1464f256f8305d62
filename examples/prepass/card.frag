#version 460
#include "common/prelude.glsl"

layout(location = 0) in vec2 corner;
layout(location = 1) flat in uint card;
layout(location = 0) out vec4 colour;

void main() {
    vec2 point = corner;
    for (int octave = 1; octave <= OCTAVES; octave++) {
        point += sin(point.yx * octave) / octave;
    }
    colour = vec4(debug_colour(card) * (0.6 + 0.4 * sin(3.0 * point.x)), 1.0);
}
