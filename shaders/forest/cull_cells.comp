#version 460
// One level of the descent through the pyramid. A cell is dropped, drawn as its proxies, or opened.

#include "forest/cells.glsl"
#include "forest/cull.glsl"

layout(local_size_x = GROUP) in;

layout(binding = 11) buffer Queues { uint queues[]; }; // Opened cells. Levels take turns with the two halves.

void main() {
    uint parent = gl_GlobalInvocationID.x / 4, child = gl_GlobalInvocationID.x % 4;
    if (parent >= lists[CELLS + cull.level + 1].count) return;
    uvec2 place = unpack_place(queues[(~cull.level & 1) * cull.queue_capacity + parent]) * 2 + uvec2(child & 1, child >> 1);
    if (any(greaterThanEqual(place, cull.level_size))) return;

    uint index = cell_index(place), slot;
    Cell cell = read_cell(index, place, cull.side);
    vec3 middle = cell.corner + cell.size / 2.0 + forest.crown_centre;
    bool is_merged = distance(middle, frame.cull_eye) > cull.merge_distance;
    // A proxy reaches a little past its cell.
    float radius = length(cell.size) * (is_merged ? 1.0 : 0.5) + forest.crown_radius;
    if (cell.trees == 0 || !in_view(middle, radius)) return;

    if (is_merged) {
        if (!reserve(INSTANCES, forest.species_count, 1, cull.capacity, slot)) return;
        for (uint species = 0; species < forest.species_count; species++) {
            Instance proxy = read_proxy(index, species, cell);
            submit(slot + species, proxy, ~(index * MAX_SPECIES + species), is_proxy(proxy));
        }
        return;
    }
#if LAST_LEVEL
    uint first;
    if (reserve(INSTANCES, cell.trees, 1, cull.capacity, first) && reserve(LEAVES, 1, LANES_A_LEAF, cull.queue_capacity, slot)) {
        leaves[slot] = uvec2(place.x | place.y << 16, first);
    }
#else
    if (reserve(CELLS + cull.level, 1, 4, cull.queue_capacity, slot)) {
        queues[(cull.level & 1) * cull.queue_capacity + slot] = place.x | place.y << 16;
    }
#endif
}
