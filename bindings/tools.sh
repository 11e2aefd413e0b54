# Sourced after scripts/env.sh: builds the bindings, and installs what that takes.

# The newest Rust for which conda-forge has both targets. Call it in a subshell.
need_cross_rust() {
    need_conda rust-cross rust=1.94.0 \
        rust-std-aarch64-unknown-linux-gnu=1.94.0 rust-std-wasm32-unknown-unknown=1.94.0
}

# need_c_library [PREFIX]: installs the C library, where pkg-config and the loader find it.
need_c_library() {
    local prefix=${1:-$ROOT/target/prefix}
    need_debian pkg-config
    bindings/c/install "$prefix"
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
}

# Call it after need_c_library.
need_go() {
    go version 2>/dev/null | grep -Eq 'go1\.(2[4-9]|[3-9][0-9])' || need_conda go 'go-nocgo>=1.26'
    export CGO_ENABLED=1 CC=gcc GOTOOLCHAIN=local GOFLAGS=-buildvcs=false
    # Go's cache sees neither the header nor the archive, so their checksum goes into its key.
    CGO_CFLAGS="-O2 -DTERCET_BUILD=$(cat "$PKG_CONFIG_PATH"/../{libtercet.a,../include/tercet.h} | cksum | cut -d' ' -f1)"
    export CGO_CFLAGS
}

need_js_package() (
    need_cross_rust
    cd bindings/js
    npm ci --silent
    npm run --silent build
)

# compile_c OUTPUT ARGUMENT...: against the shared library.
compile_c() {
    gcc -O2 -Wall -Wextra -Werror -o "$@" $(pkg-config --cflags --libs tercet) -lm
}

# Fails on any memory error or leak. Rust's standard library keeps a few blocks for the process.
under_valgrind() {
    need_debian valgrind
    valgrind -q --error-exitcode=1 --leak-check=full \
        --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect "$@"
}
