//! The curvature tensor: the covariance of each point's nearest neighbours, and what it implies.
//!
//! ```
//! use tercet_cloud::{Coordinates, Points, Schema, curvature};
//!
//! let flat = [vec![0f32, 1.0, 0.0, 1.0], vec![0.0, 0.0, 1.0, 1.0], vec![5.0; 4]];
//! let mut points = Points { xyz: flat.map(Into::into), columns: Vec::new() };
//! let mut cloud = curvature::Neighbours::new(Coordinates::F32, 4)?;
//! cloud.add(&points)?;
//! let mut estimator = cloud.into_estimator(1);
//! points.columns = estimator.estimate(&points)?;
//! let schema = Schema::new(Coordinates::F32, estimator.columns());
//!
//! let [_, _, up, bend] = curvature::normals(&schema, &points, 1)?;
//! assert_eq!((up[0], bend[0]), (1.0, 0.0));
//! # Ok::<(), tercet_cloud::Error>(())
//! ```

mod normals;
mod tree;

pub use self::normals::normals;
use self::tree::{Nearest, Search, Tree};
use crate::{
    Column, Coordinates, Error, Points, Result, Role, Scalar, Scaling, Type, Values, parallel,
};

/// The usual number of neighbours.
pub const DEFAULT_NEIGHBOURS: usize = 16;

const NEIGHBOURS: std::ops::RangeInclusive<usize> = 3..=256;
const COMPONENTS: [(&str, usize, usize); 6] = [
    ("xx", 0, 0),
    ("xy", 0, 1),
    ("xz", 0, 2),
    ("yy", 1, 1),
    ("yz", 1, 2),
    ("zz", 2, 2),
];
/// The trace of all but the tightest neighbourhoods is at least this many steps.
const RESOLUTION: f64 = 4096.0;
/// Points that one thread takes at a time.
const JOB_POINTS: usize = 2048;

/// The coordinates of a whole cloud, gathered a batch at a time. They take 12 bytes a point, or
/// 24 as `f64`.
pub struct Neighbours {
    coordinates: Coordinates,
    count: usize,
    /// x, y and z of each finite point in turn.
    numbers: Values,
}

impl Neighbours {
    /// Starts gathering for neighbourhoods of `count` points, the point itself included.
    pub fn new(coordinates: Coordinates, count: usize) -> Result<Self> {
        if !NEIGHBOURS.contains(&count) {
            return Err(Error::invalid(format!(
                "curvature takes 3 to 256 neighbours, not {count}"
            )));
        }
        Ok(Self {
            coordinates,
            count,
            numbers: Values::new(coordinates.kind()),
        })
    }

    /// Adds points, in any order.
    pub fn add(&mut self, points: &Points) -> Result<()> {
        fn add<T: Scalar>(numbers: &mut Vec<T>, points: &Points) -> Option<()> {
            let [x, y, z] = points.xyz.each_ref().map(T::slice);
            let all = x?.iter().zip(y?).zip(z?).map(|((&x, &y), &z)| [x, y, z]);
            numbers.extend(
                all.filter(|point| point.iter().all(|n| n.to_f64().is_finite()))
                    .flatten(),
            );
            Some(())
        }
        crate::with_values!(&mut self.numbers, numbers => add(numbers, points))
            .ok_or_else(wrong_type)
    }

    /// Indexes the points, on up to `threads` threads now and later.
    pub fn into_estimator(self, threads: usize) -> Estimator {
        let scale = match self.coordinates {
            Coordinates::Grid { scale, .. } => scale,
            _ => [1.0; 3],
        };
        let threads = threads.max(1);
        let tree: Box<dyn Search> = match self.numbers {
            Values::I32(numbers) => Box::new(Tree::new(numbers, scale, threads)),
            Values::F32(numbers) => Box::new(Tree::new(numbers, scale, threads)),
            Values::F64(numbers) => Box::new(Tree::new(numbers, scale, threads)),
            _ => unreachable!("coordinates have one of three types"),
        };
        let step = choose_step(&*tree, self.count);
        Estimator {
            tree,
            kind: self.coordinates.kind(),
            count: self.count,
            step,
            threads,
            shrunk: 0,
        }
    }
}

fn wrong_type() -> Error {
    Error::invalid("the points do not have the cloud's type of coordinates")
}

/// Gives the tensor of any point of a cloud. The result depends on neither the order of the
/// points nor the thread count.
pub struct Estimator {
    tree: Box<dyn Search>,
    kind: Type,
    count: usize,
    step: f64,
    threads: usize,
    shrunk: u64,
}

impl Estimator {
    /// The six columns of the tensor, with the step that suits the cloud.
    pub fn columns(&self) -> Vec<Column> {
        let scaling = Some(Scaling {
            scale: self.step,
            offset: 0.0,
        });
        let column = |(axes, ..): (&str, usize, usize)| Column {
            scaling,
            ..Column::new(format!("tensor_{axes}"), Type::I32).with_role(Role::Curvature)
        };
        COMPONENTS.map(column).into()
    }

    /// The values of [`columns`](Self::columns) for `points`; zeros where a point is not finite.
    pub fn estimate(&mut self, points: &Points) -> Result<Vec<Values>> {
        if points
            .xyz
            .iter()
            .any(|axis| axis.kind() != self.kind || axis.len() != points.len())
        {
            return Err(wrong_type());
        }
        let mut tensors = vec![[0; 6]; points.len()];
        let jobs = tensors.chunks_mut(JOB_POINTS).enumerate();
        let shrunk = parallel::map(&mut vec![(); self.threads], jobs, |(), (job, tensors)| {
            // Made by its own thread: side by side, the searches would share cache lines.
            let (nearest, mut shrunk) = (&mut Nearest::new(self.count), 0);
            for (row, indices) in (job * JOB_POINTS..).zip(tensors) {
                let point = points.xyz.each_ref().map(|axis| axis.get_f64(row));
                if point.iter().all(|n| n.is_finite()) {
                    let tensor = covariance(self.tree.nearest(point, nearest));
                    // Shrinking a tensor that overflows keeps its normal and its curvature.
                    let step = self.step.max(trace(tensor) / f64::from(i32::MAX));
                    shrunk += u64::from(step > self.step);
                    *indices = tensor.map(|term| (term / step + 0.5_f64.copysign(term)) as i32);
                }
            }
            Ok(shrunk)
        })?;
        self.shrunk += shrunk.iter().sum::<u64>();
        Ok((0..6)
            .map(|term| {
                tensors
                    .iter()
                    .map(|tensor| tensor[term])
                    .collect::<Vec<_>>()
                    .into()
            })
            .collect())
    }

    /// How many tensors so far were scaled down to fit 32 bits: those of very isolated points.
    pub fn shrunk(&self) -> u64 {
        self.shrunk
    }
}

fn trace(tensor: [f64; 6]) -> f64 {
    tensor[0] + tensor[3] + tensor[5]
}

fn covariance(offsets: &[[f64; 3]]) -> [f64; 6] {
    let share = 1.0 / offsets.len().max(1) as f64;
    let mean = offsets
        .iter()
        .fold([0.0; 3], |sum, p| {
            [sum[0] + p[0], sum[1] + p[1], sum[2] + p[2]]
        })
        .map(|sum| sum * share);
    let mut sums = [0.0; 6];
    for offset in offsets {
        for (sum, (_, a, b)) in sums.iter_mut().zip(COMPONENTS) {
            *sum += (offset[a] - mean[a]) * (offset[b] - mean[b]);
        }
    }
    sums.map(|sum| sum * share)
}

/// A power of two that resolves the first percentile of a sample's traces.
fn choose_step(tree: &dyn Search, count: usize) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let mut nearest = Nearest::new(count);
    let trace_at = |point| trace(covariance(tree.nearest(point, &mut nearest))) / RESOLUTION;
    let mut steps: Vec<f64> = tree
        .sample(2000)
        .into_iter()
        .map(trace_at)
        .filter(|step| step.is_normal())
        .collect();
    steps.sort_by(f64::total_cmp);
    steps
        .get(steps.len() / 100)
        .map_or(1.0, |step| f64::from_bits(step.to_bits() & EXPONENT_BITS))
}
