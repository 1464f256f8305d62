// The one light of every study: a sun and a flat sky.

const vec3 TO_SUN = normalize(vec3(0.4, 0.8, 0.45));
const float SUN_LIGHT = 0.8;
const float SKY_LIGHT = 0.35;

// `normal` is a unit vector in world space.
vec3 shade(vec3 albedo, vec3 normal) {
#ifdef DEBUG_NORMALS
    vec3 shown = normal * 0.5 + 0.5;
    return shown * shown;
#else
    return albedo * (SUN_LIGHT * max(dot(normal, TO_SUN), 0.0) + SKY_LIGHT);
#endif
}
