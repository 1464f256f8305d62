// The fragment side of drawing a Mesh: its material at this fragment.

#include "common/prelude.glsl"

#define VARYING in
#include "model/varyings.glsl"

layout(binding = 16) uniform MaterialUniforms {
    vec4 colour;
    float cutoff;
    float normal_scale;
} material;
layout(binding = 17) uniform sampler2D material_colours;
layout(binding = 18) uniform sampler2D material_normals;

struct Surface {
    vec3 albedo;
    vec3 normal;
};

vec4 surface_texel() {
#if !MESH_COLOUR_MAP
    return vec4(1.0);
#elif MESH_COLOUR_MIPMAPS && MESH_ALPHA_MIPMAPS
    return texture(material_colours, surface_uv);
#elif MESH_COLOUR_MIPMAPS
    return vec4(texture(material_colours, surface_uv).rgb, textureLod(material_colours, surface_uv, 0.0).a);
#else
    return textureLod(material_colours, surface_uv, 0.0);
#endif
}

vec3 front_normal() {
    vec3 normal = normalize(surface_normal);
#if MESH_NORMAL_MAP
    vec3 bent = texture(material_normals, surface_normal_uv).xyz * 2.0 - 1.0;
    vec3 tangent = surface_tangent.xyz * inversesqrt(max(dot(surface_tangent.xyz, surface_tangent.xyz), 1e-12));
    vec3 across = bent.x * tangent + bent.y * surface_tangent.w * cross(normal, tangent);
    normal = normalize(material.normal_scale * across + max(bent.z, 1e-3) * normal);
#endif
    return normal;
}

// Discards the fragment where the material has a hole.
Surface mesh_surface() {
    vec4 colour = material.colour * surface_texel();
#if MESH_VERTEX_COLOURS
    colour *= surface_colour;
#endif
    vec3 normal = front_normal(); // Before any discard, which would spoil its derivatives.
#if MESH_ALPHA_MASK
    if (colour.a < material.cutoff) discard;
#elif MESH_ALPHA_BLEND
    // Hashed alpha (Wyman and McGuire, 2017) needs no sorting, and averages to the blended picture.
    uvec3 bits = floatBitsToUint(surface_position);
    if (colour.a <= float(hash(bits.x + hash(bits.y + hash(bits.z))) >> 8) / 16777216.0) discard;
#endif
    return Surface(colour.rgb, gl_FrontFacing ? normal : -normal);
}
