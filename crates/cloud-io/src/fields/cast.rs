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

/// Appends `from` to `into` in the latter's type.
pub(crate) fn append(from: &Values, into: &mut Values) {
    fn integers<F: Cast, T: Cast>(from: &[F], into: &mut Vec<T>) {
        into.extend(from.iter().map(|number| T::from_i128(number.to_i128())));
    }
    fn reals<T: Cast>(from: &[f64], into: &mut Vec<T>) {
        into.extend(from.iter().map(|&number| T::from_f64(number)));
    }
    match from {
        _ if from.kind() == into.kind() => into.extend_from(from, 0..from.len()),
        Values::I64(from) => with_values!(into, into => integers(from, into)),
        Values::U64(from) => with_values!(into, into => integers(from, into)),
        _ => with_values!(into, into => reals(&as_reals(from), into)),
    }
}

/// Overwrites `into` with `from` in its own type, and returns the first row whose value changed.
pub(crate) fn cast(from: &Values, into: &mut Values) -> Option<usize> {
    fn integers<F: Cast, T: Cast>(old: &[F], new: &[T]) -> Option<usize> {
        (old.iter().zip(new)).position(|(old, new)| old.to_i128() != new.to_i128())
    }
    fn reals<T: Cast>(old: &[f64], new: &[T]) -> Option<usize> {
        let is_same = |old: f64, new: f64| old == new || old.is_nan() && new.is_nan();
        (old.iter().zip(new)).position(|(&old, new)| !is_same(old, new.to_f64()))
    }
    into.resize(0);
    append(from, into);
    match from {
        _ if from.kind() == into.kind() => None,
        Values::I64(from) => with_values!(into, into => integers(from, into)),
        Values::U64(from) => with_values!(into, into => integers(from, into)),
        _ => with_values!(into, into => reals(&as_reals(from), into)),
    }
}

fn as_reals(values: &Values) -> Cow<'_, [f64]> {
    values
        .as_slice()
        .map_or_else(|| values.to_f64().into(), Cow::from)
}
