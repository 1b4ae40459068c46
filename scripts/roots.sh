# Makes the root folders of other systems, and runs commands in them. Sourced after packages.sh.
# shellcheck shell=bash disable=SC2154

if ((EUID != 0)); then
  echo "Only root can make and enter another system's root folder." >&2
  exit 1
fi

# make_debian_root FOLDER  A minimal Debian 13, which reaches the same package mirrors as this machine.
make_debian_root() {
  local archive file
  install_packages debootstrap debian-archive-keyring
  archive=$(system_archive)
  echo "Making a minimal Debian 13"
  debootstrap --variant=minbase trixie "$1" "${archive% *}" >/dev/null
  # Installing a server must not start it.
  printf '#!/bin/sh\nexit 101\n' >"$1/usr/sbin/policy-rc.d"
  chmod +x "$1/usr/sbin/policy-rc.d"
  for file in /etc/{hosts,resolv.conf,pip.conf}; do
    if [[ -f $file ]]; then cp --remove-destination "$file" "$1$file"; fi
  done
  cp /etc/ssl/certs/ca-certificates.crt "$1/etc/mirrors.crt"
}

# share_with_root FOLDER PATH...  Has enter_root show these folders of this machine inside it.
share_with_root() {
  printf '%s\n' "${@:2}" >>"$1/.shared"
}

# enter_root FOLDER USER COMMAND...  Its mounts and processes end with the command.
enter_root() {
  # The folder is moved to /, since the kernel refuses user namespaces under a plain chroot.
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child bash -ec '
    mount --bind "$0" "$0" && cd "$0" && mkdir -p proc dev sys && touch .shared
    mount -t proc proc proc && mount --rbind /dev dev && mount --rbind /sys sys
    while read -r folder; do mkdir -p ".$folder" && mount --bind "$folder" ".$folder"; done <.shared
    home=/home/$1 && [[ $1 != 0 ]] || home=/root
    mount --move . /
    env -i HOME="$home" PATH=/usr/sbin:/usr/bin:/sbin:/bin PIP_CERT=/etc/mirrors.crt \
      "$(command -v chroot)" --userspec="$1:$1" . "${@:2}"
    exit' "$@"
}
