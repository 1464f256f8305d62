#version 460
// A pixel of an impostor.

#define VARYING in
#include "impostor/quad.glsl"
#include "impostor/shade.glsl"

layout(location = 0) out vec4 colour;

void main() {
    vec3 point = point_and_pixel.xyz;
#if IMPOSTOR_CHOICE_PIXEL
    ImpostorView view = impostor_view(impostor_colours, impostor_table, normalize(eye));
#elif IMPOSTOR_CHOICE_RAY
    ImpostorView view = impostor_view(impostor_colours, impostor_table, normalize(eye - point));
#endif
    ImpostorSample seen = impostor_sample(impostor_colours, impostor_normals, view, point, eye, point_and_pixel.w);
    float alpha = impostor_alpha(seen.coverage, gl_FragCoord.xy - centre_pixel, number);
    if (alpha == 0.0) discard;
    colour = vec4(shade_impostor(seen.albedo, rotation * seen.normal), alpha);
#if IMPOSTOR_DEPTH_OUTPUT
    gl_FragDepth = impostor_depth(gl_FragCoord.z, seen.depth, point, eye);
#endif
}
