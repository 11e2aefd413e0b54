//! The counts and bounds of a header, computed from the points.

use tercet_cloud::{Error, ErrorKind, Interval, Result};

use super::header::{Header, at, field};

#[derive(Debug)]
pub(super) struct Totals {
    by_return: [u64; 16],
    least: [i32; 3],
    greatest: [i32; 3],
    time: Interval,
}

impl Totals {
    pub const NONE: Self = Self {
        by_return: [0; 16],
        least: [i32::MAX; 3],
        greatest: [i32::MIN; 3],
        time: Interval::EMPTY,
    };

    pub fn add(&mut self, records: &[u8], header: &Header) {
        const RETURNS_AT: usize = 14;
        const TIME_AT: usize = 22;
        let is_extended = header.point_format() >= 6;
        let (mask, needs_time) = (
            if is_extended { 15 } else { 7 },
            is_extended && header.minor_version() >= 5,
        );
        for record in records.chunks_exact(header.record_size()) {
            self.by_return[usize::from(record[RETURNS_AT] & mask)] += 1;
            for (axis, index) in field::<[i32; 3]>(record, 0).into_iter().enumerate() {
                self.least[axis] = self.least[axis].min(index);
                self.greatest[axis] = self.greatest[axis].max(index);
            }
            if needs_time {
                self.time = self.time.union(Interval::new(
                    field(record, TIME_AT),
                    field(record, TIME_AT),
                ));
            }
        }
    }

    pub fn store(&self, header: &mut Header) -> Result<()> {
        let (count, minor) = (self.by_return.iter().sum::<u64>(), header.minor_version());
        let legacy_count = u32::try_from(count)
            .ok()
            .filter(|_| minor < 4 || header.point_format() < 6);
        if minor >= 4 {
            header.set(at::COUNT, count);
            header.set(
                at::BY_RETURN,
                std::array::from_fn::<_, 15, _>(|n| self.by_return[n + 1]),
            );
        } else if legacy_count.is_none() {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("LAS 1.{minor} cannot count {count} points"),
            ));
        }
        header.set(at::LEGACY_COUNT, legacy_count.unwrap_or(0));
        let legacy = |n: usize| legacy_count.map_or(0, |_| self.by_return[n + 1] as u32);
        header.set(at::LEGACY_BY_RETURN, std::array::from_fn::<_, 5, _>(legacy));
        let coordinates = header.coordinates();
        let bounds = [0, 1, 2].map(|axis| {
            let [a, b] =
                [self.least, self.greatest].map(|ends| coordinates.real(axis, ends[axis].into()));
            if count == 0 {
                [0.0; 2]
            } else {
                [a.max(b), a.min(b)]
            }
        });
        header.set(at::BOUNDS, bounds);
        if minor >= 5 {
            header.set(
                at::TIME_RANGE,
                if self.time.is_empty() {
                    [0.0; 2]
                } else {
                    [self.time.max, self.time.min]
                },
            );
        }
        Ok(())
    }
}
