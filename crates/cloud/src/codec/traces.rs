//! What coded sequences leave behind for later ones to predict from.

use super::lanes::Row;

/// Names a trace, from the point of view of the column being coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// Each point's kind of return.
    Returns,
    /// The time since the point before.
    Clock,
    X,
    Y,
    Z,
    /// The track coded just before this one.
    Last,
    SecondLast,
    ThirdLast,
}

impl Source {
    /// Every source, in the order of its code.
    pub(super) const ALL: [Self; 8] = [
        Self::Returns,
        Self::Clock,
        Self::X,
        Self::Y,
        Self::Z,
        Self::Last,
        Self::SecondLast,
        Self::ThirdLast,
    ];
    pub(super) const AXES: [Self; 3] = [Self::X, Self::Y, Self::Z];
    pub(super) const TRACKS: [Self; 3] = [Self::Last, Self::SecondLast, Self::ThirdLast];

    /// This source in a set of them.
    pub(super) const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// Whether the trace holds running values, whose differences are what predicts.
    pub(super) fn is_running(self) -> bool {
        !matches!(self, Self::Returns | Self::Clock)
    }
}

/// A sequence in lanes, with a class for each of its points.
#[derive(Default)]
pub(super) struct Trace {
    /// The sequence's length, or 0 if there is no trace.
    pub(super) len: usize,
    pub(super) values: Vec<Row>,
    pub(super) classes: Vec<Row>,
}

#[derive(Default)]
pub(super) struct Traces {
    sources: [Trace; 8],
    /// The trace of the latest sequence, until it is kept or overwritten.
    pub(super) latest: Trace,
    /// The sources that the current stream has used.
    pub(super) used: u8,
    /// The sources that the current stream may use.
    pub(super) allowed: u8,
}

impl Traces {
    pub(super) fn clear(&mut self) {
        self.sources.iter_mut().for_each(|trace| trace.len = 0);
        self.latest.len = 0;
    }

    /// Whether a sequence of `len` values may use `source`.
    pub(super) fn has(&self, source: Source, len: usize) -> bool {
        self.allowed & source.bit() != 0 && self.get(source).len == len
    }

    /// Whether it may use every source in a set.
    pub(super) fn has_all(&self, sources: u8, len: usize) -> bool {
        Source::ALL
            .iter()
            .all(|&source| sources & source.bit() == 0 || self.has(source, len))
    }

    pub(super) fn get(&self, source: Source) -> &Trace {
        &self.sources[source as usize]
    }

    pub(super) fn get_mut(&mut self, source: Source) -> &mut Trace {
        &mut self.sources[source as usize]
    }

    /// Makes the latest trace that of `source`.
    pub(super) fn keep_as(&mut self, source: Source) {
        std::mem::swap(&mut self.sources[source as usize], &mut self.latest);
        self.latest.len = 0;
    }

    /// Makes the latest trace the last, and ages the ones before it.
    pub(super) fn shift(&mut self) {
        self.sources[Source::Last as usize..].rotate_right(1);
        self.keep_as(Source::Last);
    }
}
