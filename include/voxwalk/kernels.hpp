/// @file
/// Compiles the kernels once for the whole program, so that other files compile quickly and debug builds trace fast.
///
/// Define VOXWALK_SEPARATE_KERNELS for every source file, and include this in exactly one, which should be optimised.
/// The CMake target voxwalk::compiled does both.
#pragma once

#include "support/build.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#error "voxwalk/kernels.hpp needs VOXWALK_SEPARATE_KERNELS defined for the whole program, and is not for .cu files"
#endif

#include "integrate/kernels.hpp"
#include "map/kernels.hpp"
#include "query/batch/kernels.hpp"
#include "query/single/kernels.hpp"
#include "render/kernels.hpp"
#include "scene/kernels.hpp"
#include "simd/processor.hpp"

/// @cond
#ifdef VOXWALK_LINKS_KERNELS  // the single header has this file either way
namespace voxwalk::detail::inline VOXWALK_ENTRIES {

template bool findNext(Search<Ray3f>&) noexcept;
template bool findNext(Search<Ray3d>&) noexcept;
template bool findNext(Search<Segment3f>&) noexcept;
template bool findNext(Search<Segment3d>&) noexcept;

template void traceLines(const Tree&, const Ray3f*, std::size_t, Rules, const Answers&) noexcept;
template void traceLines(const Tree&, const Ray3d*, std::size_t, Rules, const Answers&) noexcept;
template void traceLines(const Tree&, const Segment3f*, std::size_t, Rules, const Answers&) noexcept;
template void traceLines(const Tree&, const Segment3d*, std::size_t, Rules, const Answers&) noexcept;

template unsigned walkChords(ChordLanes<std::int32_t, 2>&, const ImageData&, int) noexcept;
template unsigned walkChords(ChordLanes<std::int32_t, 3>&, const ImageData&, int) noexcept;
template unsigned walkChords(ChordLanes<double, 2>&, const ImageData&, int) noexcept;
template unsigned walkChords(ChordLanes<double, 3>&, const ImageData&, int) noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
#endif
/// @endcond
