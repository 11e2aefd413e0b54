//! A picture of a cloud.

use std::io::Write;
use std::path::PathBuf;

use pyo3::prelude::*;
use tercet_cloud::Error;
use tercet_cloud_io::Preview;

use super::errors::{check, run};
use super::input;
use crate::{files, threads};

#[pyfunction]
pub fn preview(
    source: &Bound<'_, PyAny>,
    target: Option<PathBuf>,
    view: Option<&str>,
    color: Option<&str>,
    size: usize,
) -> PyResult<Vec<u8>> {
    let input = input(source)?;
    run(source.py(), |interrupt| {
        let (view, color) = (
            view.map(str::parse).transpose()?,
            color.map(str::parse).transpose()?,
        );
        if let Some(path) = &target {
            tercet_files::refuse_overwriting_input(path, input.as_path())?;
        }
        let preview = Preview {
            view,
            color,
            size,
            threads: threads::count().get(),
        };
        let png = preview.draw(input, |_| check(interrupt))?.to_png()?;
        if let Some(path) = &target {
            files::replace(path, |file| file.write_all(&png))
                .map_err(|error| Error::from(error).in_file(path.display()))?;
        }
        Ok(png)
    })
}
