// What the passes that find and sort the visible trees share.
//
// The sort is a counting sort into buckets by distance. Each bucket is also a linked list, along which an
// instance later finds its exact rank, so the order of the atomics leaves no trace.

#include "forest/forest.glsl"
#include "forest/work.glsl"

// Its twin is in src/studies/forest/visible.rs.
layout(push_constant, scalar) uniform Cull {
    uvec2 level_size;
    uint level_first;
    uint level;
    float side;           // Of this level's cells.
    float merge_distance; // Beyond this, they are drawn as proxies.
    uint capacity;        // Of the instances.
    uint queue_capacity;  // Of the cells of one level.
    float nearest_squared;
    float middle_squared; // Half of the buckets lie within this, less the above.
    uint buckets;
    vec2 range;           // Only trees whose planes lie this far off are wanted.
    float proxy_margin;   // How many pixels a proxy may reach past its cell. Below 0, none is wanted.
} cull;

const uint NONE = 0;            // Links count from 1.
const uint CULLED = 0xffffffffu;
const uint LANES_A_LEAF = 4;
const uint BUCKETS_A_BLOCK = 64;

struct Bucket {
    uint count;
    uint last;
};

layout(binding = 7) writeonly buffer Unsorted { uvec4 unsorted[]; };
layout(binding = 8) writeonly buffer Links { uvec4 links[]; }; // Distance, a tie-breaker, the next link, bucket.
layout(binding = 9) buffer Buckets { Bucket buckets[]; };
layout(binding = 10) buffer Leaves { uvec2 leaves[]; };        // A cell's place, and its first instance.

uvec2 unpack_place(uint place) { return uvec2(place & 0xffffu, place >> 16); }
uint cell_index(uvec2 place) { return cull.level_first + place.y * cull.level_size.x + place.x; }

// Fills a reserved place among the instances. `id` is the same in every frame.
void submit(uint slot, Instance instance, uint id, bool is_visible) {
    instance.centre = off_the_pole(instance.centre);
    // Every pass must round this alike, or a tree could fall between two ranges.
    precise vec3 plane = to_plane(instance.centre);
    precise float squared = plane.x * plane.x + plane.y * plane.y + plane.z * plane.z;
    is_visible = is_visible && (is_proxy(instance) || squared >= cull.range.x * cull.range.x && squared < cull.range.y * cull.range.y);
    float beyond = max(squared - cull.nearest_squared, 0.0);
    uint bucket = min(uint((1.0 - cull.middle_squared / (beyond + cull.middle_squared)) * float(cull.buckets)), cull.buckets - 1);
    uint next = NONE;
    if (is_visible) {
        unsorted[slot] = words_from(instance);
        atomicAdd(buckets[bucket].count, 1);
        next = atomicExchange(buckets[bucket].last, slot + 1);
    }
    links[slot] = uvec4(floatBitsToUint(squared), id, next, is_visible ? bucket : CULLED);
}

// Whether a sphere may be seen. Small trees are drawn up to a pixel larger than they are.
bool in_view(vec3 centre, float radius) {
    return !bool(CULL) || sphere_in_frustum(centre, radius + distance(centre, frame.cull_eye) / frame.focal_pixels);
}
