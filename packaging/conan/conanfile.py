"""The Conan 2 recipe. It packages the checkout that it lies in."""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy


class Voxwalk(ConanFile):
    name = "voxwalk"
    description = "Exact, fast ray casting through voxels"
    license = "MIT"
    topics = ("voxel", "ray-casting", "octree", "header-only")
    package_type = "header-library"
    settings = "compiler"
    implements = ["auto_header_only"]
    no_copy_source = True

    @property
    def _checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def set_version(self) -> None:
        project = (self._checkout / "CMakeLists.txt").read_text(encoding="utf-8")
        self.version = re.findall(r"project\(voxwalk VERSION (\S+)", project)[0]

    def export_sources(self) -> None:
        for pattern in ("include/*", "cmake/Compiled.cmake", "LICENSE"):
            copy(self, pattern, self._checkout, self.export_sources_folder)

    def validate(self) -> None:
        check_min_cppstd(self, 23)

    def package(self) -> None:
        for pattern in ("include/*", "cmake/*"):
            copy(self, pattern, self.source_folder, self.package_folder)
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        self.cpp_info.set_property("cmake_build_modules", ["cmake/Compiled.cmake"])
