# Sourced by the other scripts: goes to the project's root, and finds what setup put in .deps.
# shellcheck shell=bash
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
deps=$PWD/.deps
multiarch=$(uname -m)-linux-gnu

if [[ -d $deps/usr ]]; then
  export PATH=$deps/bin:$PATH:$deps/usr/bin
  export LD_LIBRARY_PATH=$deps/usr/lib/$multiarch:$deps/lib/$multiarch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export PKG_CONFIG_PATH=$deps/usr/lib/$multiarch/pkgconfig:$deps/usr/share/pkgconfig:${PKG_CONFIG_PATH:-}
  export PYTHONPATH=$deps/usr/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH}
fi
if [[ -d $deps/usr/share/groff ]]; then
  export GROFF_FONT_PATH=$deps/usr/share/groff/current/font GROFF_TMAC_PATH=$deps/usr/share/groff/current/tmac
fi
export PYTHONPATH=$PWD/build/python:$deps/nanobind:$deps/ml_dtypes${PYTHONPATH:+:$PYTHONPATH}
for wheel in "$deps"/{cuda,cuobjdump}/nvidia/cu13/bin; do
  if [[ -d $wheel ]]; then export PATH=$PATH:$wheel; fi
done
# What quickstart installed on a machine that has no toolkit.
if [[ -d $deps/nvrtc ]] && ! command -v nvcc >/dev/null; then export PYTHONPATH=$PYTHONPATH:$deps/nvrtc; fi

# The distribution's Python, which is the one that its packages are for.
python=/usr/bin/python3
[[ -x $python ]] || python=$deps/usr/bin/python3

# configure FOLDER [MESON OPTION...]
configure() {
  local folder=$1 flags=()
  shift
  if [[ -d $deps/usr ]]; then
    flags=("-Dcpp_args=${CXXFLAGS:-} -isystem '$deps/usr/include' -isystem '$deps/usr/include/$multiarch'"
      "-Dcpp_link_args=-L'$deps/usr/lib/$multiarch'")
  fi
  if [[ -f $folder/build.ninja ]]; then flags+=(--reconfigure); fi
  local log
  log=$(meson setup "$folder" "${flags[@]}" "$@" 2>&1) || { echo "$log" >&2 && return 1; }
}

# One job a core: the compiler needs most of a gigabyte for some files.
compile() {
  ninja -j "$(nproc)" -C "$@"
}

# One more job than the cores, since some tests wait for a lease or a time limit.
run_pytest() {
  "$python" -m pytest -q -n $(($(nproc) + 1)) --maxprocesses 8 "$@"
}
