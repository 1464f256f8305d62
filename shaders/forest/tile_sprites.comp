#version 460
// Makes each sorted instance a sprite, and marks it in the columns and the rows of tiles that it touches.

#include "forest/stencils.glsl"
#include "forest/tiles.glsl"
#include "forest/views.glsl"
#include "forest/work.glsl"

layout(local_size_x = GROUP) in;

layout(binding = 2) uniform usamplerBuffer sorted;
layout(binding = 3) uniform usamplerBuffer view_boxes;
layout(binding = 7) writeonly buffer Sprites { uvec4 sprites[]; };
layout(binding = 8) writeonly buffer Boxes { uvec2 boxes[]; }; // The first pixel and the one past the last.
layout(binding = 9) buffer Lines { uint lines[]; };
layout(binding = 10) buffer NearCount { uint near_count; };

// The pixels whose centres a rectangle of a sprite's plane may cover. `box` is in metres from its centre.
uvec4 pixels_of(vec3 centre, mat3 basis, vec4 box) {
    mat3 to_view = transpose(mat3(frame.right, -frame.up, frame.forward));
    vec3 middle = to_view * centre, right = to_view * basis[0], up = to_view * basis[1];
    vec4 across = box.xzxz, rise = box.yyww;
    vec4 depth = middle.z + across * right.z + rise * up.z, zoom = frame.focal_pixels / depth;
    vec4 x = (middle.x + across * right.x + rise * up.x) * zoom, y = (middle.y + across * right.y + rise * up.y) * zoom;
    vec2 low = vec2(min(min(x.x, x.y), min(x.z, x.w)), min(min(y.x, y.y), min(y.z, y.w)));
    vec2 high = vec2(max(max(x.x, x.y), max(x.z, x.w)), max(max(y.x, y.y), max(y.z, y.w)));
    vec4 pixels = clamp(floor(vec4(low, high) + frame.centre.xyxy + 0.5), vec4(0.0), frame.size.xyxy);
    bvec4 is_behind = lessThan(depth, vec4(1e-4));
    if (any(is_behind)) pixels = all(is_behind) ? vec4(0.0) : vec4(0.0, 0.0, frame.size);
    return any(greaterThanEqual(pixels.xy, pixels.zw)) ? uvec4(0) : uvec4(pixels);
}

void main() {
    uint number = gl_GlobalInvocationID.x;
    if (number >= lists[SORTED].count) return;
    Instance instance = instance_from(texelFetch(sorted, int(number)));
    vec3 centre = instance.centre;
    mat3 basis = facing(centre);
    uint species = species_of(instance);
    float radius = radius_of(instance), range = length(to_plane(centre));
    vec2 turn = is_proxy(instance) ? vec2(1.0, 0.0) : turn_by(yaw_of(instance));
    vec3 to_eye = turned_back(basis[2], turn);

    // Far: the picture that was filtered for about this many pixels.
    float depth = max(dot(centre, frame.forward), 0.1 * range);
    float pixels_a_radius = radius * frame.focal_pixels * inversesqrt(depth * depth * depth / range);
    float largest = pictures[0].texels_a_radius / TEXELS_A_PIXEL;
    uint size = uint(clamp(2.0 * log2(largest / pixels_a_radius) + 0.5, 0.0, float(SIZES - 1)));
    if (is_proxy(instance)) size = HEDGE;
    uint set = species * (SIZES + 1) + size, view = nearest_view(to_eye);
    Pictures picture = pictures[set];
    // A tree too small for the smallest picture is drawn larger and fainter.
    vec2 reach = vec2(radius * max(pictures[SIZES - 1].texels_a_radius / (1.2 * TEXELS_A_PIXEL * pixels_a_radius), 1.0));
    vec2 texels_a_metre = picture.texels_a_radius / reach;
    float density = radius * radius / (reach.x * reach.y);
    if (is_proxy(instance)) {
        // As wide as its trees stand and as tall as they look, with all of their area in it.
        float width = width_of(instance);
        reach = vec2(0.55 * length(vec2(width, radius)), length(vec2(radius, 0.5 * width * basis[2].y)));
        texels_a_metre = vec2(0.5, picture.texels_a_radius) / reach;
        density = count_of(instance) * radius * radius / (reach.x * reach.y);
    }
    uint box_bits = texelFetch(view_boxes, int(set * VIEWS + view)).x;
    vec4 box = vec4(uvec4(box_bits) >> uvec4(0, 8, 16, 24) & 0xffu);
    box = (box - 0.5 * vec2(picture.width, picture.height).xyxy) / texels_a_metre.xyxy;
    uvec3 words = uvec3(
        picture.first_texel + view * picture.width * picture.height,
        picture.width | picture.height << 8 | packSnorm4x8(vec4(0.0, 0.0, turn)),
        floatBitsToUint(abs(density - 1.0) < 1e-3 && !is_proxy(instance) ? 0.0 : density));

    // Near: the stencil of the four tiles that the published shader would blend.
    if (range < tiles.near_distance && !is_proxy(instance)) {
        vec2 share;
        uvec2 group = tile_group(to_eye, share);
        words = uvec3(stencil_start(species, group), packUnorm2x16(share), instance.look);
        texels_a_metre = vec2(float(ATLAS_TILE_SIZE / 2) / radius);
        box = vec4(-1.0, -1.0, 1.0, 1.0) * vec2(forest.species[species].half_width + 0.03, 1.0).xyxy * radius;
        atomicMax(near_count, number + 1);
    }

    vec2 scale = sprite_scale(centre, texels_a_metre);
    sprites[2 * number] = floatBitsToUint(vec4(centre, scale.x));
    sprites[2 * number + 1] = uvec4(floatBitsToUint(scale.y), words);
    uvec4 pixels = box.x < box.z ? pixels_of(centre, basis, box) : uvec4(0);
    boxes[number] = pixels.xz | pixels.yw << 16;

    uvec2 first = pixels.xy / TILE, count = (pixels.zw + TILE - 1) / TILE - first;
    for (uint i = 0; i < count.x + count.y; i++) {
        uint line = i < count.x ? first.x + i : tiles.count.x + first.y + i - count.x;
        atomicOr(lines[line_index(line, number / 128) * 4 + number / 32 % 4], 1u << number % 32);
    }
}
