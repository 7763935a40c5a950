# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts.

# need_packages PACKAGE...: installs those of these Debian packages that are missing. Without root or sudo, says which
# they are and stops. On another system, lists them and leaves it to CMake to name any that is absent.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so install your system's equivalents of: $*" >&2
        return
    fi
    local missing=() package as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || { echo "As root, run: apt-get install ${missing[*]}" >&2 && exit 1; }
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_version TOOL FOUND LEAST: stops with one sentence unless the version FOUND, which may be empty, is LEAST or later.
need_version() {
    [ -z "$2" ] || ! printf '%s\n' "$3" "$2" | sort --version-sort --check=quiet || return 0
    echo "voxwalk needs $1 $3 or later, and found ${2:-none}." >&2
    exit 1
}

# need_toolchain: checks the compiler and CMake. Debian 12's own are too old, so they are not installed from there.
need_toolchain() {
    local compiler=${CXX:-c++} version
    version=$($compiler -dumpversion 2>/dev/null) || true
    if [[ $($compiler --version 2>/dev/null) = *clang* ]]; then
        need_version Clang "$version" 22
    else
        need_version GCC "$version" 16
    fi
    need_version CMake "$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p')" 4.4
}

# need_clang: installs Clang, and sets clang_library to the flag that gives it GCC 16's standard library. By itself it
# would take Debian's older one, which has no <print>.
need_clang() {
    need_packages clang-22
    clang_library=--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")
}

# need_nvcc_host: installs the compiler that nvcc runs on host code, and names it to CMake and nvcc. It refuses GCC 16.
need_nvcc_host() {
    [ -n "${CUDAHOSTCXX-}" ] || need_packages g++-12
    export CUDAHOSTCXX=${CUDAHOSTCXX:-g++-12}
    export NVCC_CCBIN=$CUDAHOSTCXX
}

# need_conda_packages FOLDER PACKAGE...: makes FOLDER an environment with these conda-forge packages, unless it is one.
need_conda_packages() {
    local folder=$1
    shift
    [ ! -e "$folder/complete" ] || return 0
    command -v micromamba >/dev/null || { echo "Install micromamba, to get from conda-forge: $*" >&2 && exit 1; }
    echo "Installing $* in $folder" >&2
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2
    touch "$folder/complete"
}

# need_cross_compiler PLATFORM: sets cross_compiler to conda-forge's g++ for linux-aarch64 or win-64.
need_cross_compiler() {
    need_conda_packages "$download_folder/$1" "gxx_impl_$1>=15.2"
    cross_compiler=$(echo "$download_folder/$1"/bin/*-g++)
}

# need_embree: exports embree_ROOT for CMake, and gets Embree 4 if micromamba is there. Debian 12 has only Embree 3.
need_embree() {
    if [ -z "${embree_ROOT-}" ] && command -v micromamba >/dev/null; then
        export embree_ROOT=$download_folder/embree
        need_conda_packages "$embree_ROOT" embree=4
    fi
}

download_folder=${XDG_CACHE_HOME:-$HOME/.cache}/voxwalk
build_packages=(ninja-build)
vulkan_packages=(libvulkan-dev mesa-vulkan-drivers glslang-tools)
test_packages=("${build_packages[@]}" doctest-dev libcli11-dev libstb-dev libsdl2-dev libglm-dev libeigen3-dev liboctomap-dev python3
    xvfb xauth xdotool x11-apps libgmp-dev strace "${vulkan_packages[@]}")
bench_packages=("${build_packages[@]}" libbenchmark-dev libopenvdb-dev libnanovdb-dev liboctomap-dev libboost-dev
    libtbb-dev libeigen3-dev libcli11-dev "${vulkan_packages[@]}")

# How many compilers and tests run at once.
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
