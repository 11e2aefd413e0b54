//! Rows as text, with the fewest digits that give each number back.

use std::ops::Range;

use fearless_simd::Level;
use tercet_cloud::{Points, Scalar, Type, Values, with_values};

use super::digits::{ROOM, Spelled, Spelling, TILE};

/// More decimals are not padded with zeros, so that every number fits in [`ROOM`].
const MAX_PADDED: u8 = 20;

/// How a field's numbers are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    Shortest,
    /// An `f64` with this many decimals, or with more if it needs them.
    Decimals(u8),
    /// An `f32` as the integer that has its bits.
    Bits,
}

/// Writes rows as lines.
pub(crate) struct Printer {
    pub styles: Vec<Style>,
    pub separator: u8,
    pub decimal_mark: u8,
    pub crlf: bool,
    level: Level,
}

impl Printer {
    /// A printer that parts numbers by a space.
    pub fn new(styles: Vec<Style>) -> Self {
        Self {
            styles,
            separator: b' ',
            decimal_mark: b'.',
            crlf: false,
            level: Level::new(),
        }
    }

    pub fn line_end(&self) -> &'static str {
        if self.crlf { "\r\n" } else { "\n" }
    }

    /// Replaces `text` with the lines of `rows`.
    pub fn print(&self, rows: &Points, text: &mut Vec<u8>) {
        let fields: Vec<_> = rows.iter().zip(self.styles.iter().copied()).collect();
        let (mut spelled, mut end) = (vec![Spelled::NONE; fields.len()], 0);
        for first in (0..rows.len()).step_by(TILE) {
            let tile = first..rows.len().min(first + TILE);
            for (spelled, &(values, style)) in spelled.iter_mut().zip(&fields) {
                self.spell(values, style, tile.clone(), spelled);
            }
            // Old text is overwritten, not cleared, so that little is ever zeroed.
            text.resize(text.len().max(end + tile.len() * fields.len() * ROOM), 0);
            end += self.join(&fields, &spelled, tile, &mut text[end..]);
        }
        text.truncate(end);
    }

    fn spell(&self, values: &Values, style: Style, rows: Range<usize>, spelled: &mut Spelled) {
        let spelling = match (values.kind(), style) {
            (_, Style::Bits) => return,
            (Type::F64, Style::Decimals(count)) => Spelling::Decimals(count),
            (Type::F64, _) => Spelling::Double,
            (Type::F32, _) => Spelling::Single,
            _ => Spelling::Integer,
        };
        let mut reals = [0.0; TILE];
        with_values!(values, numbers => {
            (reals.iter_mut().zip(&numbers[rows])).for_each(|(real, number)| *real = number.to_f64())
        });
        spelled.spell(self.level, &reals, spelling, self.decimal_mark);
    }

    /// Puts the lines of a tile at the start of `text`, and returns their length.
    fn join(
        &self,
        fields: &[(&Values, Style)],
        spelled: &[Spelled],
        rows: Range<usize>,
        text: &mut [u8],
    ) -> usize {
        let (separator, crlf, mut end) = (self.separator, self.crlf, 0);
        for (index, row) in (0..TILE).zip(rows) {
            for (spelled, field) in spelled.iter().zip(fields) {
                let room = text[end..].first_chunk_mut().expect("each number has room");
                let length = match spelled.copy(index, room) {
                    Some(length) => length,
                    None => self.print_any(field, row, room),
                };
                room[length] = separator;
                end += length + 1;
            }
            text[end - 1] = b'\r';
            end += usize::from(crlf);
            text[end - 1] = b'\n';
        }
        end
    }

    /// Puts a number that was not spelled with its tile in `room`, and returns its length.
    #[inline(never)]
    fn print_any(&self, field: &(&Values, Style), row: usize, room: &mut [u8; ROOM]) -> usize {
        let mut length = match *field {
            (Values::F32(numbers), Style::Bits) => numbers[row].to_bits().print(room),
            (values, _) => with_values!(values, numbers => numbers[row].print(room)),
        };
        if let (Values::F64(_), Style::Decimals(count @ 1..=MAX_PADDED)) = *field
            && !room[..length].iter().any(u8::is_ascii_alphabetic)
        {
            let point = room[..length].iter().position(|&byte| byte == b'.');
            room[length..].fill(b'0');
            room[point.unwrap_or(length)] = b'.';
            length = length.max(point.unwrap_or(length) + 1 + usize::from(count));
        }
        if self.decimal_mark != b'.'
            && let Some(point) = room[..length].iter_mut().find(|byte| **byte == b'.')
        {
            *point = self.decimal_mark;
        }
        length
    }
}

trait Print {
    /// Puts the number's shortest text in `room`, and returns its length.
    fn print(self, room: &mut [u8; ROOM]) -> usize;
}

fn put(text: &str, room: &mut [u8; ROOM]) -> usize {
    room[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

macro_rules! printing {
    (integers $($integer:ty),*; floats $($float:ty),*) => {
        $(impl Print for $integer {
            fn print(self, room: &mut [u8; ROOM]) -> usize {
                put(itoa::Buffer::new().format(self), room)
            }
        })*
        $(impl Print for $float {
            fn print(self, room: &mut [u8; ROOM]) -> usize {
                let mut buffer = zmij::Buffer::new();
                let digits = if self.is_nan() { "nan" } else { buffer.format(self) };
                put(digits.strip_suffix(".0").unwrap_or(digits), room)
            }
        })*
    };
}

printing!(integers u8, i8, u16, i16, u32, i32, u64, i64; floats f32, f64);

/// Appends the little-endian number of type `kind` that is `bytes`.
pub(crate) fn print_bytes(kind: Type, bytes: &[u8], text: &mut Vec<u8>) {
    fn print_as<T: Print + bytemuck::Pod>(_: &[T], bytes: &[u8], text: &mut Vec<u8>) {
        let mut room = [0; ROOM];
        let length = bytemuck::pod_read_unaligned::<T>(bytes).print(&mut room);
        text.extend_from_slice(&room[..length]);
    }
    with_values!(&Values::new(kind), none => print_as(none, bytes, text));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the lines of three copies of `values`, with and without vector instructions.
    fn assert_prints(values: Values, style: Style, expected: impl Fn(usize) -> String) {
        let rows = Points {
            xyz: [(); 3].map(|()| values.clone()),
            columns: Vec::new(),
        };
        for level in [Level::baseline(), Level::new()] {
            let mut text = Vec::new();
            let printer = Printer::new(vec![style; 3]);
            Printer { level, ..printer }.print(&rows, &mut text);
            let lines: Vec<_> = str::from_utf8(&text).unwrap().lines().collect();
            assert_eq!(lines.len(), values.len());
            for (row, line) in lines.into_iter().enumerate() {
                assert_eq!(line, vec![expected(row); 3].join(" "));
            }
        }
    }

    fn assert_shortest(values: Values) {
        let one_by_one = |row: usize| {
            let (mut text, size) = (Vec::new(), values.kind().size());
            print_bytes(
                values.kind(),
                &values.as_bytes()[row * size..][..size],
                &mut text,
            );
            String::from_utf8(text).unwrap()
        };
        assert_prints(values.clone(), Style::Shortest, one_by_one);
    }

    #[test]
    fn fixed_decimals_agree_with_the_standard_formatter() {
        let mut random = fastrand::Rng::with_seed(1);
        for decimals in 0..16 {
            let number = |_| (random.i64(..) >> random.u32(15..64)) as f64 / 10f64.powi(decimals);
            let numbers: Vec<f64> = (0..3000).map(number).collect();
            let expected = |row: usize| format!("{:.*}", decimals as usize, numbers[row]);
            assert_prints(
                numbers.clone().into(),
                Style::Decimals(decimals as u8),
                expected,
            );
        }
    }

    #[test]
    fn shortest_digits_agree_with_the_libraries() {
        let mut random = fastrand::Rng::with_seed(1);
        // The spacing of singles changes at a power of two, and few bits make ties.
        let near_powers = (0..512u32).flat_map(|exponent| {
            [0, 1, 1 << 22, (1 << 23) - 1].map(|fraction| exponent << 23 | fraction)
        });
        let any =
            (0..50_000).map(|_| random.u32(100 << 23..160 << 23) & u32::MAX << random.u32(..20));
        let singles: Vec<f32> = near_powers.chain(any).map(f32::from_bits).collect();
        assert_shortest(singles.into());
        let integers: Vec<i64> = (0..20_000)
            .map(|_| random.i64(..) >> random.u32(..64))
            .collect();
        let double = |&integer: &i64| integer as f64 / 10f64.powi(random.i32(..20));
        let special = [-0.0, f64::NAN, f64::INFINITY, f64::MIN_POSITIVE, 1e8, 1e-5];
        let doubles: Vec<f64> = integers.iter().map(double).chain(special).collect();
        assert_shortest(doubles.into());
        let any = |_| random.u64(1020 << 52..1052 << 52) & u64::MAX << random.u32(..24);
        assert_shortest(
            (0..50_000)
                .map(any)
                .map(f64::from_bits)
                .collect::<Vec<_>>()
                .into(),
        );
        assert_shortest(integers.into());
    }
}
