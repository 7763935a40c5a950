// The next occupied cell of a ray: one flat loop.
//
// Each round looks at the node that holds the ray's cell. If the child there is empty, the node's mask shows how large
// a box around it is empty too, and the ray leaps out of that box. If the child that it is then in holds something, the
// next round looks at that. So the threads of a warp do the same work in each round, however deep each of them is.

// Zero means no limit.
#ifndef VOXWALK_ROUND_LIMIT
#define VOXWALK_ROUND_LIMIT 0x100000u
#endif

struct VwSearch {
    VwWalk walk;
    uint root;
    int rootShift;

    /// Added to a cell, they give its offset from the root's corner, with its bits flipped on a mirrored axis.
    uint biasX;
    uint biasY;
    uint biasZ;

    /// The node that it is in, whose children are 2^shift cells wide.
    uint address;
    int shift;

    /// The nodes around it of these widths. A ray that leaves them all starts again from the root.
    uint around16;
    uint around64;
    uint around256;
    uint around1024;

    VwNode node;
    uint child;
    uint roundsLeft;
};

VOXWALK_FUNCTION uint vwBiasOf(VwAxis axis, int corner) {
    return uint(axis.home) + uint(axis.flip != 0 ? corner : -corner);
}

/// False if the ray misses the tree's bounds.
VOXWALK_FUNCTION bool vwStartSearch(VOXWALK_INOUT(VwSearch) search, VwRay ray) {
    VwTree tree = vwTree();
    bool meetsTree = vwStart(search.walk, ray, tree.low, tree.high);
    search.root = search.address = tree.root;
    search.around16 = search.around64 = search.around256 = search.around1024 = tree.root;
    search.rootShift = search.shift = 2 * tree.level;
    search.biasX = vwBiasOf(search.walk.x, tree.corner.x);
    search.biasY = vwBiasOf(search.walk.y, tree.corner.y);
    search.biasZ = vwBiasOf(search.walk.z, tree.corner.z);
    search.roundsLeft = max(uint(VOXWALK_ROUND_LIMIT), 1u);
    return meetsTree;
}

/// The child that the ray is in, by its number in the mirrored node.
VOXWALK_FUNCTION uint vwMirroredChild(VwSearch search) {
    return vwChildHolding(uint(search.walk.x.cell) + search.biasX, uint(search.walk.y.cell) + search.biasY,
                          uint(search.walk.z.cell) + search.biasZ, search.shift);
}

VOXWALK_FUNCTION uint vwChildFlip(VwWalk walk) {
    return uint((walk.x.flip & 3) | (walk.y.flip & 12) | (walk.z.flip & 48));
}

/// Of four layers of `bits` bits each, those from the ray's on.
VOXWALK_FUNCTION uint vwLayersAhead(VwAxis axis, uint layer, uint bits) {
    uint every = (1u << 4u * bits) - 1u;
    return axis.flip != 0 ? every >> layer * bits : every << layer * bits & every;
}

/// The layers across each axis that hold any of some children, as four bits.
VOXWALK_FUNCTION uint vwLayersAcrossX(uint columns) {
    uint rows = columns | columns >> 8;
    return (rows | rows >> 4) & 15u;
}

VOXWALK_FUNCTION uint vwLayersAcrossY(uint columns) {
    uint pairs = columns | columns >> 2;
    return ((pairs | pairs >> 1) & 0x1111u) * 0x249u >> 9 & 15u;  // the product gathers bits 0, 4, 8 and 12
}

VOXWALK_FUNCTION uint vwLayersAcrossZ(uint low, uint high) {
    return min(low & 0xffffu, 1u) | min(low >> 16, 1u) << 1 | min(high & 0xffffu, 1u) << 2 | min(high >> 16, 1u) << 3;
}

/// How many of four layers the ray passes before it comes to one of `layers`: 4 if there are none.
VOXWALK_FUNCTION uint vwNearestLayer(VwAxis axis, uint layers) {
    // Two bits for each value of `layers`: its lowest set bit, or 3 less its highest.
    return layers == 0u ? 4u : (axis.flip != 0 ? 0x000055acu : 0x12131210u) >> 2u * layers & 3u;
}

/// The plane before layer `layer` of the node, from 1 to 4, or that at which the ray ends if that is nearer.
VOXWALK_FUNCTION int vwPlaneBefore(VwAxis axis, uint bias, uint layer, int shift) {
    uint cellsLeft = (layer << shift) - 1u - ((uint(axis.cell) + bias) & ((4u << shift) - 1u));
    return int(uint(axis.cell) + min(cellsLeft, uint(axis.last) - uint(axis.cell)) + 1u);
}

/// Gives the walk the far planes of an empty box around the child that it is in.
VOXWALK_FUNCTION void vwChooseBox(VOXWALK_INOUT(VwSearch) search, uint mirroredChild) {
    VwWalk walk = search.walk;
    uint x = mirroredChild & 3u;
    uint y = mirroredChild >> 2 & 3u;
    uint z = mirroredChild >> 4;
    uint inLayer = vwLayersAhead(walk.x, x, 1u) * 0x1111u & vwLayersAhead(walk.y, y, 4u);
    uint layers = vwLayersAhead(walk.z, z, 1u);
    uint low = search.node.low & inLayer * ((layers & 1u) | (layers & 2u) << 15);
    uint high = search.node.high & inLayer * ((layers >> 2 & 1u) | (layers & 8u) << 13);

    uint columns = (low | high | (low | high) >> 16) & 0xffffu;
    uint nearestX = vwNearestLayer(walk.x, vwLayersAcrossX(columns));
    uint nearestY = vwNearestLayer(walk.y, vwLayersAcrossY(columns));
    uint nearestZ = vwNearestLayer(walk.z, vwLayersAcrossZ(low, high));

    // The layers before the nearest on any one axis are empty, and the ray stays longest in those of its slowest.
    // Where there are none on any axis, the box is the child itself.
    float waitX = float(int(nearestX - x)) * walk.x.inverse;
    float waitY = float(int(nearestY - y)) * walk.y.inverse;
    float waitZ = float(int(nearestZ - z)) * walk.z.inverse;
    float longest = max(max(waitX, waitY), waitZ);
    uint endX = waitX >= longest ? max(nearestX, x + 1u) : 4u;
    uint endY = waitY >= longest ? max(nearestY, y + 1u) : 4u;
    uint endZ = waitZ >= longest ? max(nearestZ, z + 1u) : 4u;
    search.walk.x.plane = vwPlaneBefore(walk.x, search.biasX, endX, search.shift);
    search.walk.y.plane = vwPlaneBefore(walk.y, search.biasY, endY, search.shift);
    search.walk.z.plane = vwPlaneBefore(walk.z, search.biasZ, endZ, search.shift);
}

/// The bits in which the ray's offset differs from that of the last cell of the box that it has left.
VOXWALK_FUNCTION uint vwBitsChanged(VwAxis axis, uint bias) {
    return (uint(axis.plane - 1) + bias) ^ (uint(axis.cell) + bias);
}

/// Leaves the walk's box. Returns whether the ray is still in the same node. If not, it goes up to one that holds it.
VOXWALK_FUNCTION bool vwLeap(VOXWALK_INOUT(VwSearch) search) {
    vwLeaveBox(search.walk);
    uint changed = vwBitsChanged(search.walk.x, search.biasX) | vwBitsChanged(search.walk.y, search.biasY) |
                   vwBitsChanged(search.walk.z, search.biasZ);
    bool staysInNode = changed >> search.shift < 4u;
    if (!staysInNode) {
        search.address = changed < 16u     ? search.around16
                         : changed < 64u   ? search.around64
                         : changed < 256u  ? search.around256
                         : changed < 1024u ? search.around1024
                                           : search.root;
        search.shift = changed < 16u     ? 2
                       : changed < 64u   ? 4
                       : changed < 256u  ? 6
                       : changed < 1024u ? 8
                                         : search.rootShift;
    }
    return staysInNode;
}

VOXWALK_FUNCTION void vwDescend(VOXWALK_INOUT(VwSearch) search) {
    search.around16 = search.shift == 2 ? search.address : search.around16;
    search.around64 = search.shift == 4 ? search.address : search.around64;
    search.around256 = search.shift == 6 ? search.address : search.around256;
    search.around1024 = search.shift == 8 ? search.address : search.around1024;
    search.address = vwAddressOfChild(search.node, search.child);
    search.shift -= 2;
}

/// Goes on to the first occupied cell, which may be the one that it is in. False if there is none before the ray's end.
VOXWALK_FUNCTION bool vwFindOccupied(VOXWALK_INOUT(VwSearch) search) {
    bool isFound = false;
    for (bool goesOn = true; goesOn;) {
        search.node = vwNodeAt(search.address);
        uint mirroredChild = vwMirroredChild(search);
        search.child = mirroredChild ^ vwChildFlip(search.walk);
        bool isOccupied = vwHasChild(search.node, search.child);
        bool hasEnded = false;
        if (!isOccupied && !vwIsSolid(search.node)) {
            vwChooseBox(search, mirroredChild);
            bool staysInNode = vwLeap(search);
            hasEnded = vwHasEnded(search.walk);
            search.child = vwMirroredChild(search) ^ vwChildFlip(search.walk);
            isOccupied = staysInNode && !hasEnded && vwHasChild(search.node, search.child);
        }
        isFound = vwIsSolid(search.node) || (isOccupied && search.shift == 0);
        if (isOccupied && !isFound) vwDescend(search);
        search.roundsLeft -= min(uint(VOXWALK_ROUND_LIMIT), 1u);
        goesOn = !isFound && !hasEnded && search.roundsLeft != 0u;
    }
    return isFound && vwIsReached(search.walk);
}

/// Moves on from a cell that was found. False if the ray ends there.
VOXWALK_FUNCTION bool vwPassCell(VOXWALK_INOUT(VwSearch) search) {
    if (search.roundsLeft == 0u) return false;
    search.walk.x.plane = search.walk.x.cell + 1;
    search.walk.y.plane = search.walk.y.cell + 1;
    search.walk.z.plane = search.walk.z.cell + 1;
    vwLeap(search);
    return !vwHasEnded(search.walk);
}
