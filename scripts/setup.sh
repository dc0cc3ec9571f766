# shellcheck shell=bash
# Shared by the scripts, which source it from the project's root.
# With AMORPHA_NO_INSTALL=1 they install nothing, and use the tools and the Python on PATH.

# Installs those of the named Debian or Ubuntu packages that are missing.
install_packages() {
  [[ -n ${AMORPHA_NO_INSTALL-} ]] && return
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Install the equivalents of: $*" >&2
    echo "Then run this again with AMORPHA_NO_INSTALL=1." >&2
    return 1
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs Python packages into build/venv, and puts that first on PATH.
install_python_packages() {
  [[ -n ${AMORPHA_NO_INSTALL-} ]] && return
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  export PATH="$PWD/build/venv/bin:$PATH"
  pip install --quiet --disable-pip-version-check --no-compile "$@"
}

install_build_tools() {
  install_packages g++ cmake ninja-build zlib1g-dev libzstd-dev libisal-dev libbz2-dev \
    liblzma-dev libcli11-dev libeigen3-dev nlohmann-json3-dev libfftw3-dev librandom123-dev \
    python3-dev python3-venv
  install_python_packages 'nanobind>=2.11' numpy matplotlib
}

# For scripts that are run again after an edit. A first build takes a little longer with it.
use_ccache() {
  install_packages ccache
  if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache
  fi
}

# NVIDIA's compiler wheels, in the layout of a toolkit, for a machine that has none.
install_nvcc() {
  install_python_packages 'cuda-toolkit[nvcc,cudart,cccl,cufft]==13.0.*'
  local toolkit=("$PWD"/build/venv/lib/python*/site-packages/nvidia/cu13)
  ln -sfn lib "${toolkit[0]}/lib64"
  ln -sf libcudart.so.13 "${toolkit[0]}/lib/libcudart.so"
  export PATH="${toolkit[0]}/bin:$PATH"
}

# Builds a preset with the Python package, and puts the results on PATH and PYTHONPATH.
# Further arguments go to CMake.
build_preset() {
  local preset=$1
  shift
  # The flags of an earlier run, such as CI's unoptimised GPU code, must not linger.
  cmake --preset "$preset" -DAMORPHA_PYTHON=ON -DPython_EXECUTABLE="$(command -v python3)" \
    -DCMAKE_CUDA_FLAGS="${CUDAFLAGS-}" --no-warn-unused-cli "$@"
  cmake --build --preset "$preset"
  export PATH="$PWD/build/$preset/bin:$PATH" PYTHONPATH="$PWD/build/$preset/python"
}
