#version 460
// The model as one tile's camera sees it.

#include "common/prelude.glsl"
#include "model/vertex.glsl"

layout(push_constant, scalar) uniform BakeView {
    mat4 clip_from_centred;
    vec3 centre;
    mat3 normal_axes;
} view;

void main() {
    gl_Position = view.clip_from_centred * vec4(mesh_position - view.centre, 1.0);
    emit_surface(view.normal_axes);
}
