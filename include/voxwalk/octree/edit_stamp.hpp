// Lets debug builds notice that a view is older than its volume's last edit.
//
// A view cannot ask its volume, which may have moved or gone. So each edit posts the volume's new stamp in a table, and
// a view looks there. Volumes that share a slot, and files built with NDEBUG, can only make it miss a fault.
#pragma once

#include <atomic>
#include <cassert>
#include <cstdint>

#include "../support/compiler.hpp"

namespace voxwalk::detail {

inline constinit std::atomic<std::uint64_t> latestStamps[1024] = {};
inline constinit std::atomic<std::uint64_t> volumesStamped = 0;

/// A number for the volume in the high bits, and a count of its edits in the low ones. Zero is never stale.
class EditStamp {
public:
    /// Makes every earlier copy stale.
    VOXWALK_ALWAYS_INLINE void advance() noexcept {
#ifndef NDEBUG
        if (value_ == 0) {
            // The address tells apart the tables of shared libraries.
            const std::uint64_t number = ++volumesStamped + reinterpret_cast<std::uintptr_t>(latestStamps);
            value_ = (number * 0x9e3779b97f4a7c15 >> editBits | 1) << editBits;
        }
        ++value_;
        slot().store(value_, std::memory_order_relaxed);
#endif
    }

    VOXWALK_INLINE void assertFresh() const noexcept {
#if !defined(NDEBUG) && !defined(__CUDA_ARCH__)
        const std::uint64_t latest = slot().load(std::memory_order_relaxed);
        assert((latest <= value_ || latest >> editBits != value_ >> editBits) &&
               "voxwalk: the volume was edited from inside a visitor, or after this view or cursor was made");
#endif
    }

private:
    static constexpr int editBits = 24;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::atomic<std::uint64_t>& slot() const noexcept {
        return latestStamps[value_ >> 54];
    }

    std::uint64_t value_ = 0;
};

}  // namespace voxwalk::detail
