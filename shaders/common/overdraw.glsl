// What each layer adds in the overdraw view. From black, layers add up through red and yellow to white.

const vec3 OVERDRAW_LAYER = vec3(1.0 / 8.0, 1.0 / 48.0, 1.0 / 200.0);
