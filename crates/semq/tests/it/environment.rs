//! The floating-point state of the calling thread.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::arch::asm;

use tercet_semq::*;

#[cfg(target_arch = "x86_64")]
mod control {
    pub const DEFAULT: u32 = 0x1f80;
    pub const FLUSH_TO_ZERO: u32 = DEFAULT | 0x8040;
    pub const ROUNDING_SHIFT: u32 = 13;
}

#[cfg(target_arch = "aarch64")]
mod control {
    pub const DEFAULT: u32 = 0;
    pub const FLUSH_TO_ZERO: u32 = 1 << 24;
    pub const ROUNDING_SHIFT: u32 = 22;
}

#[inline(never)]
fn with_control<T>(value: u32, act: &dyn Fn() -> T) -> T {
    // SAFETY: this does to the thread what a C caller's `fesetround` would, and undoes it.
    let set = |value: u32| unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &value);
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) u64::from(value));
    };
    set(value);
    let result = std::hint::black_box(act)();
    set(control::DEFAULT);
    result
}

#[test]
fn other_rounding_modes_are_unsupported_even_without_rows() {
    let config = Config::quant(4, 4).unwrap();
    let codec = Codec::new(config).unwrap();
    for mode in 1..4 {
        let errors = with_control(control::DEFAULT | mode << control::ROUNDING_SHIFT, &|| {
            [
                Codec::new(config).err(),
                codec.encode(&[], &[], &Manifest::new()).err(),
            ]
        });
        assert_eq!(
            errors.map(|error| error.unwrap().kind()),
            [ErrorKind::Unsupported; 2]
        );
    }
}

#[test]
fn flush_to_zero_changes_nothing() {
    let tiny = f32::MIN_POSITIVE;
    let vector = [
        -1.0,
        -1e-40,
        -tiny,
        1e-40,
        -1e-45,
        -1e-45,
        tiny,
        -3.0 * tiny,
    ];
    for config in [
        Config::quant(8, 4),
        Config::phase(8, 16),
        Config::orbit(8, 1 << 30),
    ] {
        let codec = Codec::new(config.unwrap()).unwrap();
        for simd in SimdLevel::available() {
            let codec = codec.clone().with_engine(Engine::new().with_simd(simd));
            let encode = || codec.encode(&vector, &[1], &Manifest::new()).unwrap();
            assert_eq!(with_control(control::FLUSH_TO_ZERO, &encode), encode());
        }
    }
}
