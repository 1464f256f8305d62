#version 460
// Fixed work whose time follows the device's clock. Runs are compared by it, so it includes nothing and never changes.

layout(local_size_x = 8) in;

layout(binding = 1) writeonly buffer Results { uint results[]; };

void main() {
    uint value = gl_GlobalInvocationID.x;
    for (uint step = 0; step < 32768; step++) {
        value = (value ^ value >> 15) * 2246822519u + step;
    }
    results[gl_GlobalInvocationID.x] = value;
}
