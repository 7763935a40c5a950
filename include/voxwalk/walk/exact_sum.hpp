// The exact sign of a short sum of products. It uses only integers, so no floating-point mode can change it.
#pragma once

#include <cstdint>

#include "../support/floats.hpp"
#include "../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A finite double as mantissa * 2^exponent, with |mantissa| < 2^53.
struct Dyadic {
    std::int64_t mantissa;
    int exponent;
};

VOXWALK_INLINE Dyadic decoded(const double& value) noexcept {
    using Format = FloatFormat<double>;
    const std::uint64_t magnitude = magnitudeBits(value);
    const bool isNormal = magnitude >= Format::smallestNormal;
    const std::uint64_t fraction = magnitude % Format::smallestNormal;
    const auto mantissa = static_cast<std::int64_t>(isNormal ? fraction + Format::smallestNormal : fraction);
    return {rankOf(value) < 0 ? -mantissa : mantissa, exponentOf(value) + int{!isNormal} - Format::fractionBits};
}

/// A sum of up to eight products of finite doubles.
class ExactSum {
public:
    VOXWALK_HOST_DEVICE void add(const double& a, const double& b) noexcept { addProduct(decoded(a), decoded(b)); }

    VOXWALK_HOST_DEVICE void subtract(const double& a, const double& b) noexcept {
        const Dyadic first = decoded(a);
        addProduct({-first.mantissa, first.exponent}, decoded(b));
    }

    /// -1, 0 or 1.
    [[nodiscard]] VOXWALK_HOST_DEVICE int sign() const noexcept {
        // There are at most 24 terms, each below 2^54 in its own units, and they come in falling order of those. So
        // what is left is below 2^59 in the next term's units, and a sum that has reached that cannot change sign.
        constexpr int decisiveBits = 59;
        std::int64_t sum = 0;
        for (int i = 0; i < count_; ++i) {
            if (sum != 0) {
                const int gap = terms_[i - 1].exponent - terms_[i].exponent;
                if (highestBit(static_cast<std::uint64_t>(sum < 0 ? -sum : sum)) + gap >= decisiveBits) break;
                sum *= std::int64_t{1} << gap;
            }
            sum += terms_[i].mantissa;
        }
        return int{sum > 0} - int{sum < 0};
    }

private:
    /// Splits each mantissa at 27 bits, into a high part of at most 2^26 and a low part below 2^27.
    VOXWALK_HOST_DEVICE void addProduct(const Dyadic& a, const Dyadic& b) noexcept {
        constexpr int split = 27;
        constexpr std::int64_t lowBits = (std::int64_t{1} << split) - 1;
        const std::int64_t aHigh = a.mantissa >> split;
        const std::int64_t bHigh = b.mantissa >> split;
        const std::int64_t aLow = a.mantissa & lowBits;
        const std::int64_t bLow = b.mantissa & lowBits;
        const int exponent = a.exponent + b.exponent;
        insert({aHigh * bHigh, exponent + 2 * split});
        insert({aHigh * bLow + aLow * bHigh, exponent + split});
        insert({aLow * bLow, exponent});
    }

    VOXWALK_HOST_DEVICE void insert(const Dyadic& term) noexcept {
        if (term.mantissa == 0) return;
        int at = count_++;
        for (; at > 0 && terms_[at - 1].exponent < term.exponent; --at) terms_[at] = terms_[at - 1];
        terms_[at] = term;
    }

    Dyadic terms_[24];
    int count_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
