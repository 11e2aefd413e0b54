//! Items as `bytes`.

use std::mem::MaybeUninit;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tercet_secs::{Bytes, Item};

use super::arguments::sized;
use super::errors::wire_error;

pub fn encode<'py>(py: Python<'py>, item: &Item) -> PyResult<Bound<'py, PyBytes>> {
    encode_after(py, Vec::new(), item)
}

/// `start` and then the item's bytes. A large leaf is copied once, straight to its place.
pub fn encode_after<'py>(
    py: Python<'py>,
    start: Vec<u8>,
    item: &Item,
) -> PyResult<Bound<'py, PyBytes>> {
    let size = start.len() + item.encoded_len().map_err(wire_error)?;
    let (mut last, mut pieces) = (start, Vec::<Bytes>::new());
    let set_aside = |before: &mut Vec<u8>, large: &Bytes| {
        pieces.extend([Bytes::copy_from_slice(before), large.clone()]);
        before.clear();
    };
    sized(py, size, || item.encode_sharing(&mut last, set_aside)).map_err(wire_error)?;
    if pieces.is_empty() {
        return Ok(PyBytes::new(py, &last));
    }
    pieces.push(last.into());
    joined(py, &pieces)
}

/// `PyBytes::new_with` would first fill the object with zeros, which takes half as long again.
fn joined<'py>(py: Python<'py>, pieces: &[Bytes]) -> PyResult<Bound<'py, PyBytes>> {
    let size: usize = pieces.iter().map(Bytes::len).sum();
    // SAFETY: a null pointer asks for a new object of `size` bytes that are yet to be written.
    // Nothing else can see it, and it outlives the slice, all of which the pieces fill.
    let (object, mut unfilled) = unsafe {
        let object = ffi::PyBytes_FromStringAndSize(std::ptr::null(), size.try_into()?);
        let object = Bound::from_owned_ptr_or_err(py, object)?;
        let start = ffi::PyBytes_AsString(object.as_ptr()).cast::<MaybeUninit<u8>>();
        (object, std::slice::from_raw_parts_mut(start, size))
    };
    py.detach(|| {
        for piece in pieces {
            let place;
            (place, unfilled) = std::mem::take(&mut unfilled).split_at_mut(piece.len());
            place.write_copy_of_slice(piece);
        }
    });
    Ok(object.cast_into()?)
}
