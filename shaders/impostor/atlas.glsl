// The textures of an Impostor, under the names that it binds them by.

layout(binding = 20) uniform sampler2DArray impostor_colours;
layout(binding = 21) uniform sampler2DArray impostor_normals;
layout(binding = 22) uniform sampler2D impostor_table;
