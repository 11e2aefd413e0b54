//! Times, as captures and logs give them.

use std::fmt;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::{Timestamp, tz::Offset};

pub(super) const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

/// When something happened, in nanoseconds. `Display` gives ISO 8601, to the microsecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    /// Since 1970 in UTC.
    Utc(i64),
    /// Since 1970 on a log's own clock, whose zone is not known.
    Local(i64),
    /// Since midnight, in a log whose dates are missing or could be read in two ways.
    OfDay(i64),
}

impl Time {
    /// The count of nanoseconds, from whichever origin.
    pub fn nanoseconds(self) -> i64 {
        let (Self::Utc(count) | Self::Local(count) | Self::OfDay(count)) = self;
        count
    }

    /// `None` if `earlier` is later, or on another clock.
    pub(super) fn since(self, earlier: Self) -> Option<Duration> {
        let nanoseconds = match (self, earlier) {
            (Self::Utc(end), Self::Utc(start)) | (Self::Local(end), Self::Local(start)) => {
                end.checked_sub(start)?
            }
            (Self::OfDay(end), Self::OfDay(start)) => {
                Some((end - start).rem_euclid(DAY)).filter(|&gap| gap < DAY / 2)?
            }
            _ => return None,
        };
        nanoseconds.try_into().ok().map(Duration::from_nanos)
    }

    /// The first `hh:mm:ss` in `text`, with its fraction, and its date if the year comes first.
    pub(super) fn find(text: &[u8]) -> Option<Self> {
        memchr::memchr_iter(b':', text).find_map(|colon| Self::at(text, colon))
    }

    fn at(text: &[u8], colon: usize) -> Option<Self> {
        let (before, after) = text.split_at(colon);
        let [_, m1, m2, b':', s1, s2, after @ ..] = after else {
            return None;
        };
        let (before, hour) = before.split_at(
            colon
                - before
                    .iter()
                    .rev()
                    .take(2)
                    .take_while(|b| b.is_ascii_digit())
                    .count(),
        );
        let (mut hour, minute, second) =
            (number(hour)?, number(&[*m1, *m2])?, number(&[*s1, *s2])?);
        let (fraction, after) = match after {
            [b'.' | b',' | b':', digits @ ..] => {
                digits.split_at(digits.iter().take_while(|b| b.is_ascii_digit()).count())
            }
            _ => (&[][..], after),
        };
        match after {
            [b' ', b'A', b'M', ..] => hour %= 12,
            [b' ', b'P', b'M', ..] => hour = hour % 12 + 12,
            _ => {}
        }
        if hour > 23 || minute > 59 || second > 60 {
            return None;
        }
        let fraction = &fraction[..fraction.len().min(9)];
        let nanoseconds = number(fraction).unwrap_or(0) * 10_i64.pow(9 - fraction.len() as u32);
        let of_day = ((hour * 60 + minute) * 60 + second) * SECOND + nanoseconds;
        Some(
            match midnight(before).and_then(|midnight| midnight.checked_add(of_day)) {
                Some(count) if after.starts_with(b"Z") => Self::Utc(count),
                Some(count) => Self::Local(count),
                None => Self::OfDay(of_day),
            },
        )
    }
}

fn number(digits: &[u8]) -> Option<i64> {
    let add = |sum: i64, digit: &u8| {
        digit
            .is_ascii_digit()
            .then(|| sum * 10 + i64::from(digit - b'0'))
    };
    digits
        .iter()
        .try_fold(0, add)
        .filter(|_| !digits.is_empty())
}

/// The start of the date that ends `text`, but for the one character that parts it from the time.
fn midnight(text: &[u8]) -> Option<i64> {
    let (year, month, day) = match *text {
        [
            ..,
            a,
            b,
            c,
            d,
            b'-' | b'/' | b'.',
            e,
            f,
            b'-' | b'/' | b'.',
            g,
            h,
            _,
        ]
        | [
            ..,
            a @ (b'1' | b'2'),
            b @ (b'9' | b'0'),
            c,
            d,
            e,
            f,
            g,
            h,
            _,
        ] => (number(&[a, b, c, d])?, number(&[e, f])?, number(&[g, h])?),
        _ => return None,
    };
    let date = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    Offset::UTC
        .to_timestamp(DateTime::from(date))
        .ok()?
        .as_second()
        .checked_mul(SECOND)
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The years that nanoseconds in an `i64` span are all in range.
        let instant = Timestamp::from_nanosecond(self.nanoseconds().into()).unwrap_or_default();
        match self {
            Self::Utc(_) => write!(f, "{instant:.6}"),
            Self::Local(_) => write!(f, "{:.6}", Offset::UTC.to_datetime(instant)),
            Self::OfDay(_) => write!(f, "{:.6}", Offset::UTC.to_datetime(instant).time()),
        }
    }
}
