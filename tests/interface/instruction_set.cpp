// Chooses the instruction set that is named. If this machine lacks it, the other tests leave it out, and this one says
// so by being skipped.
#include <cstdlib>
#include <string_view>

#include "../support/instruction_sets.hpp"

int main(int argc, char** argv) {
    constexpr int skipped = 77;
    for (const auto& [set, name] : testing::instructionSets) {
        if (argc != 2 || std::string_view(argv[1]) != name) continue;
        if (!voxwalk::isSupported(set)) return voxwalk::useInstructionSet(set) ? EXIT_FAILURE : skipped;
        return voxwalk::useInstructionSet(set) && voxwalk::instructionSet() == set ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    return EXIT_FAILURE;
}
