//! An even, bounded sample of a cloud.

use tercet_cloud::{Points, Result};

use super::paint::Paint;
use crate::{Item, Source};

/// 72 MB of them: several for each pixel of a usual picture.
const MAX_DOTS: usize = 3_000_000;

#[derive(Clone, Copy)]
pub(super) struct Dot {
    /// From the first point, since `f32` is too coarse for survey coordinates.
    pub place: [f32; 3],
    pub shade: [f32; 3],
}

pub(super) struct Sample {
    pub dots: Vec<Dot>,
    origin: [f64; 3],
}

/// A repeatable coin that lands true once in `2^halvings`, with no pattern to meet a scanner's.
fn is_drawn(number: u64, halvings: u32) -> bool {
    let mixed = (number + (u64::from(halvings) << 56)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        .leading_zeros()
        >= halvings
}

impl Sample {
    pub fn take(
        source: &mut dyn Source,
        paint: &Paint,
        mut progress: impl FnMut(u64) -> Result<()>,
    ) -> Result<Self> {
        let schema = source.schema().clone();
        let (mut dots, mut origin, mut scratch) = (Vec::<Dot>::new(), None, Points::new(&schema));
        let (mut count, mut halvings) = (0, 0);
        while let Some(item) = source.next(usize::MAX)? {
            let Item::Points(batch) = item else { continue };
            let points = batch.to_columns(&mut scratch);
            for row in 0..points.len() {
                count += 1;
                let position = is_drawn(count, halvings).then(|| points.position(&schema, row));
                let Some(position) =
                    position.filter(|position| position.iter().all(|n| n.abs() < 1e15))
                else {
                    continue;
                };
                let origin: [f64; 3] = *origin.get_or_insert(position);
                let place = std::array::from_fn(|axis| (position[axis] - origin[axis]) as f32);
                dots.push(Dot {
                    place,
                    shade: paint.read(points, row),
                });
                if dots.len() == MAX_DOTS {
                    let mut numbers = count << 22..;
                    dots.retain(|_| numbers.next().is_some_and(|number| is_drawn(number, 1)));
                    halvings += 1;
                }
            }
            progress(count)?;
        }
        Ok(Self {
            dots,
            origin: origin.unwrap_or_default(),
        })
    }

    /// Whether every point is within the view of a camera at the origin that looks along z.
    pub fn is_in_front(&self) -> bool {
        self.dots.iter().all(|dot| {
            let [x, y, z] =
                std::array::from_fn(|axis| f64::from(dot.place[axis]) + self.origin[axis]);
            x.abs().max(y.abs()) <= 4.0 * z
        })
    }
}
