//! Keyword arguments as the settings of a job.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_cloud::{Curve, Interval, Region};
use tercet_cloud_io::{Format, Job};

use super::errors::exception;
use crate::threads;

/// A [`Job`] without its progress callback, so that it can leave the interpreter's thread.
pub struct Settings {
    pub read: tercet_cloud::ReadOptions,
    write: tercet_cloud::WriteOptions,
    accept_loss: bool,
    curvature: Option<usize>,
    normals: bool,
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
        let Job {
            read,
            write,
            accept_loss,
            ..
        } = Job::with_threads(threads::count().get());
        let mut settings = Self {
            read,
            write,
            accept_loss,
            curvature: None,
            normals: false,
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

    pub fn job<'a>(self) -> Job<'a> {
        Job {
            read: self.read,
            write: self.write,
            accept_loss: self.accept_loss,
            curvature: self.curvature,
            normals: self.normals,
            ..Job::default()
        }
    }

    fn set(&mut self, key: &str, value: &Bound<'_, PyAny>, takes: Takes) -> PyResult<bool> {
        if key == "format" {
            self.format = Some(value.extract::<&str>()?.parse().map_err(exception)?);
            return Ok(true);
        }
        Ok((takes != Takes::Writing && self.set_reading(key, value)?)
            || (takes != Takes::Reading && self.set_writing(key, value)?))
    }

    fn set_reading(&mut self, key: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        let region = match key {
            "box" => Region::box_from,
            "radius" => Region::sphere_from,
            "frustum" => Region::frustum_from,
            "time" => {
                let [min, max] = value.extract()?;
                self.read.query.time = Some(Interval { min, max });
                return Ok(true);
            }
            "columns" => {
                self.read.columns = Some(value.extract()?);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let numbers: Vec<f64> = value
            .py()
            .import("numpy")?
            .call_method1("ravel", (value,))?
            .extract()?;
        match self
            .read
            .query
            .region
            .replace(region(&numbers).map_err(exception)?)
        {
            None => Ok(true),
            Some(_) => Err(PyValueError::new_err(
                "give only one of box, radius and frustum",
            )),
        }
    }

    fn set_writing(&mut self, key: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        match key {
            "accept_loss" => self.accept_loss = value.extract()?,
            "any_order" => self.write.any_order = value.extract()?,
            "chunk" => self.write.chunk_points = value.extract()?,
            "curvature" => self.curvature = Some(value.extract()?),
            "normals" => self.normals = value.extract()?,
            "dimension" => self.write.dimension = value.extract()?,
            "fast" => self.write.fast = value.extract()?,
            "precision" => self.write.precision = Some(value.extract()?),
            "window" => self.write.window_points = value.extract()?,
            "curve" => {
                self.write.curve = match value.extract()? {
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
