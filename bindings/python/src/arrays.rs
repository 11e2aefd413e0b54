//! NumPy arrays as slices, and back, without a copy where the layout allows.

use numpy::ndarray::{ArrayView, Dimension};
use numpy::{
    Element, PyArray, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// `array` in row-major order, so that `as_slice` works: itself if it is, or else a copy.
pub fn row_major<'py, T: Element, D: Dimension>(
    array: &Bound<'py, PyArray<T, D>>,
) -> PyResult<PyReadonlyArray<'py, T, D>> {
    if array.is_c_contiguous() && array.is_aligned() {
        return Ok(array.try_readonly()?);
    }
    array.call_method1("copy", ("C",))?.extract()
}

/// The bytes of any object that has a buffer.
pub fn buffer<'py>(object: &Bound<'py, PyAny>) -> PyResult<PyReadonlyArray1<'py, u8>> {
    static FROMBUFFER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let (py, bytes) = (object.py(), u8::get_dtype(object.py()));
    FROMBUFFER
        .import(py, "numpy", "frombuffer")?
        .call1((object, bytes))?
        .extract()
}

/// A new array that is yet to be filled. NumPy asks for huge pages, and raises `MemoryError` where
/// Rust would abort.
pub fn unfilled<'py, T: Element, D: Dimension>(
    py: Python<'py>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyArray<T, D>>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let array = EMPTY
        .import(py, "numpy", "empty")?
        .call1((shape, T::get_dtype(py)))?;
    Ok(array.cast_into()?)
}

/// A read-only array over `values`, which keeps `owner` alive.
///
/// # Safety
/// `values` must stay where they are, unchanged, for as long as `owner` lives.
pub unsafe fn view<'py, T: Element, D: Dimension>(
    values: ArrayView<'_, T, D>,
    owner: &Bound<'py, PyAny>,
) -> Bound<'py, PyArray<T, D>> {
    // SAFETY: the caller vouches for the memory, and NumPy cannot make the array writable again
    // because its base offers no writable buffer.
    let array = unsafe { PyArray::borrow_from_array(&values, owner.clone()) };
    // SAFETY: the array is new, so nothing borrows it and nothing else can see its flags.
    unsafe { (*array.as_array_ptr()).fields.flags &= !numpy::npyffi::NPY_ARRAY_WRITEABLE };
    array
}
