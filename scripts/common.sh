# What scripts/demo, scripts/test and scripts/lint share. They work in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=${FIELDWALK_VENV:-build/venv}

# install_packages PURPOSE...: installs those of scripts/packages.txt that are missing.
install_packages() {
  local purpose package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system; scripts/packages.txt lists what must be installed." >&2
    return
  fi
  for purpose in "$@"; do
    for package in $(sed -n "s/^$purpose //p" scripts/packages.txt); do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Brings build/venv in line with tests/requirements.txt. An environment named by FIELDWALK_VENV is used as it is.
install_python_packages() {
  [[ -z ${FIELDWALK_VENV:-} ]] || return 0
  cmp -s tests/requirements.txt "$venv/requirements.txt" && return
  echo "Installing tests/requirements.txt into $venv" >&2
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
  cp tests/requirements.txt "$venv/requirements.txt"
}

# build [TARGET]: one job per core, as far as the memory allows 1.5 GB for each.
build() {
  local jobs
  jobs=$(awk -v cores="$(nproc)" '/MemTotal/ { n = int($2 / 1500000); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)
  [[ -f build/build.ninja ]] || cmake --preset release --log-level=WARNING
  cmake --build build --parallel "$jobs" --target "${1:-all}"
}
