// What each kind of edit does to a cell. The Editor does the rest.
//
// A brush has `bounds`; `stroke`, which says what happens to a whole node above the bricks; and `brick`, which
// returns what a brick becomes: the same leaf, or a new one. One that `fillsBounds` sets every cell of them.
#pragma once

#include <cstdint>
#include <optional>

#include "../cursor.hpp"
#include "../volume_view.hpp"
#include "leaves.hpp"
#include "shapes.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

enum class Action : std::uint8_t { keep, erase, fill, descend };

template <class V>
struct Stroke {
    Action action;
    V voxel{};  ///< What to fill with.
};

enum class ShapeEdit : std::uint8_t { fill, erase, paint };

/// Fills, erases or paints a shape.
template <ShapeEdit Kind, class V, Shape S>
struct ShapeBrush {
    static constexpr bool addsCells = Kind == ShapeEdit::fill;
    static constexpr bool neverErases = Kind != ShapeEdit::erase;
    static constexpr bool fillsBounds = addsCells && std::same_as<S, BoxShape>;
    static constexpr bool followsSurface = true;

    const S& shape;
    V voxel;
    Box3i bounds = shape.bounds();

    template <class Leaves>
    [[nodiscard]] Stroke<V> stroke(const Leaves& leaves, const Node& node, const Place& place) const {
        if (Kind != ShapeEdit::erase && node.form == Form::solid && leaves.holdsOnly(node, voxel))
            return {Action::keep};
        const Coverage coverage = shape.classify(place.box());
        if (coverage == Coverage::outside) return {Action::keep};
        if (coverage == Coverage::across || !bounds.encloses(place.box())) return {Action::descend};
        if (Kind == ShapeEdit::erase) return {Action::erase};
        return {Kind == ShapeEdit::fill || node.form == Form::solid ? Action::fill : Action::descend, voxel};
    }

    template <class Leaves>
    [[nodiscard]] Node brick(Leaves& leaves, const Node& leaf, const Place& place) const {
        std::uint64_t cells = place.childrenKnownToMeet(bounds) & (addsCells ? allChildren : leaf.occupancy);
        if constexpr (!std::same_as<S, BoxShape>) {
            const Coverage coverage = shape.classify(place.box());
            if (coverage == Coverage::outside) return leaf;
            if (coverage == Coverage::across) cells = cellsInShape(shape, place, cells);
        }
        return Kind == ShapeEdit::erase ? leaves.without(leaf, cells) : leaves.with(leaf, cells, voxel);
    }
};

/// Sets each cell of a box to what `source(cell)` returns: a voxel, or nothing.
template <class V, class Source>
struct FunctionBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = false;
    static constexpr bool fillsBounds = false;
    static constexpr bool followsSurface = false;

    Source& source;
    Box3i bounds;

    template <class Leaves>
    [[nodiscard]] static Stroke<V> stroke(const Leaves&, const Node&, const Place&) noexcept {
        return {Action::descend};
    }

    template <class Leaves>
    [[nodiscard]] Node brick(Leaves& leaves, const Node& leaf, const Place& place) const {
        const std::uint64_t cells = place.childrenKnownToMeet(bounds);
        Brick<V> contents = leaves.expand(leaf);
        contents.occupancy &= ~cells;
        for (const int child : SetBits(cells)) {
            const std::optional<V> voxel = source(place.corner + childPosition(child));
            contents.occupancy |= std::uint64_t{voxel.has_value()} << child;
            contents.voxels[child] = voxel.value_or(V{});
        }
        return leaves.make(contents);
    }
};

/// Copies the occupied cells of another volume, moved by `offset`.
template <class V>
struct PasteBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = true;
    static constexpr bool fillsBounds = false;
    static constexpr bool followsSurface = true;

    TreeOf<V> source;
    Vec3i offset;
    Box3i bounds;  ///< The source's bounds, moved.

    /// A cell draws on up to eight of the source's cells of its size. Only where they agree is it settled at once.
    template <class Leaves>
    [[nodiscard]] Stroke<V> stroke(const Leaves&, const Node&, const Place& place) const noexcept {
        const Box3i target = intersection(place.box(), bounds);
        const Box3i drawnOn{target.min - offset, target.max - offset};
        const std::int32_t edge = childEdge(place.level + 1);
        bool isEmpty = true;
        bool isSolid = target == place.box();
        std::optional<V> voxel;
        for (int octant = 0; octant < 8; ++octant) {
            const Vec3i corner = Vec3i::from(
                [&](int i) { return ((octant >> i & 1) != 0 ? drawnOn.max[i] - 1 : drawnOn.min[i]) & -edge; });
            const Node node = source.pool.at({corner, place.level});
            const bool hasChildren = place.level < source.pool.root.level;
            const std::uint64_t drawn =
                hasChildren ? Place{corner, place.level}.childrenKnownToMeet(drawnOn) : allChildren;
            isEmpty = isEmpty && (node.occupancy & drawn) == 0;
            isSolid = isSolid && node.form == Form::solid;
            if (!isSolid) continue;
            const V here = soleVoxel<V>(source.records, node.link);
            isSolid = voxel.value_or(here) == here;
            voxel = here;
        }
        if (isSolid) return {Action::fill, voxel.value_or(V{})};
        return {isEmpty ? Action::keep : Action::descend};
    }

    template <class Leaves>
    [[nodiscard]] Node brick(Leaves& leaves, const Node& leaf, const Place& place) const {
        const Stroke<V> whole = stroke(leaves, leaf, place);
        if (whole.action == Action::keep) return leaf;
        if (whole.action == Action::fill) return leaves.with(leaf, allChildren, whole.voxel);

        Cursor<V> cursor(Access::viewOf(source));
        Brick<V> contents = leaves.expand(leaf);
        for (const int child : SetBits(place.childrenKnownToMeet(bounds))) {
            if (const std::optional<V> voxel = cursor.getCell(place.corner + childPosition(child) - offset)) {
                contents.occupancy |= bitAt(child);
                contents.voxels[child] = *voxel;
            }
        }
        return leaves.make(contents);
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
