//! A k-d tree whose shape depends only on the set of its points.

use std::cmp::Ordering;

use crate::{Scalar, parallel};

const LEAF_POINTS: usize = 24;

pub(super) trait Search: Send + Sync {
    /// Replaces `offsets` by the real offsets from the stored `point` to its `count` nearest.
    fn nearest(&self, point: [f64; 3], count: usize, offsets: &mut Vec<[f64; 3]>);

    /// About `count` stored points, spread over the cloud.
    fn sample(&self, count: usize) -> Vec<[f64; 3]>;
}

/// The least and greatest corner.
type Corners<T> = [[T; 3]; 2];

/// Node `n` has the children `2n` and `2n + 1`, which hold the two halves of its points. Every
/// leaf is at one depth.
pub(super) struct Tree<T> {
    numbers: Vec<T>,
    boxes: Vec<Corners<T>>,
    scale: [f64; 3],
}

fn corners<T: Scalar>(points: impl IntoIterator<Item = Corners<T>>) -> Corners<T> {
    let pick = |a: [T; 3], b: [T; 3], low: bool| {
        [0, 1, 2].map(|i| if (b[i] < a[i]) == low { b[i] } else { a[i] })
    };
    let union = |a: Corners<T>, b: Corners<T>| [pick(a[0], b[0], true), pick(a[1], b[1], false)];
    points
        .into_iter()
        .reduce(union)
        .unwrap_or([[T::zeroed(); 3]; 2])
}

/// A total order that starts with `axis`, so that no tie is left to the sorting algorithm.
#[inline]
fn compare<T: Scalar>(a: &[T; 3], b: &[T; 3], axis: usize) -> Ordering {
    match a[axis].partial_cmp(&b[axis]) {
        Some(Ordering::Equal) | None => a.partial_cmp(b).unwrap_or(Ordering::Equal),
        Some(order) => order,
    }
}

/// Cuts `points` across their longest side, `levels` times over, and lists the pieces in order.
fn split<'a, T: Scalar>(
    points: &'a mut [[T; 3]],
    levels: u32,
    scale: [f64; 3],
    pieces: &mut Vec<&'a mut [[T; 3]]>,
) {
    if levels == 0 {
        return pieces.push(points);
    }
    let [low, high] = corners(points.iter().map(|&point| [point; 2]));
    let side = |axis: usize| ((high[axis].to_f64() - low[axis].to_f64()) * scale[axis]).abs();
    let axis = (1..3).fold(0, |longest, axis| {
        if side(axis) > side(longest) {
            axis
        } else {
            longest
        }
    });
    let middle = points.len() / 2;
    points.select_nth_unstable_by(middle, |a, b| compare(a, b, axis));
    let (left, right) = points.split_at_mut(middle);
    split(left, levels - 1, scale, pieces);
    split(right, levels - 1, scale, pieces);
}

impl<T: Scalar> Tree<T> {
    pub fn new(mut numbers: Vec<T>, scale: [f64; 3], threads: usize) -> Self {
        let points = numbers.as_chunks_mut::<3>().0;
        let leaves = points.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let top = leaves.ilog2().min(threads.next_power_of_two().ilog2());
        let mut branches = Vec::new();
        split(points, top, scale, &mut branches);
        let leaf_boxes = parallel::map(
            &mut vec![(); threads],
            branches.into_iter(),
            |(), branch| {
                let mut pieces = Vec::new();
                split(branch, leaves.ilog2() - top, scale, &mut pieces);
                let settle = |leaf: &mut [[T; 3]]| {
                    leaf.sort_unstable_by(|a, b| compare(a, b, 0));
                    corners(leaf.iter().map(|&point| [point; 2]))
                };
                Ok(pieces.into_iter().map(settle).collect::<Vec<_>>())
            },
        );
        let mut boxes = vec![corners([]); leaves];
        boxes.extend(leaf_boxes.into_iter().flatten().flatten());
        for node in (1..leaves).rev() {
            boxes[node] = corners([boxes[2 * node], boxes[2 * node + 1]]);
        }
        Self {
            numbers,
            boxes,
            scale,
        }
    }

    #[inline]
    fn offset(&self, to: [T; 3], from: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| (to[axis].to_f64() - from[axis]) * self.scale[axis])
    }

    #[inline]
    fn squared_distance_to(&self, node: usize, point: [f64; 3]) -> f64 {
        let [low, high] = self.boxes[node];
        let gap = |axis: usize| {
            let (below, above) = (
                low[axis].to_f64() - point[axis],
                point[axis] - high[axis].to_f64(),
            );
            let gap = if below > above { below } else { above };
            (if gap > 0.0 { gap } else { 0.0 }) * self.scale[axis]
        };
        squared([0, 1, 2].map(gap))
    }

    fn visit<'a>(
        &self,
        node: usize,
        points: &'a [[T; 3]],
        point: [f64; 3],
        best: &mut Best<'a, T>,
    ) {
        if 2 * node >= self.boxes.len() {
            for other in points {
                best.offer(squared(self.offset(*other, point)), other);
            }
            return;
        }
        let halves: [_; 2] = points.split_at(points.len() / 2).into();
        let distances = [0, 1].map(|side| self.squared_distance_to(2 * node + side, point));
        let near = usize::from(distances[1] < distances[0]);
        for side in [near, 1 - near] {
            if distances[side] < best.limit {
                self.visit(2 * node + side, halves[side], point, best);
            }
        }
    }
}

#[inline]
fn squared([x, y, z]: [f64; 3]) -> f64 {
    x * x + y * y + z * z
}

/// The nearest points so far, nearest first. Of equally near ones, the first found stays.
struct Best<'a, T> {
    found: Vec<(f64, &'a [T; 3])>,
    count: usize,
    limit: f64,
}

impl<'a, T> Best<'a, T> {
    #[inline]
    fn offer(&mut self, distance: f64, point: &'a [T; 3]) {
        if distance < self.limit {
            if self.found.len() < self.count {
                self.found.push((distance, point));
            }
            let mut place = self.found.len() - 1;
            while place > 0 && self.found[place - 1].0 > distance {
                self.found[place] = self.found[place - 1];
                place -= 1;
            }
            self.found[place] = (distance, point);
            self.limit = self
                .found
                .get(self.count - 1)
                .map_or(f64::INFINITY, |last| last.0);
        }
    }
}

impl<T: Scalar> Search for Tree<T> {
    fn nearest(&self, point: [f64; 3], count: usize, offsets: &mut Vec<[f64; 3]>) {
        let mut best = Best {
            found: Vec::with_capacity(count),
            count,
            limit: f64::INFINITY,
        };
        self.visit(1, self.numbers.as_chunks().0, point, &mut best);
        offsets.clear();
        offsets.extend(
            best.found
                .iter()
                .map(|&(_, other)| self.offset(*other, point)),
        );
    }

    fn sample(&self, count: usize) -> Vec<[f64; 3]> {
        let points = self.numbers.as_chunks::<3>().0;
        points
            .iter()
            .step_by(points.len() / count + 1)
            .map(|point| point.map(T::to_f64))
            .collect()
    }
}
