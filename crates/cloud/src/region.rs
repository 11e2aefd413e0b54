//! Boxes, spheres and frusta.

use crate::{Bounds, Error, Interval, Result};

/// A part of space, in the file's own coordinates. Its boundary is inside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    /// An axis-aligned box.
    Box(Bounds),
    /// The points within `radius` of `centre`.
    Sphere {
        /// The middle.
        centre: [f64; 3],
        /// The greatest distance.
        radius: f64,
    },
    /// The points with `a*x + b*y + c*z + d >= 0` for each of six planes `[a, b, c, d]`.
    Frustum([[f64; 4]; 6]),
}

impl Region {
    /// A box from `[xmin, ymin, xmax, ymax]`, of any height, or from
    /// `[xmin, ymin, zmin, xmax, ymax, zmax]`.
    pub fn box_from(corners: &[f64]) -> Result<Self> {
        let range = Interval::new;
        match *corners {
            [x0, y0, x1, y1] => Self::Box([range(x0, x1), range(y0, y1), Interval::ALL]),
            [x0, y0, z0, x1, y1, z1] => Self::Box([range(x0, x1), range(y0, y1), range(z0, z1)]),
            _ => {
                return Err(wrong_count(
                    "a box is XMIN,YMIN,XMAX,YMAX or XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX",
                    corners,
                ));
            }
        }
        .validated()
    }

    /// A sphere from `[x, y, z, radius]`.
    pub fn sphere_from(numbers: &[f64]) -> Result<Self> {
        match *numbers {
            [x, y, z, radius] => Self::Sphere {
                centre: [x, y, z],
                radius,
            }
            .validated(),
            _ => Err(wrong_count("a sphere is X,Y,Z,R", numbers)),
        }
    }

    /// A view frustum from one of:
    ///
    /// - 10 numbers: the eye, a point it looks at, the vertical field of view in degrees, width
    ///   over height, and the near and far distances. Up is z, or y when looking along z.
    /// - 16 numbers: a view-projection matrix, row by row, that maps the visible points into
    ///   `-w <= x, y, z <= w`.
    /// - 24 numbers: six planes.
    pub fn frustum_from(numbers: &[f64]) -> Result<Self> {
        let rows = numbers.as_chunks::<4>().0;
        let planes = match *numbers {
            [ex, ey, ez, tx, ty, tz, degrees, aspect, near, far] => camera_planes(
                [ex, ey, ez],
                [tx - ex, ty - ey, tz - ez],
                degrees,
                aspect,
                [near, far],
            )?,
            _ if numbers.len() == 16 => std::array::from_fn(|plane| {
                let sign = [1.0, -1.0][plane % 2];
                std::array::from_fn(|term| rows[3][term] + sign * rows[plane / 2][term])
            }),
            _ if numbers.len() == 24 => std::array::from_fn(|plane| rows[plane]),
            _ => {
                return Err(wrong_count(
                    "a frustum is a camera (10 numbers), a matrix (16) or six planes (24)",
                    numbers,
                ));
            }
        };
        Self::Frustum(planes).validated()
    }

    pub(crate) fn validated(self) -> Result<Self> {
        let finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        let fault = match self {
            Self::Box(bounds) => bounds
                .iter()
                .zip(["x", "y", "z"])
                .find(|(range, _)| range.is_empty())
                .map(|(range, axis)| {
                    format!(
                        "the box's {axis} runs from {} to {}; give the minima first",
                        range.min, range.max
                    )
                }),
            Self::Sphere { centre, radius } => (!finite(&centre)
                || !Interval::new(0.0, radius).contains(0.0))
            .then(|| "a sphere needs a finite centre and a radius of 0 or more".into()),
            Self::Frustum(planes) => (!finite(planes.as_flattened()))
                .then(|| "a frustum's numbers must be finite".into()),
        };
        fault.map_or(Ok(self), |message| Err(Error::invalid(message)))
    }

    #[inline]
    pub(crate) fn contains(&self, point: [f64; 3]) -> bool {
        match self {
            Self::Box([x, y, z]) => {
                x.contains(point[0]) & y.contains(point[1]) & z.contains(point[2])
            }
            Self::Sphere { centre, radius } => {
                let apart = std::array::from_fn(|axis| point[axis] - centre[axis]);
                dot(apart, apart) <= radius * radius
            }
            Self::Frustum(planes) => planes.iter().all(|plane| height_above(plane, point) >= 0.0),
        }
    }

    /// False only if no point of `bounds` is inside. Each test is the one for a point, at the
    /// most favourable place in the box, so rounding cannot make the two disagree.
    pub(crate) fn may_meet(&self, bounds: &Bounds) -> bool {
        match self {
            Self::Box(own) => own.iter().zip(bounds).all(|(own, other)| own.meets(*other)),
            Self::Sphere { centre, .. } => self.contains(std::array::from_fn(|i| {
                centre[i].max(bounds[i].min).min(bounds[i].max)
            })),
            Self::Frustum(planes) => !planes.iter().any(|plane| {
                let pick = |i: usize| {
                    if plane[i] < 0.0 {
                        bounds[i].min
                    } else {
                        bounds[i].max
                    }
                };
                height_above(plane, std::array::from_fn(pick)) < 0.0
            }),
        }
    }
}

fn wrong_count(rule: &str, numbers: &[f64]) -> Error {
    Error::invalid(format!("{rule}, but {} numbers were given", numbers.len()))
}

#[inline]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
fn height_above(&[a, b, c, d]: &[f64; 4], point: [f64; 3]) -> f64 {
    dot([a, b, c], point) + d
}

fn camera_planes(
    eye: [f64; 3],
    ahead: [f64; 3],
    degrees: f64,
    aspect: f64,
    [near, far]: [f64; 2],
) -> Result<[[f64; 4]; 6]> {
    if !(degrees > 0.0 && degrees < 180.0 && aspect > 0.0 && near <= far && dot(ahead, ahead) > 0.0)
    {
        return Err(Error::invalid(
            "a camera needs a target apart from the eye, a field of view between 0 and 180 \
             degrees, a positive aspect, and near before far",
        ));
    }
    let unit = |v: [f64; 3]| v.map(|term| term / dot(v, v).sqrt());
    let cross = |a: [f64; 3], b: [f64; 3]| {
        std::array::from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
    };
    let ahead = unit(ahead);
    let sky = if ahead[0] == 0.0 && ahead[1] == 0.0 {
        [0.0, 1.0, 0.0]
    } else {
        [0.0, 0.0, 1.0]
    };
    let right = unit(cross(ahead, sky));
    let up = cross(right, ahead);
    let plane = |forward: f64, side: [f64; 3], sign: f64, distance: f64| {
        let normal: [f64; 3] = std::array::from_fn(|i| forward * ahead[i] + sign * side[i]);
        [normal[0], normal[1], normal[2], distance - dot(normal, eye)]
    };
    let slope = (degrees / 2.0).to_radians().tan();
    Ok([
        plane(slope * aspect, right, 1.0, 0.0),
        plane(slope * aspect, right, -1.0, 0.0),
        plane(slope, up, 1.0, 0.0),
        plane(slope, up, -1.0, 0.0),
        plane(1.0, up, 0.0, -near),
        plane(-1.0, up, 0.0, far),
    ])
}
