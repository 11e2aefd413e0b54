//! Keyword arguments as the settings of a job.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_cloud::{Curve, Interval, Region};
use tercet_cloud_io::{Format, Job};

use super::errors::exception;
use crate::threads;

pub struct Settings {
    pub job: Job<'static>,
    /// The input's format when reading; the output's when writing.
    pub format: Option<Format>,
}

/// Which keywords a function takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Reading,
    Writing,
    Both,
}

impl Settings {
    pub fn new(keywords: &Bound<'_, PyDict>, takes: Takes) -> PyResult<Self> {
        let mut settings = Self {
            job: Job::with_threads(threads::count().get()),
            format: None,
        };
        for (key, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
            let key: &str = key.extract()?;
            let known = settings.set(key, &value, takes).inspect_err(|error| {
                // Notes came with Python 3.11; before, the message stands alone.
                let _ = error
                    .value(value.py())
                    .call_method1("add_note", (format!("in the argument {key}"),));
            })?;
            if !known {
                return Err(PyTypeError::new_err(format!(
                    "unexpected keyword argument '{key}'"
                )));
            }
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: &Bound<'_, PyAny>, takes: Takes) -> PyResult<bool> {
        match key {
            "format" => self.format = Some(value.extract::<&str>()?.parse().map_err(exception)?),
            "accept_loss" => self.job.accept_loss = value.extract()?,
            _ => {
                return Ok((takes != Takes::Writing && self.set_reading(key, value)?)
                    || (takes != Takes::Reading && self.set_writing(key, value)?));
            }
        }
        Ok(true)
    }

    fn set_reading(&mut self, key: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        let region = match key {
            "box" => Region::box_from,
            "radius" => Region::sphere_from,
            "frustum" => Region::frustum_from,
            "time" => {
                let [min, max] = value.extract()?;
                self.job.read.query.time = Some(Interval { min, max });
                return Ok(true);
            }
            "columns" => {
                self.job.read.columns = Some(value.extract()?);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let numbers: Vec<f64> = value
            .py()
            .import("numpy")?
            .call_method1("ravel", (value,))?
            .extract()?;
        let region = region(&numbers).map_err(exception)?;
        match self.job.read.query.region.replace(region) {
            None => Ok(true),
            Some(_) => Err(PyValueError::new_err(
                "give only one of box, radius and frustum",
            )),
        }
    }

    fn set_writing(&mut self, key: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        match key {
            "any_order" => self.job.write.any_order = value.extract()?,
            "chunk" => self.job.write.chunk_points = value.extract()?,
            "curvature" => self.job.curvature = Some(value.extract()?),
            "normals" => self.job.normals = value.extract()?,
            "dimension" => self.job.write.dimension = value.extract()?,
            "fast" => self.job.write.fast = value.extract()?,
            "precision" => self.job.write.precision = Some(value.extract()?),
            "window" => self.job.write.window_points = value.extract()?,
            "curve" => {
                self.job.write.curve = match value.extract()? {
                    "hilbert" => Curve::Hilbert,
                    "morton" => Curve::Morton,
                    other => {
                        return Err(PyValueError::new_err(format!(
                            "the curve is hilbert or morton, not {other:?}"
                        )));
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
