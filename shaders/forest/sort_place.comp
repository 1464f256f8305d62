#version 460
// Puts each visible instance in its place, nearest first: after its bucket's start, and its nearer neighbours there.

#include "forest/cull.glsl"

layout(local_size_x = GROUP) in;

layout(binding = 11) uniform usamplerBuffer bucket_texels;
layout(binding = 12) uniform usamplerBuffer starts;
layout(binding = 13) uniform usamplerBuffer link_texels;
layout(binding = 14) uniform usamplerBuffer unsorted_texels;
layout(binding = 15) writeonly buffer Sorted { uvec4 sorted[]; };

void main() {
    int slot = int(gl_GlobalInvocationID.x);
    if (slot >= lists[INSTANCES].count) return;
    uvec4 own = texelFetch(link_texels, slot);
    if (own.w == CULLED) return;

    uint rank = texelFetch(starts, int(own.w)).x, next = texelFetch(bucket_texels, int(own.w)).y;
    do {
        uvec4 other = texelFetch(link_texels, int(next) - 1);
        rank += uint(other.x < own.x || other.x == own.x && other.y < own.y);
        next = other.z;
    } while (next != NONE);
    sorted[rank] = texelFetch(unsorted_texels, slot);
}
