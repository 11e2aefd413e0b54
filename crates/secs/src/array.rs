//! Numbers read in place from big-endian bytes.

use std::fmt;

use crate::Format;

/// The NaNs that a plain `NaN` means. Rust does not fix the bits of its own.
pub(crate) const QUIET_NAN_F4: u32 = 0x7FC0_0000;
pub(crate) const QUIET_NAN_F8: u64 = 0x7FF8_0000_0000_0000;

mod private {
    /// Conversions that only this crate implements.
    pub trait Wire: Copy {
        type Bytes: Copy + AsRef<[u8]> + 'static;
        fn split(bytes: &[u8]) -> &[Self::Bytes];
        fn flatten(elements: Vec<Self::Bytes>) -> Vec<u8>;
        fn from_wire(bytes: Self::Bytes) -> Self;
        fn to_wire(self) -> Self::Bytes;
    }
}

/// A Rust type that is the element of a format: the eight integers, two floats and `bool`.
pub trait Number: private::Wire {
    /// The format whose elements have this type.
    const FORMAT: Format;
}

macro_rules! number {
    ($type:ty, $format:ident, $from:expr, $to:expr) => {
        impl private::Wire for $type {
            type Bytes = [u8; size_of::<$type>()];
            #[inline]
            fn split(bytes: &[u8]) -> &[Self::Bytes] {
                bytes.as_chunks().0
            }
            fn flatten(elements: Vec<Self::Bytes>) -> Vec<u8> {
                elements.into_flattened()
            }
            #[inline]
            fn from_wire(bytes: Self::Bytes) -> Self {
                $from(bytes)
            }
            #[inline]
            fn to_wire(self) -> Self::Bytes {
                $to(self)
            }
        }
        impl Number for $type {
            const FORMAT: Format = Format::$format;
        }
    };
    ($($type:ty => $format:ident),*) => {
        $(number!($type, $format, <$type>::from_be_bytes, <$type>::to_be_bytes);)*
    };
}

number!(u8 => U1, u16 => U2, u32 => U4, u64 => U8, f32 => F4);
number!(i8 => I1, i16 => I2, i32 => I4, i64 => I8, f64 => F8);
number!(bool, BOOLEAN, |[byte]: [u8; 1]| byte != 0, |on| [u8::from(
    on
)]);

/// An iterator over a leaf's numbers, which also gives any of them by index.
#[derive(Clone)]
pub struct Array<'a, T: Number>(&'a [T::Bytes]);

impl<'a, T: Number> Array<'a, T> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(T::split(bytes))
    }

    /// The number at `index`, counted from the iterator's position.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        self.0.get(index).copied().map(T::from_wire)
    }

    /// The remaining numbers.
    pub fn to_vec(&self) -> Vec<T> {
        self.0.iter().copied().map(T::from_wire).collect()
    }

    /// The number, if there is exactly one.
    #[inline]
    pub fn single(&self) -> Option<T> {
        match self.0 {
            [only] => Some(T::from_wire(*only)),
            _ => None,
        }
    }
}

impl<T: Number> Iterator for Array<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.split_off_first().copied().map(T::from_wire)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, T) -> B>(self, init: B, mut f: F) -> B {
        // Most leaves hold one number, and entering a vectorised loop costs more than reading it.
        match self.single() {
            Some(only) => f(init, only),
            None => fold_many(self.0, init, f),
        }
    }
}

#[inline(never)]
fn fold_many<T: Number, B>(elements: &[T::Bytes], init: B, f: impl FnMut(B, T) -> B) -> B {
    elements.iter().copied().map(T::from_wire).fold(init, f)
}

impl<T: Number> ExactSizeIterator for Array<'_, T> {}

impl<T: Number + fmt::Debug> fmt::Debug for Array<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
