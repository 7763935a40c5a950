// Two ways to find a ray's first active cell with NanoVDB, on the host or on a GPU.
#pragma once

#include <nanovdb/NanoVDB.h>
#include <nanovdb/util/HDDA.h>
#include <nanovdb/util/Ray.h>

#include <cmath>
#include <cstdint>
#include <voxwalk/walk.hpp>

namespace bench::nano {

using Grid = nanovdb::NanoGrid<std::int32_t>;
using Reader = nanovdb::DefaultReadAccessor<std::int32_t>;
using Ray = nanovdb::Ray<float>;

/// NanoVDB's step sizes assume a unit direction.
VOXWALK_INLINE Ray toRay(const voxwalk::Ray3f& ray) {
    const auto& [o, d, tMin, tMax] = ray;
    const float length = sqrtf(dot(d, d));
    return {{o.x, o.y, o.z}, nanovdb::Vec3f(d.x, d.y, d.z) / length, tMin * length, tMax * length};
}

/// NanoVDB's own hierarchical DDA, which jumps a cell at each change of level and so cuts corners.
struct FirstActive {
    VOXWALK_INLINE static bool find(Reader& reader, Ray ray, nanovdb::Coord& cell) {
        float t = 0;
        return nanovdb::firstActive(ray, reader, cell, t);
    }
};

/// Its DDA nested through the levels, which makes no such jump.
struct ByLevels {
    VOXWALK_INLINE static bool find(Reader& reader, Ray ray, nanovdb::Coord& cell) {
        return ray.clip(reader.root().bbox()) && findInNodes<128, 8, 1>(reader, ray, ray.t0(), ray.t1(), cell);
    }

private:
    template <int Edge, int... Finer>
    VOXWALK_INLINE static bool findInNodes(Reader& reader, const Ray& ray, float from, float to, nanovdb::Coord& cell) {
        nanovdb::HDDA<Ray> nodes;
        nodes.init(ray, from, to, Edge);
        do {
            const nanovdb::Coord corner = nodes.voxel();
            if constexpr (sizeof...(Finer) > 0) {
                if (reader.getDim(corner, ray) < Edge) {
                    if (findInNodes<Finer...>(reader, ray, nodes.time(), nodes.next(), cell)) return true;
                    continue;
                }
            }
            if (reader.isActive(corner)) {
                cell = Edge == 1 ? corner : nanovdb::Coord::Floor(ray(nodes.time()));
                cell.maxComponent(corner).minComponent(corner.offsetBy(Edge - 1));
                return true;
            }
        } while (nodes.step());
        return false;
    }
};

}  // namespace bench::nano
