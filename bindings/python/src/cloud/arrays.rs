//! Points to and from NumPy arrays.

use std::ops::Range;

use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tercet_cloud::{Points, Scalar, Schema, with_values};

/// The axes and then the columns, as arrays that take over their memory.
pub fn into_arrays(py: Python<'_>, points: Points) -> Vec<Bound<'_, PyAny>> {
    let values = points.xyz.into_iter().chain(points.columns);
    values
        .map(|values| with_values!(values, numbers => PyArray1::from_vec(py, numbers).into_any()))
        .collect()
}

/// The axes and columns of a cloud where they lie, with any stride and alignment.
#[derive(Default)]
pub struct Arrays {
    pub len: usize,
    columns: Vec<Strided>,
}

struct Strided {
    first: *const u8,
    stride: isize,
    size: usize,
    /// NumPy neither frees nor moves the data of an array that is referred to.
    _owner: Py<PyUntypedArray>,
}

// SAFETY: the pointer is only read through, and `_owner` keeps its memory alive on any thread.
unsafe impl Send for Strided {}

impl Arrays {
    /// Checks that `arrays` are of one length, and have the types of `schema`.
    pub fn new(arrays: Vec<Bound<'_, PyUntypedArray>>, schema: &Schema) -> PyResult<Self> {
        fn first<T: Element>(array: &Bound<'_, PyUntypedArray>, _: &[T]) -> PyResult<*const u8> {
            Ok(array.cast::<PyArray1<T>>()?.data().cast_const().cast())
        }
        let misfit = || PyValueError::new_err("the arrays do not fit the cloud's layout");
        if arrays.len() != 3 + schema.columns.len() {
            return Err(misfit());
        }
        let (len, mut columns) = (arrays[0].len(), Vec::new());
        for (array, none) in arrays.into_iter().zip(Points::new(schema).iter()) {
            if array.shape() != [len] {
                return Err(misfit());
            }
            columns.push(Strided {
                first: with_values!(none, none => first(&array, none))?,
                stride: array.strides()[0],
                size: none.kind().size(),
                _owner: array.unbind(),
            });
        }
        Ok(Self { len, columns })
    }

    /// The packed records that the arrays are the fields of, if they are.
    pub fn records(&self) -> Option<&[u8]> {
        let size: usize = self.columns.iter().map(|column| column.size).sum();
        let first = self.columns.first().filter(|_| self.len > 0)?.first;
        let mut next = first;
        for column in &self.columns {
            if (column.first, column.stride) != (next, size as isize) {
                return None;
            }
            next = next.wrapping_add(column.size);
        }
        // SAFETY: between them the arrays hold every one of these bytes, and `self` keeps them.
        Some(unsafe { std::slice::from_raw_parts(first, self.len * size) })
    }

    /// Replaces `points`, which follow the schema, with those at `rows`.
    pub fn copy(&self, rows: Range<usize>, points: &mut Points) {
        assert!(rows.end <= self.len);
        for (values, column) in points.iter_mut().zip(&self.columns) {
            // SAFETY: the rows are within the arrays' length.
            with_values!(values, numbers => unsafe { column.copy(rows.clone(), numbers) });
        }
    }
}

impl Strided {
    /// # Safety
    /// `rows` must be within the array's length.
    unsafe fn copy<T: Scalar>(&self, rows: Range<usize>, into: &mut Vec<T>) {
        assert_eq!(size_of::<T>(), self.size);
        let first = self.first;
        // SAFETY: an array has `size` bytes at each of its rows, and any bytes are a `T`.
        let read = |offset: isize| unsafe { first.offset(offset).cast::<T>().read_unaligned() };
        into.clear();
        match self.stride == self.size as isize {
            // With a constant stride this becomes a plain copy.
            true => into.extend(rows.map(|row| read((row * size_of::<T>()) as isize))),
            false => into.extend(rows.map(|row| read(row as isize * self.stride))),
        }
    }
}
