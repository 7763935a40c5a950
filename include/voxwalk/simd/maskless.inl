// The operations on sets of lanes, for instruction sets that have no mask registers.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "standalone.inl"
#endif

VOXWALK_ALWAYS_INLINE Ints packingOrder(unsigned lanes) noexcept { return orderAt(laneOrders.packing[lanes]); }
VOXWALK_ALWAYS_INLINE Ints spreadingOrder(unsigned lanes) noexcept { return orderAt(laneOrders.spreading[lanes]); }

VOXWALK_ALWAYS_INLINE Ints commonOrFirst(Ints a, Ints b) noexcept { return a & (b | ((a & b) == 0)); }

VOXWALK_ALWAYS_INLINE Ints selectLanes(unsigned lanes, Ints yes, Ints no) noexcept {
    const auto own = load<Ints>(ownBits);
    return (static_cast<std::int32_t>(lanes) & own) == own ? yes : no;
}

VOXWALK_ALWAYS_INLINE void storeLanes(void* to, unsigned lanes, Ints a) noexcept {
    store(to, selectLanes(lanes, a, load<Ints>(to)));
}

VOXWALK_ALWAYS_INLINE unsigned nonZeroLanes(Ints a) noexcept { return allLanes ^ laneBits(a == 0); }
VOXWALK_ALWAYS_INLINE bool isAnySet(Ints mask) noexcept { return laneBits(mask) != 0; }
