// Prints a walk through a 2D grid, step by step. With no arguments it is the worked example of docs/algorithm.md.
#include <voxwalk/walk.hpp>

#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <map>
#include <print>
#include <string>

#include "../render/whole_numbers.hpp"

namespace vw = voxwalk;

namespace {

void printTable(vw::Walker<vw::Ray2d> walker, int rows) {
    if (walker.done()) {
        std::println("The ray crosses no cell.");
        return;
    }
    std::println("step = ({}, {}), tDelta = ({:g}, {:g})\n", walker.step().x, walker.step().y, walker.tDelta().x,
                 walker.tDelta().y);
    std::println("{:>10} {:>9} {:>9} {:>9} {:>9} {:>9}", "cell", "normal", "tEnter", "tExit", "tMax.x", "tMax.y");
    for (; rows > 0 && !walker.done(); --rows, walker.advance()) {
        const auto [cell, normal, tEnter, tExit] = walker.visit();
        std::println("{:6} {:3} {:6} {:2} {:9g} {:9g} {:9g} {:9g}", cell.x, cell.y, normal.x, normal.y, tEnter, tExit,
                     walker.tMax().x, walker.tMax().y);
    }
}

}  // namespace

int main(int argc, char** argv) {
    std::array origin{0.25, 0.4};
    std::array direction{1.0, 0.5};
    double tMax = std::numeric_limits<double>::infinity();
    int rows = 6;
    std::string ties = "faceConnected";
    bool isClosed = false;
    const std::map<std::string, vw::Ties> tieRules{{"faceConnected", vw::Ties::faceConnected},
                                                   {"diagonal", vw::Ties::diagonal},
                                                   {"supercover", vw::Ties::supercover}};

    CLI::App app("Prints the cells that a ray crosses, with the walker's state in each.");
    app.option_defaults()->always_capture_default();
    app.add_option("--origin", origin, "Where the ray starts");
    app.add_option("--direction", direction, "Its direction, of any length");
    app.add_option("--t-max", tMax, "Where it ends");
    app.add_option("--rows", rows, "The most cells to print")->transform(example::decimal)->check(CLI::PositiveNumber);
    app.add_option("--ties", ties, "What happens at corners")->check(CLI::IsMember(tieRules));
    app.add_flag("--closed", isClosed, "Include the cells that hold the end points");
    CLI11_PARSE(app, argc, argv);

    const vw::Ray2d ray{origin, direction, 0, tMax};
    if (!vw::isValid(ray)) {
        std::println(stderr, "The origin and direction must be finite, and --t-max a number.");
        return EXIT_FAILURE;
    }
    printTable(vw::Walker(ray, vw::Rules{tieRules.at(ties), isClosed ? vw::Ends::closed : vw::Ends::open}), rows);
}
