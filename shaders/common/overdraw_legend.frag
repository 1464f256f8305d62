#version 460
// A row of swatches for 0, 1, 2, 4 and so on to 64 layers, each with its number.

#include "common/overdraw.glsl"
#include "common/prelude.glsl"

layout(push_constant, scalar) uniform Legend {
    vec2 corner;
    float dot_pixels;
};

layout(location = 0) out vec4 colour;

const int SWATCHES = 8;
const ivec2 SWATCH = ivec2(12, 9); // In dots.
// Three dots by five. Each octal digit is a row, from the top.
const int DIGITS[10] = int[](075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717);

bool is_in_digit(int digit, ivec2 at) {
    bool is_inside = all(greaterThanEqual(at, ivec2(0))) && all(lessThan(at, ivec2(3, 5)));
    return is_inside && (DIGITS[digit] >> (3 * at.y + 2 - at.x) & 1) != 0;
}

// The target rounds to 8 bits after each layer, and so does this.
vec3 colour_of(int layers) {
    vec3 sum = vec3(0.0);
    for (int layer = 0; layer < layers; layer++) {
        sum = linear_from_srgb(round(srgb_from_linear(min(sum + OVERDRAW_LAYER, 1.0)) * 255.0) / 255.0);
    }
    return sum;
}

void main() {
    ivec2 place = ivec2((gl_FragCoord.xy - corner) * vec2(1.0, -1.0) / dot_pixels);
    if (place.x > SWATCHES * SWATCH.x || place.y > SWATCH.y + 1) discard;

    int layers = (1 << place.x / SWATCH.x) / 2;
    ivec2 at = ivec2(place.x % SWATCH.x, place.y) - 3;
    bool is_number = layers < 10 ? is_in_digit(layers, at - ivec2(2, 0))
                                 : is_in_digit(layers / 10 % 10, at) || is_in_digit(layers % 10, at - ivec2(4, 0));
    bool is_border = place.x % SWATCH.x == 0 || place.y % (SWATCH.y + 1) == 0;
    colour = vec4(is_border ? vec3(0.5) : is_number ? vec3(layers < 16) : colour_of(layers), 0.0);
}
