// What both shaders read and write. shader.cpp has the same structs.
layout(local_size_x = 64) in;

struct Ray {
    vec3 origin;
    float tMin;
    vec3 direction;
    float tMax;
};

struct Answer {
    ivec3 cell;
    uint found;
};

layout(std430, binding = 1) readonly buffer Rays { Ray rays[]; };
layout(std430, binding = 2) writeonly buffer Answers { Answer answers[]; };
