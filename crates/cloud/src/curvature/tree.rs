//! A k-d tree whose shape depends only on the set of its points.

use std::cmp::Ordering;
use std::ops::Range;

use crate::{Scalar, parallel};

const LEAF_POINTS: usize = 24;
/// Fewer leaves than this do not repay starting a thread.
const LEAVES_A_THREAD: usize = 128;

pub(super) trait Search: Send + Sync {
    /// The real offsets from the stored `point` to its nearest points. Of equally near ones, those
    /// met first are taken.
    fn nearest<'a>(&self, point: [f64; 3], nearest: &'a mut Nearest) -> &'a [[f64; 3]];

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
    let union = |[mut low, mut high]: Corners<T>, other: Corners<T>| {
        for axis in 0..3 {
            low[axis] = if other[0][axis] < low[axis] {
                other[0][axis]
            } else {
                low[axis]
            };
            high[axis] = if other[1][axis] > high[axis] {
                other[1][axis]
            } else {
                high[axis]
            };
        }
        [low, high]
    };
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
        let threads = threads.min(leaves.div_ceil(LEAVES_A_THREAD));
        let top = threads.next_power_of_two().ilog2();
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

    // These are spelled out because `array::map` is not inlined here, which cost a third.
    #[inline]
    fn offset(&self, to: &[T; 3], from: &[f64; 3]) -> [f64; 3] {
        let along = |axis: usize| (to[axis].to_f64() - from[axis]) * self.scale[axis];
        [along(0), along(1), along(2)]
    }

    #[inline]
    fn squared_distance_to(&self, node: usize, point: &[f64; 3]) -> f64 {
        let [low, high] = &self.boxes[node];
        let gap = |axis: usize| {
            let outside = greater(
                low[axis].to_f64() - point[axis],
                point[axis] - high[axis].to_f64(),
            );
            greater(outside, 0.0) * self.scale[axis]
        };
        squared([gap(0), gap(1), gap(2)])
    }

    fn points(&self) -> &[[T; 3]] {
        self.numbers.as_chunks().0
    }

    fn visit(&self, node: usize, rows: Range<usize>, point: &[f64; 3], nearest: &mut Nearest) {
        if 2 * node >= self.boxes.len() {
            // Without branches, since which points pass is unpredictable.
            let (mut passed, mut count) = ([(0.0, 0); LEAF_POINTS], 0);
            for (row, other) in rows.clone().zip(&self.points()[rows]) {
                let distance = squared(self.offset(other, point));
                passed[count] = (distance, row);
                count += usize::from(distance < nearest.limit);
            }
            return nearest.offer(&passed[..count]);
        }
        let middle = rows.start + rows.len() / 2;
        let mut near = (
            self.squared_distance_to(2 * node, point),
            2 * node,
            rows.start..middle,
        );
        let mut far = (
            self.squared_distance_to(2 * node + 1, point),
            2 * node + 1,
            middle..rows.end,
        );
        if far.0 < near.0 {
            std::mem::swap(&mut near, &mut far);
        }
        if near.0 < nearest.limit {
            self.visit(near.1, near.2, point, nearest);
        }
        if far.0 < nearest.limit {
            self.visit(far.1, far.2, point, nearest);
        }
    }
}

#[inline]
fn squared([x, y, z]: [f64; 3]) -> f64 {
    x * x + y * y + z * z
}

/// One instruction, where `f64::max` takes several to deal with NaN.
#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The state of a search, kept from one to the next.
pub(super) struct Nearest {
    /// The least squared distances so far, ascending; one for each point that is wanted.
    distances: Vec<f64>,
    /// A point must be nearer than this to matter.
    limit: f64,
    /// The squared distance and row of every point that was under the limit when it was met.
    candidates: Vec<(f64, usize)>,
    offsets: Vec<[f64; 3]>,
}

impl Nearest {
    pub fn new(count: usize) -> Self {
        Self {
            distances: vec![0.0; count],
            limit: 0.0,
            candidates: Vec::new(),
            offsets: Vec::new(),
        }
    }

    #[inline]
    fn offer(&mut self, candidates: &[(f64, usize)]) {
        self.candidates.extend_from_slice(candidates);
        for &(distance, _) in candidates {
            let mut previous = 0.0;
            for slot in &mut self.distances {
                (*slot, previous) = (greater(previous, lesser(*slot, distance)), *slot);
            }
        }
        self.limit = lesser(self.limit, self.distances[self.distances.len() - 1]);
    }

    /// Leaves only the nearest among the candidates.
    fn settle(&mut self) {
        let furthest = self.distances[self.distances.len() - 1];
        let mut ties = self
            .distances
            .iter()
            .filter(|&&distance| distance == furthest)
            .count();
        let mut kept = 0;
        for index in 0..self.candidates.len() {
            let candidate = self.candidates[index];
            let is_tie = (candidate.0 == furthest) & (ties > 0);
            self.candidates[kept] = candidate;
            ties -= usize::from(is_tie);
            kept += usize::from((candidate.0 < furthest) | is_tie);
        }
        self.candidates.truncate(kept);
    }
}

impl<T: Scalar> Search for Tree<T> {
    fn nearest<'a>(&self, point: [f64; 3], nearest: &'a mut Nearest) -> &'a [[f64; 3]] {
        let offset = |&(_, row): &(f64, usize)| self.offset(&self.points()[row], &point);
        // The last search's points bound this one's, tightly in a scan. The result is the same.
        nearest.limit = match nearest.candidates.len() == nearest.distances.len() {
            true => nearest
                .candidates
                .iter()
                .map(offset)
                .map(squared)
                .fold(0.0, greater)
                .next_up(),
            false => f64::INFINITY,
        };
        nearest.candidates.clear();
        nearest.distances.fill(f64::INFINITY);
        self.visit(1, 0..self.points().len(), &point, nearest);
        nearest.settle();
        nearest.offsets.clear();
        nearest
            .offsets
            .extend(nearest.candidates.iter().map(offset));
        &nearest.offsets
    }

    fn sample(&self, count: usize) -> Vec<[f64; 3]> {
        let points = self.points();
        points
            .iter()
            .step_by(points.len() / count + 1)
            .map(|point| point.map(T::to_f64))
            .collect()
    }
}
