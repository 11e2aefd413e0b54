//! Changes the type of numbers, and notices when that changes one.

use tercet_cloud::{Scalar, Values, with_values};

trait Cast: Scalar {
    fn from_f64(number: f64) -> Self;
    /// The exact value of an integer.
    fn to_i128(self) -> i128;
    fn from_i128(number: i128) -> Self;
}

macro_rules! casts {
    ($($rust:ty),*) => {$(
        impl Cast for $rust {
            fn from_f64(number: f64) -> Self {
                number as Self
            }

            fn to_i128(self) -> i128 {
                self as i128
            }

            fn from_i128(number: i128) -> Self {
                number as Self
            }
        }
    )*};
}

casts!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

/// Overwrites `into` with `from` in its own type, and returns the first row whose value changed.
pub(crate) fn cast(from: &Values, into: &mut Values) -> Option<usize> {
    if from.kind() == into.kind() {
        into.resize(0);
        into.extend_from(from, 0..from.len());
        return None;
    }
    with_values!(from, from => with_values!(into, into => cast_numbers(from, into)))
}

fn cast_numbers<F: Cast, T: Cast>(from: &[F], into: &mut Vec<T>) -> Option<usize> {
    // Only these have values that an `f64` lacks.
    let is_wide = F::TYPE.size() == 8 && !F::TYPE.is_float();
    into.clear();
    into.extend(
        from.iter()
            .map(|&number| match is_wide && !T::TYPE.is_float() {
                true => T::from_i128(number.to_i128()),
                false => T::from_f64(number.to_f64()),
            }),
    );
    from.iter()
        .zip(into)
        .position(|(&old, &mut new)| match is_wide {
            true => old.to_i128() != new.to_i128(),
            false => {
                let (old, new) = (old.to_f64(), new.to_f64());
                old != new && !(old.is_nan() && new.is_nan())
            }
        })
}
