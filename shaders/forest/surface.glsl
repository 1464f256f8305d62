// The published impostor at a point of its quad, for passes that draw no quad.

#include "forest/forest.glsl"
#include "impostor/atlas.glsl"
#include "impostor/sample.glsl"
#include "impostor/shade.glsl"

// `to_eye` is in the tree's own frame, and `at` and `pixel` are in radii.
ImpostorSample surface_at(uint species, vec3 to_eye, vec2 at, float pixel) {
    impostor_model = int(species);
    ImpostorView view = impostor_view(impostor_colours, impostor_table, to_eye);
    return impostor_sample(impostor_colours, impostor_normals, view, view.polygon_axes * vec3(at, 0.0), to_eye * 1e3, pixel);
}

vec3 lit(ImpostorSample surface, vec2 turn) {
    return shade_impostor(surface.albedo, turned(surface.normal, turn));
}
