# Installs Debian or Ubuntu packages. Sourced after env.sh.
# shellcheck shell=bash disable=SC2154

is_installed() {
  [[ -e $deps/unpacked/$1 ]] || [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Runs apt-get with lists and downloads of its own, which needs no root.
private_apt() {
  local state=$deps/apt
  mkdir -p "$state"/{lists/partial,archives/partial}
  # The system's hooks would write outside this folder.
  printf '#clear %s;\n' APT::Update::Post-Invoke APT::Update::Post-Invoke-Success >"$state/apt.conf"
  apt-get -qq -c "$state/apt.conf" -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state" \
    -o Debug::NoLocking=true -o APT::Sandbox::User=root "$@"
}

# Without root, apt still resolves and downloads, and the packages are unpacked into .deps.
unpack_packages() {
  local state=$deps/apt file target
  mkdir -p "$deps"/{unpacked,bin}
  private_apt update
  private_apt install -y --download-only --no-install-recommends "$@"
  for file in "$state"/archives/*.deb; do
    dpkg-deb -x "$file" "$deps"
    touch "$deps/unpacked/$(dpkg-deb -f "$file" Package)"
    rm "$file"
  done
  # A link may lead to a file of a package that the system has already.
  find "$deps/usr" -xtype l | while read -r file; do
    target=$(realpath -m "$file")
    if [[ -e $deps$target ]]; then
      ln -sfn "$deps$target" "$file"
    elif [[ -e ${target#"$deps"} ]]; then
      ln -sfn "${target#"$deps"}" "$file"
    fi
  done
  # An install would make these links with update-alternatives. NumPy needs them.
  for file in "$deps/usr/lib/$multiarch"/{blas/libblas,lapack/liblapack}.so.3; do
    if [[ -e $file ]]; then ln -sf "$file" "$deps/usr/lib/$multiarch/"; fi
  done
  if [[ -e $deps/unpacked/g++ ]]; then wrap_unpacked_gcc; fi
  # Debian's pip reads the system's certificates, which only root can install.
  file=$deps/usr/lib/python3/dist-packages/pip/_vendor/certifi/core.py
  if [[ -e $deps/unpacked/ca-certificates && -f $file ]]; then
    cat "$deps"/usr/share/ca-certificates/mozilla/*.crt >"$deps/certificates.crt"
    sed -i "s#/etc/ssl/certs/ca-certificates.crt#$deps/certificates.crt#" "$file"
  fi
  find "$deps/usr" -name '*.pc' -type f -exec sed -i -E "s#^([a-z_]+)=/usr#\1=$deps/usr#" {} +
  if [[ ! -x /usr/bin/python3 && -f $deps/usr/bin/meson ]]; then
    sed -i '1s|.*|#!/usr/bin/env python3|' "$deps/usr/bin/meson"
  fi
}

install_packages() {
  local missing=() package
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so make sure that you have the like of: $*" >&2
    return
  fi
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  if ((EUID == 0)); then
    echo "Installing ${missing[*]}"
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
  else
    echo "Unpacking into .deps: ${missing[*]}"
    unpack_packages "${missing[@]}"
  fi
}

# An unpacked gcc finds its own parts, and is told here where the C library's and binutils' are.
wrap_unpacked_gcc() {
  local lib=$deps/usr/lib/$multiarch name
  # These are linker scripts, which name their parts by absolute paths.
  for name in libc.so libm.a; do
    if [[ -f $lib/$name ]]; then sed -i -E "s# (/usr/lib/[^ ]*\\.a)# \"$deps\\1\"#g" "$lib/$name"; fi
  done
  for name in gcc:gcc cc:gcc g++:g++ c++:g++; do
    cat >"$deps/bin/${name%:*}" <<SCRIPT
#!/bin/sh
export LD_LIBRARY_PATH="$lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
case " \$* " in
  *" -nostdinc "*) ;;
  *) set -- -idirafter "$deps/usr/include/$multiarch" -idirafter "$deps/usr/include" "\$@" ;;
esac
exec "$deps/usr/bin/${name#*:}" -B"$deps/usr/bin" -B"$lib" "\$@"
SCRIPT
    chmod +x "$deps/bin/${name%:*}"
  done
}

# hipcc finds its parts by absolute paths, and does not work when it is unpacked elsewhere.
install_hipcc() {
  command -v hipcc >/dev/null && return
  if ((EUID != 0)); then
    echo "hipcc is missing, and only root can install it: sudo apt install hipcc" >&2
    return 1
  fi
  install_packages hipcc
}

# The address of the system's own package archive, and then its release.
system_archive() {
  local release
  # shellcheck disable=SC1091
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  private_apt update
  # shellcheck disable=SC2016
  private_apt indextargets --format '$(REPO_URI) $(RELEASE)' "Release: $release" 'Component: main' | sed -n 1p
}

# download_sources FOLDER PACKAGE...  Unpacks the sources of some of the system's packages.
download_sources() (
  install_packages dpkg-dev
  mkdir -p "$1"
  cd "$1" || exit
  echo "deb-src $(system_archive) main" >sources.list
  local list=(-o "Dir::Etc::sourcelist=$1/sources.list" -o Dir::Etc::sourceparts=- -o APT::Get::List-Cleanup=false)
  private_apt "${list[@]}" update
  private_apt "${list[@]}" source "${@:2}" >/dev/null
)

# unpack_servers PACKAGE...  Installing a server would start it, so the tests run it from .deps.
unpack_servers() (
  local folder=$deps/servers file
  [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]] && return
  echo "Unpacking $*"
  rm -rf "$folder"
  mkdir -p "$folder"
  cd "$folder" || exit
  private_apt update
  private_apt download "$@"
  for file in *.deb; do dpkg-deb -x "$file" . && rm "$file"; done
  echo "$*" >requirements
)

# install_wheels FOLDER REQUIREMENT...
install_wheels() {
  local folder=$deps/$1
  shift
  [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]] && return
  echo "Installing $*"
  rm -rf "$folder"
  PIP_ROOT_USER_ACTION=ignore "$python" -m pip install -q --target "$folder" "$@" || return
  echo "$*" >"$folder/requirements"
}

install_matplotlib() {
  install_wheels plot --no-compile matplotlib==3.9.4 numpy==1.26.4
}

# Every JIT library that hawk is tried under. They take 6 GB.
install_jit_libraries() {
  install_wheels jit-all torch==2.16.0 triton==3.9.0 apache-tvm-ffi==0.1.16 cuda-core==1.3.1 \
    cuda-bindings==13.5.1 cupy-cuda13x==14.2.0 numba-cuda==0.30.4 setuptools \
    click einops nvidia-ml-py packaging portalocker requests tabulate tqdm
  # Its other requirements serve only kernels that need a GPU.
  [[ -d $deps/jit-all/flashinfer ]] || PIP_ROOT_USER_ACTION=ignore "$python" -m pip install -q --no-deps \
    --target "$deps/jit-all" flashinfer-python==0.7.8
}

# install_conda FOLDER PACKAGE...
install_conda() {
  local folder=$deps/$1
  shift
  [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing, and is needed to install from conda-forge: $*" >&2
    return 1
  fi
  echo "Installing $*"
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >/dev/null
  echo "$*" >"$folder/requirements"
}
