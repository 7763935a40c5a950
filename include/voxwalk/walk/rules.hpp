// What a walk does at ties and at its ends.
#pragma once

#include <cstdint>

namespace voxwalk {

/// Which cells a line visits where it crosses two or three planes at exactly the same time.
enum class Ties : std::uint8_t {
    /// One axis at a time, in the order +x, +y, +z, -z, -y, -x. Nothing slips between two diagonal blocks, and A sees B
    /// exactly when B sees A.
    faceConnected,
    /// All tied axes in one step, so that only cells with some length are visited.
    diagonal,
    /// Every cell whose closed cube the line touches. A line inside a grid plane touches both sides.
    supercover,
};

/// What happens to planes that lie exactly at a line's ends.
enum class Ends : std::uint8_t {
    /// Those at the start are behind, and those at the end are not reached: a ray can leave a surface or end on one.
    open,
    /// The first and last cells are those that hold the end points: no cell is lost where two segments join.
    closed,
};

/// The rules of a walk or a query.
struct Rules {
    Ties ties = Ties::faceConnected;  ///< What happens at edges and corners.
    Ends ends = Ends::open;           ///< What happens at the line's ends.
};

}  // namespace voxwalk
