//! Appending words, numbers and times, without the cost of `write!` for each of millions of events.

use std::io::Write;

use tercet_secs::{Header, json};

use super::time::SECOND;
use super::{Place, Time};

pub(super) trait Piece {
    fn put(self, out: &mut Vec<u8>);
}

/// Appends each [`Piece`] to a `&mut Vec<u8>`.
macro_rules! put {
    ($out:expr, $($piece:expr),+) => {{
        $($crate::trace::text::Piece::put($piece, $out);)+
    }};
}
pub(super) use put;

impl Piece for &str {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Piece for std::fmt::Arguments<'_> {
    fn put(self, out: &mut Vec<u8>) {
        // Writing to memory cannot fail.
        let _ = out.write_fmt(self);
    }
}

macro_rules! counts {
    ($($type:ty),*) => {$(
        impl Piece for $type {
            #[inline]
            fn put(self, out: &mut Vec<u8>) {
                match i64::try_from(u64::from(self)) {
                    Ok(number) => json::write_integer(number, out),
                    Err(_) => put!(out, format_args!("{self}")),
                }
            }
        }
    )*};
}

counts!(u8, u16, u32, u64);

impl Piece for Header {
    fn put(self, out: &mut Vec<u8>) {
        match (self.is_data(), self.wait()) {
            (true, true) => put!(out, "S", self.stream(), "F", self.function(), " W"),
            (true, false) => put!(out, "S", self.stream(), "F", self.function()),
            (false, _) => put!(out, format_args!("{self}")),
        }
    }
}

impl Piece for Place {
    fn put(self, out: &mut Vec<u8>) {
        let (unit, number) = self.parts();
        put!(out, unit, " ", number);
    }
}

/// A full stop and the last `N` digits of a number.
pub(super) struct Fraction<const N: usize>(pub u64);

impl<const N: usize> Piece for Fraction<N> {
    #[inline]
    fn put(mut self, out: &mut Vec<u8>) {
        let mut digits = [b'0'; N];
        for digit in digits.iter_mut().rev() {
            (*digit, self.0) = (b'0' + (self.0 % 10) as u8, self.0 / 10);
        }
        out.push(b'.');
        out.extend_from_slice(&digits);
    }
}

/// Writes times as `Display` does, and works out the calendar only when the second changes.
#[derive(Default)]
pub(super) struct Clock {
    second: Option<(std::mem::Discriminant<Time>, i64)>,
    before_fraction: String,
}

impl Clock {
    pub fn put(&mut self, time: Time, out: &mut Vec<u8>) {
        let count = time.nanoseconds();
        let second = Some((std::mem::discriminant(&time), count.div_euclid(SECOND)));
        if self.second != second {
            let mut text = time.to_string();
            text.truncate(text.rfind('.').unwrap_or(text.len()));
            (self.second, self.before_fraction) = (second, text);
        }
        let microseconds = count.rem_euclid(SECOND).cast_unsigned() / 1000;
        put!(out, &*self.before_fraction, Fraction::<6>(microseconds));
        if let Time::Utc(_) = time {
            out.push(b'Z');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_agrees_with_display() {
        let mut clock = Clock::default();
        for count in [
            0,
            999,
            1000,
            SECOND - 1,
            SECOND,
            -1,
            -SECOND,
            i64::MAX,
            i64::MIN,
        ] {
            for time in [
                Time::Utc(count),
                Time::Utc(count),
                Time::Local(count),
                Time::OfDay(count),
            ] {
                let mut text = Vec::new();
                clock.put(time, &mut text);
                assert_eq!(String::from_utf8(text), Ok(time.to_string()));
            }
        }
    }
}
