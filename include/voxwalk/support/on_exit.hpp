// Work that is done however a scope is left.
#pragma once

#include "compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class Work>
class OnExit {
public:
    explicit OnExit(Work work) noexcept : work_(work) {}
    OnExit(const OnExit&) = delete;
    OnExit& operator=(const OnExit&) = delete;
    ~OnExit() { work_(); }  // NOLINT(bugprone-exception-escape): it is given only work that cannot fail

private:
    Work work_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
