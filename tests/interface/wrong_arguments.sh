#!/usr/bin/env bash
# Each wrong call must get one short error that names the argument. The arguments are the compiler and its flags.
set -euo pipefail

# refuses WORDS CALL
refuses() {
    local said
    said=$("${compiler[@]}" -std=c++23 -DVOXWALK_SEPARATE_KERNELS -fsyntax-only -x c++ - 2>&1 <<END
#include <voxwalk/octree.hpp>
using namespace voxwalk;
void f(OctreeVolume<int>& world, Ray3f ray, std::vector<Ray3f>& rays, std::vector<Hit<double, int>>& hits) { $2; }
END
    ) || true
    if [[ $said != *"voxwalk: $1"* || $(grep -c 'error' <<<"$said") != 1 || $(wc -l <<<"$said") -gt 24 ]]; then
        printf 'FAILED: %s gives:\n%s\n' "$2" "$said" >&2
        exit 1
    fi
}

compiler=("$@")
refuses 'the volume' 'if (traceCell(&world, ray).t > 0) return'
refuses 'the line' 'if (occluded(world, Ray2f{})) return'
refuses 'the filter' 'if (traceCell(world, ray, {}, [](int) { return true; })) return'
refuses 'the visitor' 'forEachHit(world, ray, [](Vec3i, int) {})'
refuses 'the hits' 'traceCells(world, rays, hits)'
refuses 'the flags' 'std::vector<bool> flags; occluded(world, rays, flags)'
