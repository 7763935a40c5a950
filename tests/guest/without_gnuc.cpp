// clang-cl has the GNU extensions, but does not define __GNUC__. The system's headers here need it, so they come first.
#include <atomic>
#include <cassert>
#include <cstring>

#include "standard.hpp"

#undef __GNUC__  // NOLINT(bugprone-reserved-identifier)

#include <voxwalk/octree.hpp>
#include <voxwalk/simd/dispatch.hpp>

static_assert(voxwalk::detail::vector128::width == 4 && voxwalk::detail::avx2::width == 8);
