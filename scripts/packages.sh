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

# need_embree: exports embree_ROOT for CMake, and gets Embree 4 if micromamba is there. Debian 12 has only Embree 3.
need_embree() {
    if [ -z "${embree_ROOT-}" ] && command -v micromamba >/dev/null; then
        export embree_ROOT=$download_folder/embree
        need_conda_packages "$embree_ROOT" embree=4
    fi
}

download_folder=${XDG_CACHE_HOME:-$HOME/.cache}/voxwalk
build_packages=(g++ cmake ninja-build)
test_packages=("${build_packages[@]}" doctest-dev libcli11-dev libstb-dev libsdl2-dev libglm-dev libeigen3-dev python3
    xvfb xauth xdotool x11-apps libgmp-dev)
bench_packages=("${build_packages[@]}" libbenchmark-dev libopenvdb-dev libnanovdb-dev liboctomap-dev libboost-dev
    libtbb-dev libeigen3-dev libcli11-dev)

# How many compilers and tests run at once.
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
