//! Changes the type of numbers, and notices when that changes one.

use std::borrow::Cow;

use tercet_cloud::{Scalar, Values, with_values};

/// Casts from the three types that between them hold every number.
trait Cast: Scalar {
    fn from_f64(number: f64) -> Self;
    fn from_i128(number: i128) -> Self;
    fn to_i128(self) -> i128;
}

macro_rules! casts {
    ($($rust:ty),*) => {$(
        impl Cast for $rust {
            fn from_f64(number: f64) -> Self {
                number as Self
            }

            fn from_i128(number: i128) -> Self {
                number as Self
            }

            fn to_i128(self) -> i128 {
                self as i128
            }
        }
    )*};
}

casts!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

/// Overwrites `into` with `from` in its own type, and returns the first row whose value changed.
pub(crate) fn cast(from: &Values, into: &mut Values) -> Option<usize> {
    into.resize(0);
    let reals = match from {
        _ if from.kind() == into.kind() => {
            into.extend_from(from, 0..from.len());
            return None;
        }
        Values::I64(from) => return with_values!(into, into => cast_wide(from, into)),
        Values::U64(from) => return with_values!(into, into => cast_wide(from, into)),
        Values::F64(from) => Cow::Borrowed(&from[..]),
        narrower => narrower.to_f64().into(),
    };
    with_values!(into, into => cast_reals(&reals, into))
}

fn cast_wide<F: Cast, T: Cast>(from: &[F], into: &mut Vec<T>) -> Option<usize> {
    into.extend(from.iter().map(|number| T::from_i128(number.to_i128())));
    from.iter()
        .zip(into)
        .position(|(old, new)| old.to_i128() != new.to_i128())
}

fn cast_reals<T: Cast>(from: &[f64], into: &mut Vec<T>) -> Option<usize> {
    into.extend(from.iter().map(|&number| T::from_f64(number)));
    from.iter()
        .zip(into)
        .position(|(&old, new)| old != new.to_f64() && !(old.is_nan() && new.to_f64().is_nan()))
}
