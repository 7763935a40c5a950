#include "options.hpp"

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

#include "../../examples/render/whole_numbers.hpp"
#include "report.hpp"
#include "scenes.hpp"

namespace bench {
namespace {

void addOptions(CLI::App& app, Options& options) {
    app.option_defaults()->always_capture_default();
    app.add_option("--seed", options.seed, "Seed of the scenes and rays")->transform(example::decimal);
    app.add_option("--scale", options.scale, "Width of the inputs; 0.1 makes a quick trial")
        ->check(CLI::Range(0.05, 4.));
    app.add_option("--min-time", options.minSeconds, "Least seconds in a timed run")->check(CLI::PositiveNumber);
    app.add_option("--rounds", options.rounds, "Timed runs, of which the best counts")
        ->transform(example::decimal)
        ->check(CLI::PositiveNumber);
    app.add_flag("--verbose", options.verbose, "Print Google Benchmark's own line for each run");
    if (options.scenes.empty()) return;
    CLI::Option* const scenes =
        app.add_option("--scenes", options.scenes, "Scenes, with commas between")
            ->delimiter(',')
            ->check(CLI::IsMember(std::vector<std::string>(sceneNames.begin(), sceneNames.end())));
    if (!options.isHeadline) return;
    app.add_option("FILE", options.files, "Models to trace in place of the scenes: .vox, .binvox, .bt or .vxw")
        ->check(CLI::ExistingFile)
        ->excludes(scenes);
    app.add_option("--markdown", options.markdown, "Write the table of means to this file");
    app.add_option("--chart", options.chart, "Write an SVG chart of the means to this file");
}

}  // namespace

int runProgram(int argc, char** argv, Options defaults, void (*measure)(Report&)) {
    try {
        CLI::App app(defaults.description);
        addOptions(app, defaults);
        CLI11_PARSE(app, argc, argv);
        Report report(defaults);
        measure(report);
        return report.finish() ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}

}  // namespace bench
