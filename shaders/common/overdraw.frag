#version 460
// Stands in for every fragment shader in the overdraw view. Layers add up through red and yellow to white.

layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(1.0 / 8.0, 1.0 / 48.0, 1.0 / 200.0, 0.0);
}
