use tercet_cloud::{Interval, Query, ReadOptions, Region};

use crate::error::{Failure, Result};
use crate::memory::{slice, tercet_text_t};

/// The shape of a query's region: one of TERCET_CLOUD_EVERYWHERE to TERCET_CLOUD_FRUSTUM.
pub type tercet_cloud_shape_t = u32;
pub const TERCET_CLOUD_EVERYWHERE: tercet_cloud_shape_t = 0;
/// xmin, ymin, xmax, ymax; or xmin, ymin, zmin, xmax, ymax, zmax.
pub const TERCET_CLOUD_BOX: tercet_cloud_shape_t = 1;
/// x, y, z, radius.
pub const TERCET_CLOUD_SPHERE: tercet_cloud_shape_t = 2;
/// A camera, a matrix or six planes, as `tercet cloud query --frustum` takes them.
pub const TERCET_CLOUD_FRUSTUM: tercet_cloud_shape_t = 3;

/// What to read. All zeros, like a NULL query, is everything.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_cloud_query_t {
    pub shape: tercet_cloud_shape_t,
    /// The numbers that `shape` takes, in real coordinates. The boundary is inside.
    pub region: *const f64,
    pub region_len: usize,
    /// The first and the last time, or NULL.
    pub time: *const f64,
    /// The columns to read besides x, y and z; NULL for all. A bit field brings its whole byte.
    pub columns: *const tercet_text_t,
    pub column_count: usize,
    /// Gives arrays as the file holds them. By default, coordinates and scaled columns are real
    /// doubles, and each bit field is an array of its own.
    pub stored: bool,
}

impl tercet_cloud_query_t {
    pub unsafe fn or_everything(query: *const Self) -> Self {
        query.as_ref().copied().unwrap_or_default()
    }

    pub unsafe fn options(&self) -> Result<ReadOptions> {
        let numbers = slice(self.region, self.region_len, "region")?;
        let region = match self.shape {
            TERCET_CLOUD_EVERYWHERE if numbers.is_empty() => None,
            TERCET_CLOUD_BOX => Some(Region::box_from(numbers)?),
            TERCET_CLOUD_SPHERE => Some(Region::sphere_from(numbers)?),
            TERCET_CLOUD_FRUSTUM => Some(Region::frustum_from(numbers)?),
            _ => {
                return Err(Failure::invalid(
                    "the region's shape is not a box, a sphere or a frustum",
                ));
            }
        };
        let time = self
            .time
            .cast::<[f64; 2]>()
            .as_ref()
            .map(|&[min, max]| Interval::new(min, max));
        let names = slice(self.columns, self.column_count, "columns")?.iter();
        let names = names.map(|name| name.get("a column's name").map(String::from));
        Ok(ReadOptions {
            query: Query { region, time },
            columns: (!self.columns.is_null())
                .then(|| names.collect())
                .transpose()?,
            threads: crate::threads::count().get(),
        })
    }
}
