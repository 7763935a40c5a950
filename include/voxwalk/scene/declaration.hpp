// The names by which the renderer draws a scene, without making those who have none compile it.
#pragma once

#include <cstddef>

#include "../octree/voxel.hpp"
#include "../walk/rules.hpp"

namespace voxwalk {

template <VoxelType V = Voxel>
class Scene;

template <class V>
struct SceneHit;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Traces a batch. `toCells(number, line, object, placement)` converts the line of that number for an object.
template <class V, class Lines, class Output, class Filter, class ToCells>
std::size_t traceSceneBatch(const Scene<V>& scene, const Lines& given, Output& output, Rules rules, Filter& filter,
                            const ToCells& toCells);

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
