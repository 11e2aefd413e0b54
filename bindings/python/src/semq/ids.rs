//! Ids from and to Python.

use numpy::{PyArray1, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use tercet_semq::{Error, Id, IdKind, IdSlice, Ids};

use super::arguments::{self, try_integer};
use super::errors::{OrRaise, invalid, invalid_input};
use crate::arrays::row_major;

/// A column of ids: an array's own memory where it already holds u64 values.
pub enum Column<'py> {
    Borrowed(PyReadonlyArray1<'py, u64>),
    Owned(Ids),
}

impl<'py> Column<'py> {
    pub fn new(ids: &Bound<'py, PyAny>, id_kind: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        Self::of_kind(ids, id_kind.map(arguments::id_kind).transpose()?)
    }

    /// Without `kind`, the first id decides.
    pub fn of_kind(ids: &Bound<'py, PyAny>, kind: Option<IdKind>) -> PyResult<Self> {
        let Ok(array) = ids.cast::<PyUntypedArray>() else {
            return collect(ids, kind).map(Self::Owned);
        };
        if array.ndim() != 1 {
            return Err(invalid(format!("ids must be 1-D, not {}-D", array.ndim())));
        }
        if !array.is_empty() && kind != Some(IdKind::Utf8) {
            if let Ok(unsigned) = ids.cast::<PyArray1<u64>>() {
                return row_major(unsigned).map(Self::Borrowed);
            }
            if let Ok(signed) = ids.cast::<PyArray1<i64>>()
                && let signed = row_major(signed)?
                && signed.as_slice()?.iter().fold(0, |bits, id| bits | id) >= 0
            {
                return Ok(Self::Borrowed(
                    signed.call_method1("view", ("u8",))?.extract()?,
                ));
            }
        }
        collect(&ids.call_method0("tolist")?, kind).map(Self::Owned)
    }

    pub fn as_slice(&self) -> PyResult<IdSlice<'_>> {
        Ok(match self {
            Self::Borrowed(array) => array.as_slice()?.into(),
            Self::Owned(ids) => ids.as_slice(),
        })
    }
}

fn collect(values: &Bound<'_, PyAny>, kind: Option<IdKind>) -> PyResult<Ids> {
    let mut ids = kind.map(Ids::new);
    for (value, row) in values.try_iter()?.zip(0..) {
        let value = value?;
        let ids = ids.get_or_insert_with(|| match value.is_instance_of::<PyString>() {
            true => Ids::new(IdKind::Utf8),
            false => Ids::new(IdKind::U64),
        });
        ids.push(
            one(&value, ids.kind())
                .map_err(|error| error.at_row(row))
                .or_raise()?,
        );
    }
    ids.ok_or_else(|| invalid("without ids, id_kind must be given: \"u64\" or \"utf8\""))
}

pub fn one<'a>(value: &'a Bound<'_, PyAny>, kind: IdKind) -> Result<Id<'a>, Error> {
    let (id, expected) = match kind {
        IdKind::U64 => (try_integer(value).map(Id::U64), "an int in [0, 2^64)"),
        IdKind::Utf8 => {
            let text = value
                .cast::<PyString>()
                .ok()
                .and_then(|text| text.to_str().ok());
            (text.map(Id::Utf8), "a str without lone surrogates")
        }
    };
    id.ok_or_else(|| {
        invalid_input(format!(
            "a {kind} id is {expected}, not {:.80}",
            format!("{value:?}")
        ))
    })
}

pub fn object<'py>(py: Python<'py>, id: Id<'_>) -> Bound<'py, PyAny> {
    match id {
        Id::U64(number) => pyo3::types::PyInt::new(py, number).into_any(),
        Id::Utf8(text) => PyString::new(py, text).into_any(),
    }
}

pub fn list<'py>(py: Python<'py>, ids: &Ids) -> PyResult<Bound<'py, PyList>> {
    PyList::new(py, ids.iter().map(|id| object(py, id)))
}
