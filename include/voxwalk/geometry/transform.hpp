// What may stand after the volume in a query, to say where its cells lie in the world.
#pragma once

#include <concepts>

namespace voxwalk {

template <class T, int N>
class Grid;

template <class T>
class Placement;

/// A three-dimensional Grid, or a Placement.
template <class X>
concept Transform = std::same_as<X, Grid<typename X::Scalar, 3>> || std::same_as<X, Placement<typename X::Scalar>>;

}  // namespace voxwalk
