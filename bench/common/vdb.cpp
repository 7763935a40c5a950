#include "vdb.hpp"

#include "openvdb.hpp"

#ifdef BENCH_HAS_NANOVDB
#include <nanovdb/util/OpenToNanoVDB.h>

#include "nano.hpp"
#endif

#include <algorithm>
#include <bit>
#include <cmath>

namespace bench {
namespace {

using Tree = openvdb::Int32Tree;
using Found = std::optional<vw::Vec3i>;

// Unregistered accessors are the fastest, and none outlives a change to the tree's shape.
using Writer = openvdb::tree::ValueAccessor<Tree, false>;
using Reader = openvdb::tree::ValueAccessor<const Tree, false>;

openvdb::Coord toCoord(const vw::Vec3i& cell) { return {cell.x, cell.y, cell.z}; }
openvdb::CoordBBox toCoords(const vw::Box3i& box) { return {toCoord(box.min), toCoord(box.max).offsetBy(-1)}; }
std::int32_t toValue(vw::Voxel voxel) { return std::bit_cast<std::int32_t>(voxel); }

template <class Source>
std::uint32_t sumValues(const Source& source, std::span<const vw::Vec3i> cells) {
    std::uint32_t sum = 0;
    for (const vw::Vec3i& cell : cells) sum += static_cast<std::uint32_t>(source.getValue(toCoord(cell)));
    return sum;
}

/// The cell of a solid tile that holds `point`, which is on its surface.
template <class Coord, class Point>
vw::Vec3i cellInTile(const Coord& corner, int edge, const Point& point) {
    return vw::Vec3i::from([&](int i) {
        const auto axis = static_cast<unsigned>(i);
        return std::clamp(static_cast<int>(std::floor(point[i])), corner[axis], corner[axis] + edge - 1);
    });
}

using OpenRay = openvdb::math::Ray<double>;

template <class Node>
Found findInNodes(const Reader& reader, const OpenRay& ray, double from, double to) {
    openvdb::math::DDA<OpenRay, Node::TOTAL> nodes(ray, from, to);
    do {
        const Node* const node = reader.probeConstNode<Node>(nodes.voxel());
        if (node == nullptr) {
            if (reader.isValueOn(nodes.voxel())) return cellInTile(nodes.voxel(), Node::DIM, ray(nodes.time()));
        } else if constexpr (Node::LEVEL > 0) {
            using Child = Node::ChildNodeType;
            if (const Found found = findInNodes<Child>(reader, ray, nodes.time(), nodes.next())) return found;
        } else {
            openvdb::math::DDA<OpenRay> cells(ray, nodes.time(), nodes.next());
            do {
                const openvdb::Coord& cell = cells.voxel();
                if (reader.isValueOn(cell)) return vw::Vec3i{cell.x(), cell.y(), cell.z()};
            } while (cells.step());
        }
    } while (nodes.step());
    return std::nullopt;
}

#ifdef BENCH_HAS_NANOVDB
template <class Method>
CellFinder nanoFinder(const std::shared_ptr<nanovdb::GridHandle<>>& handle) {
    return [handle](std::span<const vw::Ray3f> rays, std::span<Found> cells) {
        nano::Reader reader = handle->grid<std::int32_t>()->getAccessor();
        std::ranges::transform(rays, cells.begin(), [&](const vw::Ray3f& ray) {
            nanovdb::Coord cell;
            return Method::find(reader, nano::toRay(ray), cell) ? Found({cell[0], cell[1], cell[2]}) : std::nullopt;
        });
    };
}
#endif

}  // namespace

struct VdbVolume::State {
    openvdb::Int32Grid grid;
    Tree& tree = grid.tree();
};

VdbVolume::VdbVolume() : state_(std::make_shared<State>()) {}

VdbVolume::VdbVolume(const VdbVolume& other) { *this = other; }

VdbVolume& VdbVolume::operator=(const VdbVolume& other) {
    if (this == &other) return *this;
    state_ = std::make_shared<State>();
    state_->tree.root() = other.state_->tree.root();
    return *this;
}

VdbVolume::~VdbVolume() = default;

void VdbVolume::build(std::span<const FilledBox> boxes) {
    constexpr std::uint64_t fewCells = 64;  // for which the accessor beats a fill from the root
    Writer writer(state_->tree);
    for (const auto& [box, voxel] : boxes) {
        const openvdb::CoordBBox cells = toCoords(box);
        if (cells.volume() > fewCells) {
            writer.clear();
            fillBox(box, voxel);
        } else {
            for (const openvdb::Coord& cell : cells) writer.setValue(cell, toValue(voxel));
        }
    }
    openvdb::tools::prune(state_->tree, 0, /*threaded=*/false);
}

void VdbVolume::fillBox(const vw::Box3i& box, vw::Voxel voxel) {
    state_->tree.root().fill(toCoords(box), toValue(voxel), /*active=*/true);
}

void VdbVolume::eraseBox(const vw::Box3i& box) { state_->tree.root().fill(toCoords(box), 0, /*active=*/false); }

void VdbVolume::erase(std::span<const vw::Sphere> spheres) {
    Writer writer(state_->tree);
    for (const vw::Sphere& sphere : spheres) {
        const vw::Vec3d centre = sphere.centre - vw::Vec3d::all(0.5);
        for (const openvdb::Coord& cell : toCoords(sphere.bounds())) {
            const vw::Vec3d offset = vw::Vec3i{cell.x(), cell.y(), cell.z()}.as<double>() - centre;
            if (dot(offset, offset) <= sphere.radius * sphere.radius) writer.setValueOff(cell, 0);
        }
    }
}

void VdbVolume::putCells(std::span<const vw::Vec3i> cells) {
    Writer writer(state_->tree);
    for (std::size_t i = 0; i < cells.size(); ++i) writer.setValue(toCoord(cells[i]), toValue(colour(i)));
}

void VdbVolume::eraseCells(std::span<const vw::Vec3i> cells) {
    Writer writer(state_->tree);
    for (const vw::Vec3i& cell : cells) writer.setValueOff(toCoord(cell), 0);
}

std::uint32_t VdbVolume::sumCached(std::span<const vw::Vec3i> cells) const {
    return sumValues(Reader(state_->tree), cells);
}

std::uint32_t VdbVolume::sumUncached(std::span<const vw::Vec3i> cells) const { return sumValues(state_->tree, cells); }

std::uint64_t VdbVolume::cellCount() const { return state_->tree.activeVoxelCount(); }

std::size_t VdbVolume::memoryBytes() const { return state_->tree.memUsage(); }

CellFinder VdbVolume::finder() const {
    const openvdb::CoordBBox active = state_->grid.evalActiveVoxelBoundingBox();
    const openvdb::BBoxd bounds(active.min().asVec3d(), active.getEnd().asVec3d());
    return [state = state_, bounds](std::span<const vw::Ray3f> rays, std::span<Found> cells) {
        // A scene spans few of the root's 4096-cell children, so the search starts one level down.
        using Lower = Tree::RootNodeType::ChildNodeType::ChildNodeType;
        const Reader reader(state->tree);
        std::ranges::transform(rays, cells.begin(), [&](const vw::Ray3f& ray) {
            const auto& [o, d, tMin, tMax] = ray;
            const OpenRay open({o.x, o.y, o.z}, {d.x, d.y, d.z}, tMin, tMax);
            double from = 0;
            double to = 0;
            return open.intersects(bounds, from, to) ? findInNodes<Lower>(reader, open, from, to) : std::nullopt;
        });
    };
}

std::vector<CellFinder> VdbVolume::nanoFinders() const {
#ifdef BENCH_HAS_NANOVDB
    const auto handle = std::make_shared<nanovdb::GridHandle<>>(
        nanovdb::openToNanoVDB(state_->grid, nanovdb::StatsMode::BBox, nanovdb::ChecksumMode::Disable));
    return {nanoFinder<nano::FirstActive>(handle), nanoFinder<nano::ByLevels>(handle)};
#else
    return {};
#endif
}

}  // namespace bench
