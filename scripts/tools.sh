# shellcheck shell=bash disable=SC2154
# The tools that ./dev needs. Those on PATH are used if they suffice; others are fetched, into the
# cache where possible. Expects $root, the checkout. Written for bash 3.2, which macOS has.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/weir
wasm=wasm32-unknown-unknown
conda=$cache/conda
export PATH=$conda/bin:$cache/conda-tests/bin:$cache/rust/bin:$cache/cargo/bin:$cache/jdk/bin:$PATH

need_build_tools() {
  local bindgen rust
  rust=$(oldest_rust)
  bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' "$root/Cargo.lock")
  need "C and C++ compilers and make" has_c_tools \
    "from_system apt-get build-essential" "from_system dnf gcc gcc-c++ make" \
    "by_hand xcode-select --install"
  need "OpenSSL 3 or later, with its headers and pkg-config" has_openssl \
    "from_system apt-get libssl-dev pkg-config" "from_system dnf openssl-devel pkgconf-pkg-config" \
    "from_system brew openssl@3 pkgconf"
  need "Rust $rust or later, with clippy, rustfmt and the $wasm target" has_rust \
    "from_rustup target add $wasm" \
    "from_rustup toolchain install $rust -c clippy -c rustfmt -t $wasm --profile minimal" \
    "from_conda rust=$rust rust-std-$wasm=$rust"
  need "Trunk 0.21 or later" "at_least 0.21 trunk --version" \
    "from_conda trunk" "from_system brew trunk" "from_cargo trunk"
  need "wasm-opt 116 or later" "at_least 116 wasm-opt --version" \
    "from_conda binaryen" "from_system brew binaryen" "from_cargo wasm-opt"
  # It has little to do, so optimising it would take longer than it saves.
  need "wasm-bindgen $bindgen" "has_bindgen $bindgen" \
    "from_cargo --config profile.release.opt-level=0 --bin wasm-bindgen wasm-bindgen-cli@$bindgen"
}

# OpenSSL's own build is written in Perl, parts of which minimal systems leave out.
need_package_tools() {
  need "Perl, with its standard modules" has_perl "from_system apt-get perl" "from_system dnf perl"
}

need_test_tools() {
  need_kafka_tools
  need_browser_tools
  need_servers
  need_checking_tools
}

# The manual's examples use curl and jq.
need_checking_tools() {
  local conda=$cache/conda-tests
  need "cargo-deny 0.19 or later" "at_least 0.19 cargo-deny --version" \
    "from_conda cargo-deny" "from_system brew cargo-deny" "from_cargo cargo-deny"
  need "curl 7.82 or later" "at_least 7.82 curl --version" \
    "from_conda curl" "from_system apt-get curl" "from_system dnf curl"
  need jq "have jq" \
    "from_conda jq" "from_system brew jq" "from_system apt-get jq" "from_system dnf jq"
}

need_kafka_tools() {
  # Apart from Rust's, which may be compiling meanwhile.
  local conda=$cache/conda-tests
  need "a JDK, 25 or later" has_jdk \
    "from_conda openjdk=25" "from_brew_jdk openjdk@25" \
    "from_system apt-get openjdk-25-jdk-headless" "from_system dnf java-latest-openjdk-devel"
  need "Maven 3.10 or later" "at_least 3.10 mvn --version" \
    "from_conda maven=3.10" "from_system brew maven" "from_system apt-get maven" "from_system dnf maven"
}

need_browser_tools() {
  local conda=$cache/conda-tests
  need "Node.js 26 or later, with npm" has_node \
    "from_conda nodejs=26" "from_system brew node" \
    "from_system apt-get nodejs npm" "from_system dnf nodejs npm"
  need "Chromium or Chrome, on PATH or named by CHROMIUM" has_chromium \
    "from_system apt-get chromium" "from_system dnf chromium" \
    "from_system brew --cask google-chrome"
  if [ ! "$root/e2e/node_modules/.package-lock.json" -nt "$root/e2e/package-lock.json" ]; then
    step "Installing the browser tests' packages"
    npm --prefix "$root/e2e" ci
  fi
}

# Only the programs: each test starts a server of its own. The system's come first, since PostgreSQL
# refuses to run as root, and no other user can reach root's cache.
need_servers() {
  local conda=$cache/conda-tests
  need "PostgreSQL's server" has_postgres \
    "from_apt_stopped postgresql" "from_system dnf postgresql-server" \
    "from_system brew postgresql@17" "from_conda postgresql"
  need nginx has_nginx \
    "from_apt_stopped nginx" "from_system dnf nginx" "from_system brew nginx" "from_conda nginx"
  need "SeaweedFS 4.18 or later" has_seaweed "from_conda seaweedfs" "from_system brew seaweedfs"
}

# need WHAT CHECK WAY…: tries each way until the check passes, or says what to install.
need() {
  local what=$1 check=$2 way
  shift 2
  $check && return
  step "Setting up $what"
  for way in "$@"; do
    # Standard output belongs to the command that was asked for.
    $way >&2 && hash -r && $check && return
  done
  {
    printf '\nWeir needs %s. Install it, for example with one of these, and try again:\n' "$what"
    printf '  %s\n' "$@" | sed -E \
      -e 's/from_conda/micromamba install -c conda-forge/' \
      -e 's/from_cargo/cargo install --locked/' \
      -e 's/from_rustup/rustup/' \
      -e 's/from_brew_jdk|from_system brew/brew install/' \
      -e 's/from_apt_stopped/from_system apt-get/' \
      -e 's/from_system ([a-z-]+)/sudo \1 install/' \
      -e 's/by_hand //'
  } >&2
  exit 1
}

step() { printf '==> %s\n' "$*" >&2; }

# Checks

have() { command -v "$1" >/dev/null; }

# at_least MAJOR[.MINOR] COMMAND…: compares with the first version that the command prints.
at_least() {
  local wanted=$1 printed
  shift
  printed=$("$@" 2>/dev/null) || return
  awk -v wanted="$wanted" 'match($0, /[0-9][0-9.]*/) {
    split(substr($0, RSTART, RLENGTH), found, "."); split(wanted, least, ".")
    enough = found[1] * 1000 + found[2] >= least[1] * 1000 + least[2]
    exit
  } END { exit !enough }' <<<"$printed"
}

oldest_rust() { sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml"; }

has_c_tools() { cc --version >/dev/null 2>&1 && have c++ && have make; }

has_openssl() { [ -n "${OPENSSL_DIR:-}" ] || at_least 3 pkg-config --modversion openssl; }

has_perl() { perl -MFindBin -MIPC::Cmd -MFile::Compare -MTime::Piece -e 1 2>/dev/null; }

has_rust() {
  at_least "$(oldest_rust)" rustc --version &&
    [ -d "$(rustc --print sysroot)/lib/rustlib/$wasm" ] &&
    cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1
}

has_bindgen() { [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $1" ]; }

has_jdk() { at_least 25 java --version && have javac; }

has_node() { at_least 26 node --version && have npm; }

# Also exports the browser's path, for Playwright.
has_chromium() {
  local candidate
  for candidate in "${CHROMIUM:-}" chromium chromium-browser google-chrome \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    CHROMIUM=$(command -v "$candidate") && export CHROMIUM && return
  done
  return 1
}

has_postgres() {
  find_program initdb /usr/lib/postgresql/*/bin /usr/pgsql-*/bin \
    {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin && have psql
}

has_nginx() { find_program nginx /usr/sbin; }

has_seaweed() { at_least 4.18 seaweed_version; }

# It prints the size of its largest volume first: "version 30GB 4.18".
seaweed_version() { weed version | cut -d ' ' -f 3; }

# find_program NAME FOLDER…: adds to PATH the first of the folders that holds it, if need be.
find_program() {
  local name=$1 folder
  shift
  for folder in "$@"; do
    have "$name" || [ ! -x "$folder/$name" ] || PATH=$PATH:$folder
  done
  have "$name"
}

# Ways to install. Each fails at once where its installer is absent.

from_conda() {
  local verb=create
  [ ! -d "$conda/conda-meta" ] || verb=install
  have micromamba &&
    micromamba "$verb" --yes --prefix "$conda" --override-channels -c conda-forge "$@"
}

from_cargo() { have cargo && cargo install --locked --root "$cache/cargo" "$@"; }

# A whole toolchain is linked into the cache, so that the user's default stays as it was.
from_rustup() {
  have rustup && within 600 rustup "$@" || return
  [ "$1" != toolchain ] || link_in_cache rust "$(rustup run "$3" rustc --print sysroot)"
}

# Homebrew keeps its JDKs off PATH.
from_brew_jdk() { from_system brew "$1" && link_in_cache jdk "$(brew --prefix "$1")"; }

from_system() {
  local manager=$1
  shift
  have "$manager" || return
  case $manager in
    brew) brew install "$@" ;;
    dnf) as_root dnf install -y "$@" ;;
    apt-get)
      as_root apt-get update -q &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
      ;;
  esac
}

# Debian starts a server as it installs it, and at every boot. One that was there is left alone.
from_apt_stopped() {
  ! dpkg -s "$1" >/dev/null 2>&1 && from_system apt-get "$1" || return
  [ ! -d /run/systemd/system ] || as_root systemctl disable --now "$1"
}

# Only ever suggested.
by_hand() { false; }

link_in_cache() { mkdir -p "$cache" && ln -sfn "$2" "$cache/$1"; }

# Asks for a password only where someone can type it.
as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif have sudo && { [ -t 0 ] || sudo -n true 2>/dev/null; }; then
    step "sudo $*"
    sudo "$@"
  else
    false
  fi
}

# within SECONDS COMMAND…: for downloads that hang behind a firewall. macOS has no `timeout`.
within() {
  if have perl; then perl -e 'alarm shift; exec @ARGV' "$@"; else "${@:2}"; fi
}
