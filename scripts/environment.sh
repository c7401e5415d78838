# Sourced by ./run: finds or creates the conda environment, which lives outside the checkout.

cache=${INLIER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/inlier}
# nproc would answer with OMP_NUM_THREADS, which many Python users set to 1.
jobs=${INLIER_JOBS:-$(OMP_NUM_THREADS="" nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

say() { echo "run: $*" >&2; }
fail() { say "$*" && exit 1; }

# Holds the file $1 until the calling subshell ends, where the system has flock.
lock() {
  exec 9>"$1"
  if command -v flock >/dev/null; then flock 9; fi
}

download_micromamba() {
  local platform
  case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) platform=linux-64 ;;
    Linux-aarch64) platform=linux-aarch64 ;;
    Darwin-arm64) platform=osx-arm64 ;;
    Darwin-x86_64) platform=osx-64 ;;
    *) fail "micromamba has no build for $(uname -sm); install conda and run this again" ;;
  esac
  local releases=https://github.com/mamba-org/micromamba-releases/releases/latest/download
  local url=${INLIER_MICROMAMBA_URL:-$releases/micromamba-$platform}
  say "found no micromamba, mamba or conda; downloading $url"
  curl -fsSL --retry 2 -o "$1.part" "$url" ||
    fail "the download failed; install micromamba, mamba or conda and run this again"
  chmod +x "$1.part" && mv "$1.part" "$1"
}

# Creates the environment $1 from the file $2, unless a finished one is there.
create_environment() (
  [[ -f $1/.complete ]] && exit
  mkdir -p "$cache" && lock "$cache/.lock"
  [[ -f $1/.complete ]] && exit
  local manager
  if ! manager=$(command -v micromamba || command -v mamba || command -v conda); then
    manager="$cache/micromamba"
    [[ -x $manager ]] || download_micromamba "$manager"
  fi
  say "creating $1 from ${2##*/}; this takes a few minutes, once"
  rm -rf "$1" # what an interrupted attempt left
  # The manager writes pip's list beside the file, so it gets a copy outside the checkout.
  cp "$2" "$1.yml"
  "$manager" env create --yes --quiet --prefix "$1" --file "$1.yml" </dev/null >&2 ||
    fail "could not create the environment"
  mv "$1.yml" "$1/.complete"
)

# Named after the file's contents, so that an edit makes a new one and checkouts can share them.
environment_for() { echo "$cache/env-$(cksum <"$1" | cut -d ' ' -f 1)"; }

# Prints the prefix of an environment that has the conda-forge packages named.
environment_with() {
  local file folder
  file=$(mktemp --suffix=.yml)
  printf 'channels: [conda-forge, nodefaults]\ndependencies:\n' >"$file"
  printf '  - %s\n' "$@" >>"$file"
  folder=$(environment_for "$file")
  create_environment "$folder" "$file" && rm "$file" && echo "$folder"
}

# Prints NAME=VERSION for the package $1 of the environment that was entered.
pinned() {
  local records=("$prefix/conda-meta/$1"-[0-9]*.json)
  local rest=${records[0]##*/"$1"-}
  echo "$1=${rest%%-*}"
}

enter_environment() {
  local file=${INLIER_ENVIRONMENT:-$root/environment.yml}
  prefix=$(environment_for "$file")
  create_environment "$prefix" "$file"
  export PATH="$prefix/bin:$PATH" CONDA_PREFIX="$prefix" PYTHONNOUSERSITE=1
  export CCACHE_DIR="$cache/ccache" CCACHE_BASEDIR="$root" CCACHE_NOHASHDIR=1
}

# Installs a dependency group of pyproject.toml in place. These tools are not in environment.yml,
# because a new environment starts with a cold compiler cache.
install_tools() (
  lock "$cache/.lock"
  python -m pip install --quiet --root-user-action=ignore --group "$root/pyproject.toml:$1" >&2
)
