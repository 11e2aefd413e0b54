//! GEM's ways of writing times and periods.

use std::time::Duration;

use jiff::civil::DateTime;

pub(super) fn now() -> DateTime {
    jiff::Zoned::now().datetime()
}

/// The local time as GEM writes it: `YYYYMMDDhhmmsscc`.
pub fn local_time() -> String {
    format(now())
}

pub(super) fn format(time: DateTime) -> String {
    let hundredths = time.millisecond() / 10;
    format!("{}{hundredths:02}", time.strftime("%Y%m%d%H%M%S"))
}

/// Reads `YYMMDDhhmmss`, `YYYYMMDDhhmmsscc` or ISO 8601.
pub(super) fn parse(text: &str) -> Option<DateTime> {
    match (text.len(), digit_pairs(text)) {
        (12, Some(_)) => DateTime::strptime("%y%m%d%H%M%S", text).ok(),
        (16, Some(pairs)) => {
            let seconds = DateTime::strptime("%Y%m%d%H%M%S", &text[..14]).ok()?;
            seconds
                .with()
                .millisecond(pairs[7] as i16 * 10)
                .build()
                .ok()
        }
        _ if text.contains('T') => text.parse().ok(),
        _ => None,
    }
}

/// Reads `hhmmss` or `hhmmsscc`.
pub(super) fn parse_period(text: &str) -> Option<Duration> {
    let (hours, minutes, seconds, hundredths) = match digit_pairs(text)?[..] {
        [h, m, s] => (h, m, s, 0),
        [h, m, s, c] => (h, m, s, c),
        _ => return None,
    };
    let seconds = (hours * 60 + minutes) * 60 + seconds;
    Some(Duration::from_millis(seconds * 1000 + hundredths * 10)).filter(|time| !time.is_zero())
}

/// Writes `hhmmss`, which every tool takes, unless hundredths are needed.
pub(super) fn format_period(period: Duration) -> Option<String> {
    let total = (period.as_micros() + 5000) / 10_000;
    let (seconds, hundredths) = (total / 100, total % 100);
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    let whole = format!("{hours:02}{minutes:02}{:02}", seconds % 60);
    (total > 0 && hours < 100).then(|| match hundredths {
        0 => whole,
        _ => format!("{whole}{hundredths:02}"),
    })
}

fn digit_pairs(text: &str) -> Option<Vec<u64>> {
    let pair = |pair: &[u8]| match pair {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => {
            Some(u64::from((tens - b'0') * 10 + (ones - b'0')))
        }
        _ => None,
    };
    text.as_bytes().chunks(2).map(pair).collect()
}
