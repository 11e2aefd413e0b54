//! PLY.
//!
//! The scalar properties of the vertices are the points. All else (faces, other elements, and any
//! lists that vertices have) is "the rest": one blob of little-endian numbers in the file's order.

mod header;
mod sink;
mod source;

pub(crate) use sink::create;
pub(crate) use source::open;
use tercet_cloud::{Error, ErrorKind, Result, Type};

use self::header::{Element, Property};
use crate::fields::{Encoding, Scanner, swap_numbers};

const ORIGIN: &str = "ply";
/// The blob's name if the rest may refer to points, and if it does not.
const REST: [&str; 2] = ["ply.faces", "ply.elements"];
const MAX_LIST_BYTES: u64 = 256 << 20;

impl Property {
    /// Appends the value, or the length and the items, in little-endian bytes.
    #[inline(always)]
    fn read(
        &self,
        scanner: &mut Scanner,
        encoding: Encoding,
        element: &Element,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let mut count = 1;
        if let Some(kind) = self.length {
            read_numbers(scanner, encoding, element, kind, 1, bytes)?;
            let length = &bytes[bytes.len() - kind.size()..];
            count = length
                .iter()
                .rev()
                .fold(0, |count, &byte| count << 8 | u64::from(byte));
            let is_negative = kind.is_signed() && count >> (8 * kind.size() - 1) != 0;
            if is_negative || count.saturating_mul(self.field.kind.size() as u64) > MAX_LIST_BYTES {
                let message = format!(
                    "the length of a list {:?} is negative or over 256 MiB",
                    self.field.name
                );
                return Err(Error::corrupt(message).at(scanner.offset()));
            }
        }
        read_numbers(
            scanner,
            encoding,
            element,
            self.field.kind,
            count as usize,
            bytes,
        )
    }
}

#[inline(always)]
fn read_numbers(
    scanner: &mut Scanner,
    encoding: Encoding,
    element: &Element,
    kind: Type,
    count: usize,
    bytes: &mut Vec<u8>,
) -> Result<()> {
    if encoding == Encoding::Ascii {
        return (0..count).try_for_each(|_| scanner.number(kind, bytes));
    }
    let mut left = count * kind.size();
    while left > 0 {
        // In steps, so that a length that lies costs no more memory than the file has bytes.
        let step = left.min(1 << 16);
        let numbers = scanner.take(step)?;
        if numbers.len() < step {
            return Err(truncated(element));
        }
        if encoding == Encoding::BigEndian {
            swap_numbers(numbers, kind.size());
        }
        bytes.extend_from_slice(numbers);
        left -= step;
    }
    Ok(())
}

#[cold]
fn truncated(Element { name, count, .. }: &Element) -> Error {
    Error::new(
        ErrorKind::Truncated,
        format!(
            "the file ends before the last of the {count} rows of {name:?} that its header declares"
        ),
    )
}
