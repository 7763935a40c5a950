// Which of two crossings comes first? Exactly, for any floats, in 32-bit integers.
//
// A ray crosses a plane at t = (plane - origin) / speed. With both speeds positive, a comes before b just when
//
//     a.plane b.speed - a.origin b.speed - b.plane a.speed + b.origin a.speed < 0.
//
// Each term is a whole number below 2^55 times a power of two. They are added from the highest power down, until the
// sum is so large that the rest cannot change its sign. Floats are read as bits, so a device may flush denormals.

VOXWALK_CONSTANT uint vwSignBit = 0x80000000u;
VOXWALK_CONSTANT uint vwInfinity = 0x7f800000u;

/// The bits of the float 2^exponent.
VOXWALK_FUNCTION uint vwPowerOfTwo(int exponent) { return uint(127 + exponent) << 23; }

VOXWALK_FUNCTION uint vwMagnitudeOf(uint bits) { return bits & ~vwSignBit; }

/// Integers in the order of the floats, with both zeros equal.
VOXWALK_FUNCTION int vwRankOf(uint bits) { return bits >= vwSignBit ? -int(vwMagnitudeOf(bits)) : int(bits); }

/// A finite float is its mantissa times 2 to its exponent.
VOXWALK_FUNCTION uint vwMantissaOf(uint bits) { return (bits & 0x7fffffu) | min(bits & vwInfinity, 0x800000u); }
VOXWALK_FUNCTION int vwExponentOf(uint bits) { return max(int(bits >> 23 & 0xffu), 1) - 150; }

/// A whole number of magnitude below 2^22, as an int. A sum in [2^23, 2^24) has it in its low bits. A software
/// driver converts one lane at a time, which took a fifth of a ray's time.
VOXWALK_FUNCTION int vwSmallInt(float whole) { return int(vwBitsOf(whole + 12582912.0f) - vwBitsOf(12582912.0f)); }

struct VwCrossing {
    int plane;
    uint origin;
    uint speed;
    int turn;  ///< Of crossings at the same time, the lowest comes first.
};

/// A time, as the crossing of a plane at zero by something that moves at speed 1.
VOXWALK_FUNCTION VwCrossing vwCrossingAt(uint time, int turn) {
    VwCrossing crossing;
    crossing.plane = 0;
    crossing.origin = time ^ vwSignBit;
    crossing.speed = vwPowerOfTwo(0);
    crossing.turn = turn;
    return crossing;
}

/// A whole number times the speed of one of two crossings, times 2 to an exponent.
struct VwTerm {
    int factor;
    int key;  ///< Twice the exponent, plus 1 for the second crossing's speed.
};

/// `factor` times 2^exponent times the speed, of which only the exponent is taken in yet.
VOXWALK_FUNCTION VwTerm vwTerm(int factor, int exponent, uint speed, int whose) {
    VwTerm term;
    term.factor = factor;
    term.key = 2 * (exponent + vwExponentOf(speed)) + whose;
    return term;
}

VOXWALK_FUNCTION int vwSignedMantissaOf(uint bits) {
    return bits >= vwSignBit ? -int(vwMantissaOf(bits)) : int(vwMantissaOf(bits));
}

VOXWALK_FUNCTION void vwSortPair(VOXWALK_INOUT(VwTerm) higher, VOXWALK_INOUT(VwTerm) lower) {
    int factor = higher.factor;
    int key = higher.key;
    higher.factor = key < lower.key ? lower.factor : factor;
    lower.factor = key < lower.key ? factor : lower.factor;
    higher.key = max(key, lower.key);
    lower.key = min(key, lower.key);
}

/// A 64-bit integer in two's complement, times 2 to the exponent.
struct VwSum {
    uint low;
    int high;
    int exponent;
};

/// Adds a term whose exponent is no higher, or leaves the sum alone once its sign is certain.
VOXWALK_FUNCTION VwSum vwAdd(VwSum sum, VwTerm term, uint firstSpeed, uint secondSpeed) {
    // In the term's units, it and the three that may follow are together below 2^57. A sum beyond 2^58 stays, and is
    // beyond that again in any smaller unit. A gap of more than 58 counts as 58, which leaves any sum but 0 that large.
    int gap = min(sum.exponent - (term.key >> 1), 58);
    uint signs = uint(sum.high >> 31);
    int room = 58 - gap;
    uint excess = room >= 32 ? (uint(sum.high) ^ signs) >> (room & 31)
                             : (uint(sum.high) ^ signs) | (sum.low ^ signs) >> (room & 31);
    if (excess == 0u) {
        uint low = gap >= 32 ? 0u : sum.low << (gap & 31);
        uint high = gap >= 32 ? sum.low << (gap & 31) : uint(sum.high) << (gap & 31) | sum.low >> 1 >> (~gap & 31);

        // The product by halves, as HLSL has no wider one.
        uint mantissa = vwMantissaOf((term.key & 1) != 0 ? secondSpeed : firstSpeed);
        uint lowHalf = uint(term.factor) & 0xffffu;
        int middle = (term.factor >> 16) * int(mantissa & 0xffffu) +
                     int(lowHalf * (mantissa >> 16) + (lowHalf * (mantissa & 0xffffu) >> 16));
        sum.low = low + uint(term.factor) * mantissa;
        sum.high = int(high) + (term.factor >> 16) * int(mantissa >> 16) + (middle >> 16) + (sum.low < low ? 1 : 0);
        sum.exponent = term.key >> 1;
    }
    return sum;
}

/// The sign of the time of `a` less that of `b`.
VOXWALK_FUNCTION int vwCompareTimes(VwCrossing a, VwCrossing b) {
    VwTerm first = vwTerm(a.plane, 0, b.speed, 1);
    VwTerm second = vwTerm(-vwSignedMantissaOf(a.origin), vwExponentOf(a.origin), b.speed, 1);
    VwTerm third = vwTerm(-b.plane, 0, a.speed, 0);
    VwTerm fourth = vwTerm(vwSignedMantissaOf(b.origin), vwExponentOf(b.origin), a.speed, 0);
    vwSortPair(first, second);
    vwSortPair(third, fourth);
    vwSortPair(first, third);
    vwSortPair(second, fourth);
    vwSortPair(second, third);
    VwSum sum;
    sum.low = 0u;
    sum.high = 0;
    sum.exponent = first.key >> 1;
    sum = vwAdd(sum, first, a.speed, b.speed);
    sum = vwAdd(sum, second, a.speed, b.speed);
    sum = vwAdd(sum, third, a.speed, b.speed);
    sum = vwAdd(sum, fourth, a.speed, b.speed);
    return sum.high < 0 ? -1 : (uint(sum.high) | sum.low) != 0u ? 1 : 0;
}

VOXWALK_FUNCTION bool vwIsBefore(VwCrossing a, VwCrossing b) {
    int order = vwCompareTimes(a, b);
    return order < 0 || (order == 0 && a.turn < b.turn);
}
