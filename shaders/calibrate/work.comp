#version 460
// A chain of hashes. Each step needs the last, so no compiler can shorten it, and time follows `steps`.

#include "common/frame.glsl"

layout(local_size_x = WORKGROUP_SIZE) in;

layout(push_constant, scalar) uniform Work {
    uint count;
    uint steps;
};

layout(binding = 1) writeonly buffer Results { uint results[]; };

void main() {
    uint thread = thread_index();
    uint value = thread + frame.number;
    for (uint step = 0; step < steps; step++) {
        value = hash(value);
    }
    if (thread < count) {
        results[thread] = value;
    }
}
