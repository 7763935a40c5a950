// Lets an editor open a kernel's file by itself. No build reads this.
//
// In a build, the file is read inside an instruction set's namespace, with VOXWALK_LANES defined and after the files
// that it needs. Opened by itself, it includes those files, and sees the names of one instruction set through this one.
#pragma once

#include "avx2.hpp"
#include "per_axis.hpp"
#include "vector128.hpp"

using namespace voxwalk;
using namespace voxwalk::detail;
#ifdef VOXWALK_HAS_AVX2
using namespace voxwalk::detail::avx2;
#else
using namespace voxwalk::detail::vector128;
#endif
