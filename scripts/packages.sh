# Installs Debian or Ubuntu packages. Sourced after env.sh.
# shellcheck shell=bash disable=SC2154

is_installed() {
  [[ -e $deps/unpacked/$1 ]] || [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Without root, apt still resolves and downloads, and the packages are unpacked into .deps.
unpack_packages() {
  local state=$deps/apt file
  mkdir -p "$state"/{lists/partial,archives/partial} "$deps"/{unpacked,bin}
  # The system's hooks would write outside this folder.
  printf '#clear %s;\n' APT::Update::Post-Invoke APT::Update::Post-Invoke-Success >"$state/apt.conf"
  local apt=(apt-get -qq -c "$state/apt.conf" -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state"
    -o Debug::NoLocking=true)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "$@"
  for file in "$state"/archives/*.deb; do
    dpkg-deb -x "$file" "$deps"
    touch "$deps/unpacked/$(dpkg-deb -f "$file" Package)"
    rm "$file"
  done
  find "$deps/usr" -name '*.pc' -type f -exec sed -i -E "s#^([a-z_]+)=/usr#\1=$deps/usr#" {} +
  if [[ -x $deps/usr/bin/meson ]]; then
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec "$(command -v /usr/bin/python3 || echo "%s/usr/bin/python3")" "%s/usr/bin/meson" "$@"\n' \
      "$deps" "$deps" >"$deps/bin/meson"
    chmod +x "$deps/bin/meson"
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

# Compilers find their parts by absolute paths, and do not work when unpacked elsewhere.
install_compiler() {
  command -v "$1" >/dev/null && return
  if ((EUID != 0)); then
    echo "$1 is missing, and only root can install it: sudo apt install $1" >&2
    return 1
  fi
  install_packages "$1"
}

# install_wheels FOLDER REQUIREMENT...
install_wheels() {
  local folder=$deps/$1
  shift
  [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]] && return
  echo "Installing $*"
  rm -rf "$folder"
  PIP_ROOT_USER_ACTION=ignore "$python" -m pip install -q --target "$folder" "$@"
  echo "$*" >"$folder/requirements"
}

# install_conda FOLDER PACKAGE...  Whatever needs these is skipped where micromamba is missing.
install_conda() {
  local folder=$deps/$1
  shift
  [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba, so these are left out: $*" >&2
    return
  fi
  echo "Installing $*"
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" -c conda-forge "$@" >/dev/null
  echo "$*" >"$folder/requirements"
}
