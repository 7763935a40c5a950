// The sRGB curve in both directions, as polynomials, which are quicker in lanes than tables. Each is a minimax fit.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "triples.inl"
#endif

/// The coefficients run from the constant term up.
template <class... Higher>
VOXWALK_HOST_DEVICE Floats polynomial(Floats x, float constant, Higher... higher) noexcept {
    if constexpr (sizeof...(higher) == 0) {
        return inAllLanes(constant);
    } else {
        return sum(product(x, polynomial(x, higher...)), constant);
    }
}

/// The light of a code from 0 to 255, to within 1.4 parts in 10,000. Black and white are exact.
VOXWALK_HOST_DEVICE inline Floats lightOf(Ints code) noexcept {
    const Floats x = product(toFloats(code), 1.0F / 255);
    const Floats slope =
        polynomial(x, 0.999139129F, 0.964194493F, 0.47174845F, -0.329282198F, 0.278432769F, -0.11270842F);
    return code <= 10 ? product(x, 1 / 12.92F) : sum(product(sum(x, -1.0F), slope), 1.0F);
}

/// The code of a light that is not negative. Above 1, and for a NaN, it is 255.
VOXWALK_HOST_DEVICE inline Words codeOf(Floats light) noexcept {
    // For x = m 2^e, one fit gives m^(1/2.4) and the other 255 * 1.055 * 2^(e/2.4), for e from -9 to 0. They are within
    // 0.18 and 0.2 codes, so decoding and then encoding returns every code.
    const Floats x = light < 1 ? light : inAllLanes(1);
    const auto bits = __builtin_bit_cast(Ints, x);
    const auto m = __builtin_bit_cast(Floats, (bits & 0x7fffff) | 127 << 23);
    const Floats e = toFloats((bits >> 23) - 127);
    const Floats power = product(polynomial(m, 0.531186135F, 0.537560866F, -0.0680871857F),
                                 polynomial(e, 268.875827F, 76.7562572F, 10.2953138F, 0.748076468F, 0.0233961883F));
    const Floats code = x <= 0.0031308F ? product(x, 255 * 12.92F) : sum(power, -255 * 0.055F);
    return Words(truncated(sum(code, 0.5F)));
}
