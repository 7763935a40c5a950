/// @file
/// The volume on a GPU, batches on a stream, and the renderer. Compile it with nvcc.
///
/// The walker, traceCell, occluded, forEachHit and forEachRun work in your own kernels. nvcc takes only C++20, so all
/// that this header includes must compile as that.
#pragma once

#ifndef __CUDACC__
#error "voxwalk/cuda.hpp needs a CUDA compiler"
#endif

#include "cuda/device_renderer.hpp"
#include "cuda/device_volume.hpp"
#include "cuda/launches.hpp"
#include "octree/changes.hpp"
#include "query/all_hits.hpp"
#include "walk/range.hpp"
