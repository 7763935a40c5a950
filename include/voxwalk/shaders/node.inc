// A node of the 64-tree, whichever way it is stored. A child's number is x + 4y + 16z.

struct VwNode {
    uint low;   ///< Which of the children 0 to 31 hold anything. A solid node has none in either half.
    uint high;  ///< The same for 32 to 63.
    uint link;
};

struct VwTree {
    VOXWALK_INT3 corner;  ///< Of the root.
    int level;            ///< The root's children are 4^level cells wide.
    uint root;            ///< Its address.
    VOXWALK_INT3 low;     ///< The cells lie from here to before `high`.
    VOXWALK_INT3 high;
};

VOXWALK_FUNCTION bool vwIsSolid(VwNode node) { return (node.low | node.high) == 0u; }

VOXWALK_FUNCTION bool vwHasChild(VwNode node, uint child) {
    return ((child < 32u ? node.low : node.high) >> (child & 31u) & 1u) != 0u;
}

/// The child that holds a cell, given from the root's corner, where children are 2^shift cells wide.
VOXWALK_FUNCTION uint vwChildHolding(uint x, uint y, uint z, int shift) {
    return (x >> shift & 3u) | (y >> shift & 3u) << 2 | (z >> shift & 3u) << 4;
}
