# Sourced by every script: moves to the repository's root and installs tools on demand.
# Tools go to $TERCET_TOOLS, by default .tools in the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
ROOT=$PWD
TOOLS=${TERCET_TOOLS:-$ROOT/.tools}
mkdir -p "$TOOLS"

step() { printf '\n== %s (at %ss)\n' "$*" "$SECONDS" >&2; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# need_debian PACKAGE...
need_debian() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# need_conda NAME PACKAGE...: installs conda-forge packages in $TOOLS/NAME, first on the PATH.
need_conda() {
    local prefix=$TOOLS/$1
    shift
    [ -d "$prefix/bin" ] || micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2
    PATH=$prefix/bin:$PATH
}

# need_python NAME PIP_ARGUMENT...: installs into the environment $TOOLS/NAME and activates it.
need_python() {
    export VIRTUAL_ENV=$TOOLS/$1
    shift
    [ -x "$VIRTUAL_ENV/bin/pip" ] || python3 -m venv "$VIRTUAL_ENV"
    PATH=$VIRTUAL_ENV/bin:$PATH
    pip install -q --no-compile "$@" >&2
}

# need_command: builds the command as the tests do, and puts it first on the PATH.
need_command() {
    cargo build -q --locked
    PATH=${CARGO_TARGET_DIR:-$ROOT/target}/debug:$PATH
}

# need_package: builds the Python package as the tests do, into the active environment.
need_package() {
    maturin build -q --profile dev --compatibility linux --auditwheel skip --out "$TOOLS/wheel" >&2
    pip install -q --no-compile --no-deps --force-reinstall "$TOOLS"/wheel/tercet-*.whl
}
