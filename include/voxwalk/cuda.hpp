/// @file
/// The volume on a GPU, batches on a stream, and the renderer. Compile it with nvcc.
///
/// The walker, traceCell, occluded, forEachHit and forEachRun need nothing from here: call them in your own kernels.
#pragma once

#ifndef __CUDACC__
#error "voxwalk/cuda.hpp needs a CUDA compiler"
#endif

#include "cuda/device_renderer.hpp"
#include "cuda/device_volume.hpp"
#include "cuda/launches.hpp"
#include "voxwalk.hpp"
