// Takes the tour on each instruction set, on a stack of 64 KB, as a fibre has. A call that needs more hits the guard.
#include <pthread.h>

#include <cstdlib>

#include "../support/instruction_sets.hpp"
#include "tour.hpp"

namespace {

void* takeTours(void* isRight) {
    voxwalk::OctreeVolume<> volume;
    testing::onEveryInstructionSet([&] { *static_cast<bool*>(isRight) &= tour(volume); });
    return nullptr;
}

}  // namespace

int main() {
    pthread_attr_t attributes;
    pthread_t thread{};
    bool isRight = true;
    const bool hasRun = pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 64 << 10) == 0 &&
                        pthread_attr_setguardsize(&attributes, 1 << 20) == 0 &&
                        pthread_create(&thread, &attributes, takeTours, &isRight) == 0 &&
                        pthread_join(thread, nullptr) == 0;
    return hasRun && isRight ? EXIT_SUCCESS : EXIT_FAILURE;
}
