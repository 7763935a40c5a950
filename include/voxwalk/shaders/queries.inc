// What a shader calls.

struct VwHit {
    bool found;
    VOXWALK_INT3 cell;
    VOXWALK_INT3 normal;  ///< Zero if the ray starts inside the cell.
    float t;
    uint voxel;   ///< The voxel if it has up to four bytes, and otherwise the index of its first word.
    bool gaveUp;  ///< Nothing was found within VOXWALK_ROUND_LIMIT rounds, and the ray had not ended.
};

VOXWALK_FUNCTION VwHit vwMiss() {
    VwHit hit;
    hit.found = hit.gaveUp = false;
    hit.cell = hit.normal = VOXWALK_INT3(0, 0, 0);
    hit.t = 0.0f;
    hit.voxel = 0u;
    return hit;
}

VOXWALK_FUNCTION bool vwFindAccepted(VOXWALK_INOUT(VwSearch) search, VwRay ray) {
    bool isFound = vwStartSearch(search, ray);
#ifdef VOXWALK_FILTER
    while (isFound) {
        isFound = vwFindOccupied(search);
        if (!isFound) break;
        VOXWALK_INT3 cell = vwCellOf(search.walk);
        uint voxel = vwVoxelOf(search.node, search.child);
        if (VOXWALK_FILTER(cell, voxel)) break;
        isFound = vwPassCell(search);
    }
#else
    if (isFound) isFound = vwFindOccupied(search);
#endif
    return isFound;
}

/// The first occupied cell on the ray that VOXWALK_FILTER(cell, voxel), if it is defined, accepts.
VOXWALK_FUNCTION VwHit vwTraceCell(VwRay ray) {
    VwSearch search;
    VwHit hit = vwMiss();
    hit.found = vwFindAccepted(search, ray);
    hit.gaveUp = !hit.found && search.roundsLeft == 0u;
    if (hit.found) {
        hit.cell = vwCellOf(search.walk);
        hit.normal = vwNormalOf(search.walk);
        hit.t = vwEntryTimeOf(search.walk);
        hit.voxel = vwVoxelOf(search.node, search.child);
    }
    return hit;
}

/// Whether vwTraceCell would find a cell. It is quicker, as it needs no normal, time or voxel.
VOXWALK_FUNCTION bool vwOccluded(VwRay ray) {
    VwSearch search;
    return vwFindAccepted(search, ray);
}

/// Whether `cell` is occupied, and its voxel.
VOXWALK_FUNCTION VwHit vwGetCell(VOXWALK_INT3 cell) {
    VwTree tree = vwTree();
    VwHit hit = vwMiss();
    bool mayBeOccupied = cell.x >= tree.low.x && cell.y >= tree.low.y && cell.z >= tree.low.z && cell.x < tree.high.x &&
                         cell.y < tree.high.y && cell.z < tree.high.z;
    uint address = tree.root;
    for (int shift = 2 * tree.level; mayBeOccupied && !hit.found; shift -= 2) {
        VwNode node = vwNodeAt(address);
        uint child = vwChildHolding(uint(cell.x - tree.corner.x), uint(cell.y - tree.corner.y),
                                    uint(cell.z - tree.corner.z), shift);
        mayBeOccupied = vwIsSolid(node) || vwHasChild(node, child);
        hit.found = mayBeOccupied && (shift == 0 || vwIsSolid(node));
        address = vwAddressOfChild(node, child);
        if (hit.found) {
            hit.cell = cell;
            hit.voxel = vwVoxelOf(node, child);
        }
    }
    return hit;
}
