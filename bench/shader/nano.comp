#version 450
#extension GL_GOOGLE_include_directive : require
// The first active cell, by the hierarchical DDA of NanoVDB's shader header.
#include "rays.glsl"

layout(std430, binding = 0) readonly buffer Grid { uint pnanovdb_buf_data[]; };
#define PNANOVDB_GLSL
#define PNANOVDB_HDDA
#include "PNanoVDB.h"

// Its own loop jumps a whole cell after each step, and so misses many more.
const float nudge = 0.001;

Answer firstActive(Ray ray) {
    pnanovdb_buf_t grid;
    pnanovdb_tree_handle_t tree = pnanovdb_grid_get_tree(grid, pnanovdb_grid_handle_t(pnanovdb_address_null()));
    pnanovdb_root_handle_t root = pnanovdb_tree_get_root(grid, tree);
    vec3 low = vec3(pnanovdb_root_get_bbox_min(grid, root));
    vec3 high = vec3(pnanovdb_root_get_bbox_max(grid, root) + 1);
    vec3 direction = normalize(ray.direction);
    float from = ray.tMin * length(ray.direction);
    float to = ray.tMax * length(ray.direction);
    if (!pnanovdb_hdda_ray_clip(low, high, ray.origin, from, direction, to) || from > to) return Answer(ivec3(0), 0);

    pnanovdb_readaccessor_t reader;
    pnanovdb_readaccessor_init(reader, root);
    pnanovdb_hdda_t dda;
    pnanovdb_hdda_init(dda, ray.origin, from, direction, to, 1);
    do {
        dda.tmin += nudge;
        ivec3 cell = ivec3(floor(ray.origin + dda.tmin * direction));
        int edge = int(pnanovdb_readaccessor_get_dim(PNANOVDB_GRID_TYPE_INT32, grid, reader, cell));
        if (pnanovdb_readaccessor_is_active(PNANOVDB_GRID_TYPE_INT32, grid, reader, cell)) return Answer(cell, 1);
        pnanovdb_hdda_update(dda, ray.origin, direction, edge);
    } while (pnanovdb_hdda_step(dda));
    return Answer(ivec3(0), 0);
}

void main() { answers[gl_GlobalInvocationID.x] = firstActive(rays[gl_GlobalInvocationID.x]); }
