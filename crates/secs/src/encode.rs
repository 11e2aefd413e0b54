//! Writing items as bytes.

use crate::item::{Repr, header_size};
use crate::list::Extent;
use crate::long::Long;
use crate::short::Short;
use crate::{Bytes, Error, ErrorKind, Format, Item, LARGE, MAX_LENGTH};

impl Item {
    /// The item's bytes, each length in its shortest form.
    ///
    /// Fails only if a leaf or a list is longer than [`MAX_LENGTH`].
    #[inline]
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        let mut out = Vec::with_capacity(self.encoded_len()? + Short::SIZE);
        write(self, &mut out, &mut append);
        Ok(out)
    }

    /// Appends the item's bytes to `out`, which an error leaves unchanged.
    #[inline]
    pub fn encode_into(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.reserve(self.encoded_len()? + Short::SIZE);
        write(self, out, &mut append);
        Ok(())
    }

    /// As [`Item::encode_into`], but the body of each [`LARGE`] leaf is not copied. It goes to
    /// `large`, with `out` as far as the place where it belongs.
    ///
    /// ```
    /// let (mut out, mut pieces) = (Vec::new(), Vec::new());
    /// tercet_secs::Item::binary(vec![7; 1 << 20]).encode_sharing(&mut out, |out, body| {
    ///     pieces.extend([std::mem::take(out).into(), body.clone()]);
    /// })?;
    /// assert_eq!((&pieces[0][..], pieces[1].len()), (&b"\x23\x10\0\0"[..], 1 << 20));
    /// # Ok::<(), tercet_secs::Error>(())
    /// ```
    pub fn encode_sharing(
        &self,
        out: &mut Vec<u8>,
        mut large: impl FnMut(&mut Vec<u8>, &Bytes),
    ) -> Result<(), Error> {
        out.reserve(self.encoded_len()?.min(LARGE) + Short::SIZE);
        write(self, out, &mut large);
        Ok(())
    }

    /// How many bytes [`Item::encode`] gives, known without walking the item.
    #[inline]
    pub fn encoded_len(&self) -> Result<usize, Error> {
        match self.encoded_size() {
            Extent::UNKNOWN => measure(self, 0),
            size => Ok(size as usize),
        }
    }
}

/// The offset after `item` if it is written at `offset`, or the first item that is too long.
#[cold]
fn measure(item: &Item, offset: usize) -> Result<usize, Error> {
    let length = item
        .split()
        .map_or_else(<[Item]>::len, |leaf| leaf.bytes.len());
    if length > MAX_LENGTH {
        let format = item.format();
        return Err(Error::new(ErrorKind::TooLong { format, length }, offset));
    }
    let mut end = offset + header_size(length);
    let Some(children) = item.as_list() else {
        return Ok(end + length);
    };
    for (index, child) in children.iter().enumerate() {
        end = measure(child, end).map_err(|mut error| {
            error.path.0.insert(0, index);
            error
        })?;
    }
    Ok(end)
}

fn append(out: &mut Vec<u8>, body: &Bytes) {
    out.extend_from_slice(body);
}

type Large<'a> = &'a mut dyn FnMut(&mut Vec<u8>, &Bytes);

#[inline(always)]
fn write(item: &Item, out: &mut Vec<u8>, large: Large<'_>) {
    match &item.0 {
        Repr::Short(short) => {
            let end = out.len() + short.encoded_len();
            out.extend_from_slice(short.wire());
            out.truncate(end);
        }
        Repr::Long { format, bytes } => {
            write_header(*format, bytes.len(), out);
            match bytes {
                Long::Owned(body) => out.extend_from_slice(body),
                Long::Shared(body) => large(out, body),
            }
        }
        Repr::List(list) => write_list(&list.items, out, large),
    }
}

fn write_list(items: &[Item], out: &mut Vec<u8>, large: Large<'_>) {
    write_header(Format::L, items.len(), out);
    for item in items {
        write(item, out, large);
    }
}

#[inline(always)]
fn write_header(format: Format, length: usize, out: &mut Vec<u8>) {
    match (length as u32).to_be_bytes() {
        [_, 0, 0, c] => out.extend_from_slice(&[format.format_byte(1), c]),
        [_, 0, b, c] => out.extend_from_slice(&[format.format_byte(2), b, c]),
        [_, a, b, c] => out.extend_from_slice(&[format.format_byte(3), a, b, c]),
    }
}
