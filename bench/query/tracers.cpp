#include "tracers.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <print>
#include <utility>

#include "common/race.hpp"
#include "common/textbook.hpp"
#include "common/vdb.hpp"

#ifdef BENCH_HAS_EMBREE
#include "common/embree.hpp"
#endif
#ifdef BENCH_HAS_OCTOMAP
#include <octomap/OcTree.h>
#endif

namespace bench {
namespace {

using Found = std::optional<vw::Vec3i>;

/// For the libraries that have one query for both questions, and no batches.
Tracer tracerOf(const char* name, const CellFinder& find) {
    const auto answer = [find](const RaySet& set) {
        FoundCells cells(set.rays.size());
        find(set.rays, cells);
        return cells;
    };
    const auto makeRun = [find](const RaySet& set) {
        return [find, &set, cells = FoundCells(set.rays.size())]() mutable { find(set.rays, cells); };
    };
    return {name, makeRun, answer, true};
}

/// For a `Grid` that is built from a volume, and has find(ray).
template <class Grid>
void addGrid(std::vector<Tracer>& tracers, const char* name, const Volume& volume) {
    if (!Grid::canHold(volume.bounds())) {
        std::println("The scene is too large for {}.", name);
        return;
    }
    tracers.push_back(tracerOf(name, [grid = std::make_shared<const Grid>(volume)](auto rays, auto cells) {
        std::ranges::transform(rays, cells.begin(), [&](const vw::Ray3f& ray) { return grid->find(ray); });
    }));
}

/// The usual slab test, so that a cell-by-cell loop does not wander outside the scene.
vw::Ray3f clippedTo(const vw::Box3i& box, vw::Ray3f ray) {
    for (int i = 0; i < 3; ++i) {
        const float low = (static_cast<float>(box.min[i]) - ray.origin[i]) / ray.direction[i];
        const float high = (static_cast<float>(box.max[i]) - ray.origin[i]) / ray.direction[i];
        ray.tMin = std::max(ray.tMin, std::min(low, high));
        ray.tMax = std::min(ray.tMax, std::max(low, high));
    }
    return ray;
}

/// The textbook loop over one bit a cell.
class DenseGrid {
public:
    static bool canHold(const vw::Box3i& bounds) { return cellsIn(bounds) <= 0x1p34; }

    explicit DenseGrid(const Volume& volume)
        : bounds_(volume.bounds()), size_(bounds_.extent()), solid_(static_cast<std::size_t>(cellsIn(bounds_))) {
        volume.forEachCell([&](const vw::Vec3i& cell, vw::Voxel) { solid_[indexOf(cell)] = true; });
    }

    [[nodiscard]] Found find(const vw::Ray3f& ray) const {
        const vw::Ray3f inside = clippedTo(bounds_, ray);
        Found found;
        if (inside.tMin >= inside.tMax) return found;
        textbookWalk(inside, [&](const vw::Vec3i& cell, float) {
            if (bounds_.contains(cell) && solid_[indexOf(cell)]) found = cell;
            return !found;
        });
        return found;
    }

private:
    static double cellsIn(const vw::Box3i& box) {
        const vw::Vec3d size = box.extent().as<double>();
        return size.x * size.y * size.z;
    }

    [[nodiscard]] std::size_t indexOf(const vw::Vec3i& cell) const {
        const vw::Vec3i at = cell - bounds_.min;
        return static_cast<std::size_t>(at.x + size_.x * (at.y + size_.y * at.z));
    }

    vw::Box3i bounds_;
    vw::Vec<std::int64_t, 3> size_;
    std::vector<bool> solid_;
};

#ifdef BENCH_HAS_OCTOMAP
/// OctoMap's castRay, on a pruned tree of unit cells.
class OctoMap : octomap::OcTree {
public:
    static bool canHold(const vw::Box3i& bounds) {
        constexpr int reach = keyOfZero - 16;
        return vw::Box3i{vw::Vec3i::all(-reach), vw::Vec3i::all(reach)}.encloses(bounds);
    }

    explicit OctoMap(const Volume& volume) : OcTree(1), bounds_(volume.bounds()) {
        root = new octomap::OcTreeNode;  // the base class owns it
        tree_size = 1;
        volume.forEachRegion([&](const vw::Box3i& cube, vw::Voxel) { addCube(cube); });
        prune();
    }

    [[nodiscard]] Found find(const vw::Ray3f& ray) const {
        const auto [origin, direction, tMin, tMax] = clippedTo(bounds_, ray);
        if (tMin >= tMax) return std::nullopt;
        const vw::Vec3f start = origin + direction * tMin;
        // castRay measures its range to cell centres, so at the scene's edge it needs a margin.
        const float range = (tMax - tMin) * length(direction) + (tMax < ray.tMax ? 1.0F : 0.0F);
        octomap::point3d end;
        const bool hit = castRay({start.x, start.y, start.z}, {direction.x, direction.y, direction.z}, end,
                                 /*ignoreUnknown=*/true, range);
        return hit ? Found(cellOf({end.x(), end.y(), end.z()})) : std::nullopt;
    }

private:
    static constexpr int keyOfZero = 1 << 15;

    /// The regions of a whole volume are aligned cubes, so each is one node. updateNode would take a call a cell.
    void addCube(const vw::Box3i& cube) {
        const vw::Vec3i key = cube.min + vw::Vec3i::all(keyOfZero);
        octomap::OcTreeNode* node = root;
        for (int edge = keyOfZero; edge >= cube.extent().x; edge /= 2) {
            const auto isUpper = [&](int axis) { return unsigned{(key[axis] & edge) != 0} << axis; };
            const unsigned child = isUpper(0) | isUpper(1) | isUpper(2);
            node = nodeChildExists(node, child) ? getNodeChild(node, child) : createNodeChild(node, child);
        }
        node->setLogOdds(getClampingThresMaxLog());
    }

    vw::Box3i bounds_;
};
#endif

#ifdef BENCH_HAS_EMBREE
/// The cell behind the face that Embree reports. The point is worked out again in double, so that only the choice of
/// face can make it wrong.
vw::Vec3i cellBehind(const vw::Ray3f& ray, const RTCRayHit& query) {
    const int axis = query.hit.Ng_x != 0 ? 0 : query.hit.Ng_y != 0 ? 1 : 2;
    const vw::Vec3d origin = ray.origin.as<double>();
    const vw::Vec3d direction = ray.direction.as<double>();
    const double plane = std::round(origin[axis] + direction[axis] * query.ray.tfar);
    vw::Vec3d point = origin + direction * ((plane - origin[axis]) / direction[axis]);
    point[axis] = plane + std::copysign(0.5, direction[axis]);
    return vw::Vec3i::from([&](int i) { return static_cast<int>(std::floor(point[i])); });
}

void addEmbree(std::vector<Tracer>& tracers, const Volume& volume) {
    const auto embree = std::make_shared<const Embree>(volume);
    const auto answer = [embree](const RaySet& set) {
        FoundCells cells;
        for (const vw::Ray3f& ray : set.rays) {
            const RTCRayHit query = embree->trace(ray, set.anyHit);
            const bool missed = query.ray.tfar == ray.tMax;
            cells.push_back(missed ? Found() : set.anyHit ? vw::Vec3i{} : cellBehind(ray, query));
        }
        return cells;
    };
    using enum Embree::Mode;
    for (const Embree::Mode mode : {single, coherentPackets, incoherentPackets}) {
        const auto makeRun = [embree, mode](const RaySet& set) {
            return [embree, mode, &set, ends = std::vector<float>(set.rays.size())]() mutable {
                embree->trace(set.rays, set.anyHit, mode, ends);
            };
        };
        tracers.push_back({mode == single ? embreeSingle : embreeBest, makeRun, answer});
    }
}
#endif

#ifdef BENCH_HAS_OPENVDB
void addVdb(std::vector<Tracer>& tracers, const Volume& volume) {
    // One voxel for all, so that as much as possible merges into tiles.
    std::vector<FilledBox> regions;
    volume.forEachRegion([&](const vw::Box3i& region, vw::Voxel) { regions.push_back({region, colour(1)}); });
    VdbVolume vdb;
    vdb.build(regions);
    for (const CellFinder& find : vdb.nanoFinders()) tracers.push_back(tracerOf("NanoVDB", find));
    tracers.push_back(tracerOf("OpenVDB", vdb.finder()));
}
#endif

}  // namespace

std::vector<Tracer> peerTracers(const Volume& volume) {
    std::vector<Tracer> tracers;
#ifdef BENCH_HAS_EMBREE
    addEmbree(tracers, volume);
#endif
#ifdef BENCH_HAS_OPENVDB
    addVdb(tracers, volume);
#endif
#ifdef BENCH_HAS_OCTOMAP
    addGrid<OctoMap>(tracers, "OctoMap", volume);
#endif
    addGrid<DenseGrid>(tracers, "textbook loop", volume);
    return tracers;
}

}  // namespace bench
