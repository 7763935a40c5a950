#include <cstdlib>
#include <iterator>
#include <voxwalk/walk.hpp>

int main() {
    const voxwalk::Segment3f segment{{0.5f, 0.5f, 0.5f}, {3.5f, 0.5f, 0.5f}};
    return std::ranges::distance(voxwalk::walk(segment)) == 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
