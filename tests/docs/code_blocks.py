"""Compiles and runs the cpp blocks of README.md and docs/, and compiles the cuda blocks where there is an nvcc.

A block with `int main` or a kernel is a source file of its own. A page's other blocks are statements, which go in one
main in order. Each program runs in an empty folder.
"""

import shlex
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pages import ROOT, Block, Check, blocks_of, for_single_header, run_checks, shell

# What the blocks may assume. nvcc takes only C++20, so the cuda blocks get neither files nor <print>.
HEADERS = """voxwalk/voxwalk.hpp voxwalk/shader.hpp
    algorithm array cassert chrono cmath cstddef cstdint cstdio fstream limits map memory
    optional random ranges span sstream string thread unordered_map unordered_set vector""".split()
INCLUDE = shlex.quote(f"-I{ROOT / 'include'}")
KERNELS = "-DVOXWALK_SEPARATE_KERNELS " + shlex.quote(str(ROOT / "build" / "test" / "libvoxwalk-compiled.a"))


def prelude_with(*more: str) -> str:
    return "".join(f"#include <{header}>\n" for header in [*more, *HEADERS]) + "namespace vw = voxwalk;\n"


def located(block: Block) -> str:
    return f'#line {block.line} "{block.page.relative_to(ROOT)}"\n{block.code}'


def programs(page: Path, language: str, prelude: str) -> Iterator[tuple[str, str]]:
    """The name and the source of each program on the page."""
    statements = []
    for block in blocks_of(page):
        if block.language != language:
            continue
        if "int main" in block.code:
            yield f"{page.name}:{block.line}", located(block)
        elif "__global__" in block.code:
            yield f"{page.name}:{block.line}", prelude + located(block)
        else:
            statements.append(located(block))
    if statements:
        # Each block opens a scope, so that it can use the names of earlier ones or declare them anew.
        body = "".join("{\n" + code for code in statements) + "}" * len(statements)
        yield f"{page.name} ({language} statements)", f"{prelude}int main() {body}\n"


def run_cpp(source: str, folder: Path) -> None:
    (folder / "example.cpp").write_text(source, encoding="utf-8")
    shell(f"c++ -std=c++23 {INCLUDE} -I/usr/include/eigen3 example.cpp {KERNELS}", folder)
    shell("mkdir run && cd run && ../a.out", folder)


def run_with_single_header(source: str, folder: Path) -> None:
    (folder / "example.cpp").write_text(for_single_header(source), encoding="utf-8")
    shutil.copy(ROOT / "single_include" / "voxwalk.hpp", folder)
    shell("c++ -std=c++23 example.cpp && ./a.out", folder)


def compile_cuda(source: str, folder: Path) -> None:
    (folder / "example.cu").write_text(source, encoding="utf-8")
    shell(f"nvcc -std=c++20 {INCLUDE} -c example.cu", folder)


def checks() -> Iterator[tuple[str, Check]]:
    prelude = prelude_with("voxwalk/io.hpp", "voxwalk/scene.hpp", "print")
    readme = ROOT / "README.md"
    for page in [readme, *sorted((ROOT / "docs").glob("*.md"))]:
        for name, source in programs(page, "cpp", prelude):
            yield name, partial(run_cpp, source)
        for name, source in programs(page, "cuda", prelude_with("voxwalk/cuda.hpp")):
            if shutil.which("nvcc"):
                yield name, partial(compile_cuda, source)
            else:
                print(f"skipped {name}: there is no nvcc")
    name, source = next(programs(readme, "cpp", prelude))
    yield f"{name} with the single header", partial(run_with_single_header, source)


if __name__ == "__main__":
    shell("cmake --preset test && cmake --build --preset test --target voxwalk-compiled", ROOT)
    run_checks(dict(checks()))
