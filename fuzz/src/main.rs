//! libFuzzer on the target that `TERCET_FUZZ_TARGET` names.
#![no_main]

use std::sync::LazyLock;

use tercet_fuzz::{Check, TARGETS};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let wanted = std::env::var("TERCET_FUZZ_TARGET").expect("run this through scripts/fuzz");
    let target = TARGETS.iter().find(|(name, _)| *name == wanted);
    target.expect("there is no such target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
