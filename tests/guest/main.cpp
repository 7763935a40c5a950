#include <cstdlib>

#include "tour.hpp"

int main() {
    voxwalk::OctreeVolume<> volume;
    const bool isRight = tour(volume) && (!__builtin_cpu_supports("x86-64-v3") || (newerTour(volume) && tour(volume)));
    return isRight ? EXIT_SUCCESS : EXIT_FAILURE;
}
