// OpenVDB, in a form that Clang 22 compiles too.
#pragma once

#include <boost/mpl/integral_c.hpp>
#include <type_traits>

// Boost 1.74 names the values before and after each enumerator, which is an error where they are out of range.
template <class Enum, Enum Value>
    requires std::is_enum_v<Enum>
struct mpl_::integral_c<Enum, Value> : std::integral_constant<Enum, Value> {};  // NOLINT(readability-identifier-naming)

#include <openvdb/math/DDA.h>
#include <openvdb/math/Ray.h>
#include <openvdb/openvdb.h>
#include <openvdb/tools/Prune.h>
