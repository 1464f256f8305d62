// Which trees are meshes, and the cross-fade between a mesh and its impostor.

#include "forest/forest.glsl"

#ifndef CROSS_FADE
#define CROSS_FADE 0
#endif

#if CROSS_FADE
// The share of its pixels in which a tree is a mesh.
float mesh_share(Instance tree) {
    float pixels = 2.0 * radius_of(tree) * frame.focal_pixels / distance(frame.eye + tree.centre, frame.cull_eye);
    return clamp((pixels / MESH_PIXELS - 1.0) / FADE, 0.0, 1.0);
}

// Each pixel shows exactly one of the two, so the tree neither thins nor doubles on the way.
bool shows_mesh(vec2 pixel, float share) {
    return fract(dot(floor(pixel), vec2(0.75487767, 0.56984029))) < share;
}
#endif
