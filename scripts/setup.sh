# shellcheck shell=bash
# Sourced by the other scripts: installs packages and builds. FERRY_BUILD names the build folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${FERRY_BUILD:-$root/build}")

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs the Debian packages that are missing. Elsewhere, names them and lets the build say what it lacks.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's counterparts of these Debian packages: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# What building Ferry takes, and then the arguments.
need_build_packages() {
    need_packages cmake make gcc libc6-dev uthash-dev libxxhash-dev opencl-c-headers \
        libopenmpi-dev openmpi-bin libhwloc-dev "$@"
}

# The CUDA stand-in needs NVRTC. Where CMake finds none, this installs NVIDIA's package in the build folder.
need_nvrtc() {
    grep -q '^FERRY_REAL_NVRTC:.*-NOTFOUND$' "$build/CMakeCache.txt" || return 0
    echo "Installing NVRTC in $build/nvrtc"
    need_packages python3-pip
    python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore --only-binary :all: \
        --upgrade --target "$build/nvrtc" nvidia-cuda-nvrtc==13.0.88
    configure
}

need_test_packages() {
    need_build_packages g++ python3 libcmocka-dev pocl-opencl-icd ocl-icd-opencl-dev clang-19 libomp-19-dev \
        libclang-19-dev llvm-19-dev libclang-rt-19-dev libmpich-dev mpich meson ninja-build autoconf pkg-config gdb gfortran file "$@"
}

# The arguments are CMake's.
configure() {
    cmake -S "$root" -B "$build" "$@"
}

build_all() {
    cmake --build "$build" --parallel "$(nproc)"
}

# Builds, and shows only how far it is. A new build folder leaves out the tests; an existing one keeps its settings.
build_ferry() {
    echo "Building Ferry in $build"
    if [ -f "$build/CMakeCache.txt" ]; then configure; else configure -DBUILD_TESTING=OFF; fi >/dev/null
    build_all | awk -F '[][]' '/^\[ *[0-9]+(%|\/[0-9]+)\]/ { printf "\r%s", $2; fflush() } END { print "" }'
}
