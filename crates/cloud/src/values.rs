//! One column's worth of numbers, in any of ten types.

use std::{fmt, ops::Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

#[cfg(target_endian = "big")]
compile_error!("tercet-cloud supports little-endian targets only");

/// A Rust number that a column can hold.
pub trait Scalar: Pod + PartialOrd + fmt::Display + Send + Sync {
    /// The matching column type.
    const TYPE: Type;
    /// The numbers in `values`, if they have this type.
    fn slice(values: &Values) -> Option<&[Self]>;
    /// The vector inside `values`, if it has this type.
    fn vec_mut(values: &mut Values) -> Option<&mut Vec<Self>>;
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

macro_rules! number_types {
    ($($variant:ident $rust:ident),*) => {
        /// The type of a column's numbers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $(#[doc = concat!("`", stringify!($rust), "`")] $variant),*
        }

        impl Type {
            /// Every type, in the order of its code in a file.
            pub const ALL: [Self; 10] = [$(Self::$variant),*];

            /// Bytes per number.
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$rust>()),* }
            }

            /// The Rust name, such as `u16`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($rust)),* }
            }
        }

        /// The numbers of one column or axis. Equality compares bits, so a NaN equals itself.
        #[derive(Clone, Debug)]
        pub enum Values {
            $(#[doc = concat!("`", stringify!($rust), "` numbers")] $variant(Vec<$rust>)),*
        }

        impl Values {
            /// No numbers yet, of type `kind`.
            pub fn new(kind: Type) -> Self {
                match kind { $(Type::$variant => Self::$variant(Vec::new())),* }
            }

            /// The type of the numbers.
            pub fn kind(&self) -> Type {
                match self { $(Self::$variant(_) => Type::$variant),* }
            }
        }

        $(
            impl From<Vec<$rust>> for Values {
                fn from(numbers: Vec<$rust>) -> Self {
                    Self::$variant(numbers)
                }
            }

            impl Scalar for $rust {
                const TYPE: Type = Type::$variant;

                fn slice(values: &Values) -> Option<&[Self]> {
                    match values { Values::$variant(numbers) => Some(numbers), _ => None }
                }

                fn vec_mut(values: &mut Values) -> Option<&mut Vec<Self>> {
                    match values { Values::$variant(numbers) => Some(numbers), _ => None }
                }

                #[inline]
                fn to_f64(self) -> f64 {
                    self as f64
                }
            }
        )*
    };
}

number_types!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64);

/// Evaluates an expression on the vector inside a [`Values`], whatever its type.
///
/// ```
/// use tercet_cloud::{Values, with_values};
///
/// let values = Values::from(vec![7u16, 9]);
/// assert_eq!(with_values!(&values, numbers => numbers[1].to_string()), "9");
/// ```
#[macro_export]
macro_rules! with_values {
    ($values:expr, $numbers:ident => $body:expr) => {
        match $values {
            $crate::Values::U8($numbers) => $body,
            $crate::Values::I8($numbers) => $body,
            $crate::Values::U16($numbers) => $body,
            $crate::Values::I16($numbers) => $body,
            $crate::Values::U32($numbers) => $body,
            $crate::Values::I32($numbers) => $body,
            $crate::Values::U64($numbers) => $body,
            $crate::Values::I64($numbers) => $body,
            $crate::Values::F32($numbers) => $body,
            $crate::Values::F64($numbers) => $body,
        }
    };
}

impl Type {
    /// Whether this is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A column seen as unsigned words, for code that cares only about width.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Bits<'a> {
    /// One byte each.
    W8(&'a [u8]),
    /// Two bytes each.
    W16(&'a [u16]),
    /// Four bytes each.
    W32(&'a [u32]),
    /// Eight bytes each.
    W64(&'a [u64]),
}

/// The mutable form of [`Bits`].
#[derive(Debug)]
pub(crate) enum BitsMut<'a> {
    /// One byte each.
    W8(&'a mut [u8]),
    /// Two bytes each.
    W16(&'a mut [u16]),
    /// Four bytes each.
    W32(&'a mut [u32]),
    /// Eight bytes each.
    W64(&'a mut [u64]),
}

impl Values {
    /// How many numbers there are.
    pub fn len(&self) -> usize {
        with_values!(self, numbers => numbers.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether every number has the same bits.
    pub(crate) fn is_constant(&self) -> bool {
        let bytes = self.as_bytes();
        bytes.starts_with(bytes.get(self.kind().size()..).unwrap_or_default())
    }

    /// Cuts to `len` numbers or pads with zeros, keeping the allocation.
    pub fn resize(&mut self, len: usize) {
        fn resize<T: Scalar>(numbers: &mut Vec<T>, len: usize) {
            if numbers.is_empty() && numbers.capacity() < len {
                // Zeroed pages come from the allocator without being written.
                *numbers = vec![T::zeroed(); len];
            } else {
                numbers.resize(len, T::zeroed());
            }
        }
        with_values!(self, numbers => resize(numbers, len));
    }

    /// The numbers, if they have type `T`.
    pub fn as_slice<T: Scalar>(&self) -> Option<&[T]> {
        T::slice(self)
    }

    /// The numbers as little-endian bytes.
    pub fn as_bytes(&self) -> &[u8] {
        with_values!(self, numbers => cast_slice(numbers))
    }

    /// The numbers as mutable little-endian bytes.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        with_values!(self, numbers => cast_slice_mut(numbers))
    }

    /// The numbers' bit patterns.
    pub(crate) fn bits(&self) -> Bits<'_> {
        with_values!(self, numbers => match self.kind().size() {
            1 => Bits::W8(cast_slice(numbers)),
            2 => Bits::W16(cast_slice(numbers)),
            4 => Bits::W32(cast_slice(numbers)),
            _ => Bits::W64(cast_slice(numbers)),
        })
    }

    /// The numbers' bit patterns, mutably.
    pub(crate) fn bits_mut(&mut self) -> BitsMut<'_> {
        let size = self.kind().size();
        with_values!(self, numbers => match size {
            1 => BitsMut::W8(cast_slice_mut(numbers)),
            2 => BitsMut::W16(cast_slice_mut(numbers)),
            4 => BitsMut::W32(cast_slice_mut(numbers)),
            _ => BitsMut::W64(cast_slice_mut(numbers)),
        })
    }

    /// The nearest `f64` to number `row`.
    #[inline]
    pub fn get_f64(&self, row: usize) -> f64 {
        with_values!(self, numbers => numbers[row].to_f64())
    }

    /// The nearest `f64` to every number.
    pub fn to_f64(&self) -> Vec<f64> {
        with_values!(self, numbers => numbers.iter().map(|n| n.to_f64()).collect())
    }

    /// Appends a range of `other`.
    ///
    /// # Panics
    /// If the types differ or the range is out of bounds.
    pub fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        with_values!(self, numbers => numbers.extend_from_slice(&same_type(other)[rows]));
    }

    /// Appends the numbers of `other` at `rows`.
    ///
    /// # Panics
    /// If the types differ or a row is out of bounds.
    pub fn extend_rows(&mut self, other: &Self, rows: &[u32]) {
        fn gather<T: Scalar>(into: &mut Vec<T>, from: &[T], rows: &[u32]) {
            into.extend(rows.iter().map(|&row| from[row as usize]));
        }
        with_values!(self, numbers => gather(numbers, same_type(other), rows));
    }
}

pub(crate) fn same_type<T: Scalar>(values: &Values) -> &[T] {
    T::slice(values).expect("both columns have one type")
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.as_bytes() == other.as_bytes()
    }
}

impl Eq for Values {}
