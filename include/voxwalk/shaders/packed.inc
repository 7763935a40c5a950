// Reading the words of a ShaderVolume. docs/shaders.md has the layout.

VOXWALK_CONSTANT uint vwOneVoxelMark = 0x80000000u;

VOXWALK_FUNCTION int vwIndexAt(uint address) { return clamp(int(VOXWALK_WORD(address)), -vwIndexLimit, vwIndexLimit); }

VOXWALK_FUNCTION VOXWALK_INT3 vwIndicesAt(uint address) {
    return VOXWALK_INT3(vwIndexAt(address), vwIndexAt(address + 1u), vwIndexAt(address + 2u));
}

/// Whatever the header holds, the numbers that steer the walk are in range.
VOXWALK_FUNCTION VwTree vwTree() {
    VwTree tree;
    tree.level = int(VOXWALK_WORD(1u) & 15u);
    tree.corner = vwIndicesAt(2u);
    tree.low = vwIndicesAt(5u);
    tree.high = vwIndicesAt(8u);
    tree.root = 11u;
    return tree;
}

VOXWALK_FUNCTION VwNode vwNodeAt(uint address) {
    VwNode node;
    node.low = VOXWALK_WORD(address);
    node.high = VOXWALK_WORD(address + 1u);
    node.link = VOXWALK_WORD(address + 2u);
    return node;
}

/// How many of the node's children come before `child`.
VOXWALK_FUNCTION uint vwChildrenBefore(VwNode node, uint child) {
    uint earlier = (1u << (child & 31u)) - 1u;
    return vwCountBits(child < 32u ? node.low & earlier : node.low) +
           vwCountBits(child < 32u ? 0u : node.high & earlier);
}

VOXWALK_FUNCTION uint vwAddressOfChild(VwNode node, uint child) {
    return node.link + 3u * vwChildrenBefore(node, child);
}

/// The voxel of a child of a leaf if it is one word, and otherwise its address.
VOXWALK_FUNCTION uint vwVoxelOf(VwNode leaf, uint child) {
    uint voxel = leaf.link;
    if (!vwIsSolid(leaf)) {
        uint size = VOXWALK_WORD(0u);
        voxel =
            leaf.link >= vwOneVoxelMark ? leaf.link - vwOneVoxelMark : leaf.link + size * vwChildrenBefore(leaf, child);
        if (size == 1u) voxel = VOXWALK_WORD(voxel);
    }
    return voxel;
}
