// What each kind of edit does to a cell. The Editor does the rest.
//
// A brush has `bounds`; `stroke`, which says what happens to a whole node above the bricks; and `brick`, which
// returns what a brick becomes: the same leaf, or a new one. One that `fillsBounds` sets every cell of them. One whose
// stroke may be to copy has `subtree`, which returns the copy. One that knows which children of a node it may change
// has `childrenOf`.
#pragma once

#include <cstdint>
#include <optional>

#include "leaves.hpp"
#include "shapes.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

enum class Action : std::uint8_t { keep, erase, fill, copy, descend };

template <class V>
struct Stroke {
    Action action;
    V voxel{};  ///< What to fill with.
};

template <class Brush>
std::uint64_t childrenToEdit(const Brush& brush, const Node& node, const Place& place) {
    const std::uint64_t children =
        place.childrenMeeting(brush.bounds) & (Brush::addsCells ? allChildren : node.occupancy);
    if constexpr (requires { brush.childrenOf(place); }) {
        return children & brush.childrenOf(place);
    } else {
        return children;
    }
}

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
        BrickEdit<V> edit{leaves.expand(leaf)};
        for (const int child : SetBits(place.childrenKnownToMeet(bounds)))
            edit.set(child, source(place.corner + childPosition(child)));
        return leaves.edited(leaf, edit);
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
