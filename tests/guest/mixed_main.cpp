// With an argument it calls only `ours`, as on a processor that is too old for `theirs`.
#include <cstdlib>
#include <stdexcept>

#include "mixed.hpp"

int main(int argc, char**) {
    voxwalk::OctreeVolume<int> volume;
    if (!ours.works(volume, {}) || (argc == 1 && !theirs.works(volume, {}))) return EXIT_FAILURE;

    voxwalk::useInstructionSet(voxwalk::InstructionSet::portable);
    if (argc == 1 && theirs.instructionSet() != voxwalk::InstructionSet::portable) return EXIT_FAILURE;

    try {
        ours.editOutOfRange(volume);
    } catch (const std::out_of_range&) {
        return EXIT_SUCCESS;
    }
    return EXIT_FAILURE;
}
