// The published impostor at a point of its quad, for passes that draw no quad.

#include "forest/forest.glsl"
#include "impostor/atlas.glsl"
#include "impostor/sample.glsl"
#include "impostor/shade.glsl"

// `to_eye` is in the tree's own frame, and `at` and `pixel` are in radii.
ImpostorSample surface_in(ImpostorView view, vec3 to_eye, vec2 at, float pixel) {
#if !IMPOSTOR_NORMALS_VIEW
    view.polygon_axes = mat3(1.0); // Nothing else needs them, and this saves turning `at` there and back.
#endif
    return impostor_sample(impostor_colours, impostor_normals, view, view.polygon_axes * vec3(at, 0.0), to_eye, pixel);
}

ImpostorSample surface_at(uint species, vec3 to_eye, vec2 at, float pixel) {
    impostor_model = int(species);
    return surface_in(impostor_view(impostor_colours, impostor_table, to_eye), to_eye, at, pixel);
}

vec3 lit(ImpostorSample surface, vec2 turn) {
    return shade_impostor(surface.albedo, turned(surface.normal, turn));
}
