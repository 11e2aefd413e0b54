//! A plain decoder that follows `docs/cloud/format-payload.md`, and shares no code with the fast one.

mod sequence;

use std::collections::BTreeSet;

use sequence::Trace;

use crate::{Points, Role, Schema, Type, codec::Coding};

const TOP: u64 = 1 << 63;

/// Decodes valid payloads, and notes which parts of the format they use.
#[derive(Default)]
pub(super) struct Reference {
    pub(super) seen: BTreeSet<String>,
    bytes: Vec<u8>,
    bit: usize,
    header_states: Vec<u32>,
    sources: [Option<Trace>; 8],
    latest: Option<Trace>,
}

fn signed(code: u64) -> u64 {
    if code.is_multiple_of(2) {
        code / 2
    } else {
        !(code / 2)
    }
}

fn bits_of(kind: Type, number: u64) -> u64 {
    let top = 1 << (8 * kind.size() - 1);
    match kind {
        _ if kind.is_float() && number & top == 0 => !number,
        _ if kind.is_float() || kind.is_signed() => number ^ top,
        _ => number,
    }
}

fn number_of(kind: Type, value: f64) -> u64 {
    let (bits, top) = if kind == Type::F32 {
        ((value as f32).to_bits().into(), 1 << 31)
    } else {
        (value.to_bits(), TOP)
    };
    if bits & top == 0 {
        bits ^ top
    } else {
        bits ^ (top | (top - 1))
    }
}

/// The cell that a key stands for.
fn cell_of(key: u64, depth: u64, morton: bool) -> [u64; 3] {
    let gray = |number: u64| number ^ number >> 1;
    let left = |bits: u64, by: u64| (bits << (by % 3) | bits >> (3 - by % 3)) & 7;
    let (mut entry, mut direction, mut cell) = (0, 0, [0; 3]);
    for level in (0..depth).rev() {
        let digit = key >> (3 * level) & 7;
        let corner = if morton {
            digit
        } else {
            left(gray(digit), direction + 1) ^ entry
        };
        if digit > 0 {
            entry ^= left(gray((digit - 1) & !1), direction + 1);
            direction += u64::from(((digit - 1) | 1).trailing_ones());
        }
        direction = (direction + 1) % 3;
        cell = [0, 1, 2].map(|axis| cell[axis] << 1 | corner >> axis & 1);
    }
    cell
}

impl Reference {
    fn note(&mut self, what: &str, code: u64) -> u64 {
        self.seen.insert(format!("{what} {code}"));
        code
    }

    fn u(&mut self, count: u64) -> u64 {
        (0..count).fold(0, |value, place| {
            let bit = self.bytes[self.bit / 8] >> (self.bit % 8) & 1;
            self.bit += 1;
            value | u64::from(bit) << place
        })
    }

    fn code(&mut self, what: &str, count: u64) -> u64 {
        let code = self.u(count);
        self.note(what, code)
    }

    fn number(&mut self) -> u64 {
        match self.u(7) {
            0 => 0,
            length => (1 << (length - 1)) + self.u(length - 1),
        }
    }

    fn golomb(&mut self, order: u64) -> u64 {
        match (0..).take_while(|_| self.u(1) == 0).count() as u64 {
            0 => self.u(order),
            zeros => (1 << (zeros + order - 1)) + self.u(zeros + order - 1),
        }
    }

    fn list(&mut self, count: usize) -> Vec<u64> {
        if count == 0 {
            return Vec::new();
        }
        let (least, order) = (self.number(), (self.u(1) == 1).then(|| self.u(6)));
        (0..count)
            .map(|_| least + order.map_or(0, |order| self.golomb(order)))
            .collect()
    }

    /// The chunk's points, and their rows in the window.
    pub(super) fn decode(
        &mut self,
        schema: &Schema,
        coding: &Coding,
        n: usize,
        payload: &[u8],
    ) -> (Points, Vec<u64>) {
        let columns = &schema.columns;
        let returns = columns
            .iter()
            .position(|c| matches!(c.role, Role::Returns3 | Role::Returns4) && c.kind.size() == 1);
        let clock = schema.find_role(Role::Time);
        let groups: [&[Role]; 4] = [
            &[Role::Curvature],
            &[Role::Red, Role::Green, Role::Blue, Role::PackedColor],
            &[Role::Infrared],
            &[Role::Intensity],
        ];
        let mut attributes =
            Vec::from_iter((0..columns.len()).filter(|&c| Some(c) != returns && Some(c) != clock));
        attributes.sort_by_key(|&c| {
            groups
                .iter()
                .position(|group| group.contains(&columns[c].role))
                .unwrap_or(4)
        });
        let tracks =
            attributes
                .into_iter()
                .flat_map(|c| match (columns[c].role, columns[c].kind.size()) {
                    (Role::PackedColor, 4) => [2, 1, 0, 3].map(|byte| (c, byte, Type::U8)).to_vec(),
                    _ => vec![(c, 0, columns[c].kind)],
                });
        let tracks = Vec::from_iter(tracks);

        (self.bytes, self.bit, self.sources) = (payload.to_vec(), 0, Default::default());
        let lengths = self.list(2 + tracks.len() + returns.iter().chain(&clock).count());
        self.list(lengths.len());
        let first = self.bit.next_multiple_of(8);
        let start = |stream: usize| first + 8 * lengths[..stream].iter().sum::<u64>() as usize;
        let flags = [0, 1, 2, 3, 4]
            .map(|bit| coding.flags >> bit & 1 == 1 && self.note("flag", bit) == bit);

        self.bit = start(0);
        let rows = if flags[0] {
            self.positions()
        } else {
            Vec::new()
        };
        let order = if flags[1] {
            self.order(n)
        } else {
            Vec::from_iter(0..n)
        };
        let mut points = Points::new(schema);
        points.resize(n);
        let mut deliver = |index: usize, byte: usize, kind: Type, numbers: &[u64]| {
            let values = points.iter_mut().nth(index).unwrap();
            let size = values.kind().size();
            for (&number, row) in numbers.iter().zip(&order) {
                let bytes = &bits_of(kind, number).to_le_bytes()[..kind.size()];
                values.as_bytes_mut()[row * size + byte..][..bytes.len()].copy_from_slice(bytes);
            }
        };

        for (column, stream) in returns.into_iter().chain(clock).zip(2 + tracks.len()..) {
            self.bit = start(stream);
            let varies = self.u(3) != 0;
            self.bit = start(stream);
            let numbers = self.column(columns[column].kind, n);
            deliver(3 + column, 0, columns[column].kind, &numbers);
            match columns[column].role {
                Role::Time if varies => self.trace_clock(&numbers),
                role if varies => {
                    self.trace_returns(&numbers, if role == Role::Returns3 { 8 } else { 16 })
                }
                _ => {}
            }
        }
        (self.bit, self.header_states) = (start(1), coding.states.to_vec());
        let kind = schema.coordinates.kind();
        for (axis, numbers) in self.geometry(kind, flags, n).iter().enumerate() {
            deliver(axis, 0, kind, numbers);
        }
        self.header_states.clear();
        for (&(column, byte, kind), stream) in tracks.iter().zip(2..) {
            self.bit = start(stream);
            deliver(3 + column, byte, kind, &self.column(kind, n));
            self.sources[5..].rotate_right(1);
            self.sources[5] = self.latest.take();
        }
        (points, rows)
    }

    fn positions(&mut self) -> Vec<u64> {
        let (runs, mut row) = (self.number() as usize + 1, self.number());
        let lengths = self.sequence(runs);
        let gaps = if runs > 1 {
            self.sequence(runs - 1)
        } else {
            Vec::new()
        };
        let mut rows = Vec::new();
        for (length, gap) in lengths.into_iter().zip(gaps.into_iter().chain([0])) {
            rows.extend(row..=row + u64::from(length));
            row += u64::from(length + 1 + gap + 1);
        }
        rows
    }

    fn order(&mut self, n: usize) -> Vec<usize> {
        let (code, values, mut order) = (
            self.code("order", 2),
            self.sequence(n),
            Vec::from_iter(0..n),
        );
        match code {
            0 => order = values.iter().map(|&value| value as usize).collect(),
            1 => (0..n).for_each(|i| order.swap(i, i + values[i] as usize)),
            _ => order.sort_by_key(|&j| values[j] % 256),
        }
        order
    }

    fn geometry(&mut self, kind: Type, flags: [bool; 5], n: usize) -> [Vec<u64>; 3] {
        let distances = if flags[3] {
            self.sequence(n)
        } else {
            vec![0; n]
        };
        let m = distances.iter().filter(|&&distance| distance == 0).count();
        let mut axes: [Vec<u64>; 3] = Default::default();
        if flags[2] {
            let (morton, depth) = (self.code("curve", 1) == 1, 3 * self.u(3));
            let corner = [(); 3].map(|()| self.u(32) ^ 1 << 31);
            let keys = self.column(Type::U64, m);
            self.sources[4] = self.latest.take();
            axes = [0, 1, 2].map(|a| {
                keys.iter()
                    .map(|&key| corner[a] + cell_of(key, depth, morton)[a])
                    .collect()
            });
        } else if flags[4] {
            axes[2] = self.column(kind, m);
            self.sources[4] = self.latest.take();
            for axis in 0..2 {
                let [step, offset] = [(); 2].map(|()| f64::from_bits(self.number()));
                let [corrections, indices] = [(); 2].map(|()| self.column(Type::U64, m));
                let number = |p: usize| {
                    let z = bits_of(kind, axes[2][p]);
                    let z = if kind == Type::F32 {
                        f32::from_bits(z as u32).into()
                    } else {
                        f64::from_bits(z)
                    };
                    let float = ((indices[p] ^ TOP) as i64 as f64 * step + offset) * z;
                    number_of(kind, if float.is_finite() { float } else { 0.0 })
                        .wrapping_add(corrections[p] ^ TOP)
                };
                axes[axis] = (0..m).map(number).collect();
            }
        } else {
            for _ in 0..3 {
                let axis = self.u(2) as usize;
                axes[axis] = self.column(kind, m);
                self.sources[2 + axis] = self.latest.take();
            }
        }
        axes.map(|fresh| {
            let (mut fresh, mut all) = (fresh.into_iter(), Vec::new());
            for &distance in &distances {
                all.push(if distance == 0 {
                    fresh.next().unwrap()
                } else {
                    all[all.len() - distance as usize]
                });
            }
            all
        })
    }

    fn column(&mut self, kind: Type, n: usize) -> Vec<u64> {
        self.latest = None;
        match self.code("form", 3) {
            0 => vec![self.number(); n],
            1 => (0..n).map(|_| self.u(8 * kind.size() as u64)).collect(),
            2 => {
                let (p, recipe) = (10u64.pow(self.u(4) as u32) as f64, self.code("recipe", 2));
                let [corrections, indices] = [(); 2].map(|()| self.column(Type::U64, n));
                let number = |(index, correction): (u64, u64)| {
                    let i = (index ^ TOP) as i64 as f64;
                    let recipes = [
                        i / p,
                        i * (1.0 / p),
                        ((i / p) as f32).into(),
                        (i as f32 * (1.0 / p) as f32).into(),
                    ];
                    number_of(kind, recipes[recipe as usize]).wrapping_add(correction ^ TOP)
                };
                indices.into_iter().zip(corrections).map(number).collect()
            }
            6 => {
                let (zeros, lowest, top) = (
                    self.u(6),
                    self.code("sign lowest", 1) == 1,
                    1u64 << (8 * kind.size() - 1),
                );
                let number = |v: u64| {
                    let s = if lowest { signed(v) } else { v ^ TOP };
                    if s < TOP {
                        top + (s << zeros)
                    } else {
                        top - 1 - (!s << zeros)
                    }
                };
                self.column(Type::U64, n).into_iter().map(number).collect()
            }
            form => {
                let (least, step) = (self.number(), self.number());
                self.multiples(form, n)
                    .iter()
                    .map(|multiple| least.wrapping_add(multiple.wrapping_mul(step)))
                    .collect()
            }
        }
    }

    fn multiples(&mut self, form: u64, n: usize) -> Vec<u64> {
        let running = |differences: Vec<u64>| {
            let add = |sum: &mut u64, difference| {
                *sum = sum.wrapping_add(difference);
                Some(*sum)
            };
            Vec::from_iter(differences.into_iter().scan(0, add))
        };
        let signed_list = |this: &mut Self, count: u64| {
            Vec::from_iter(this.list(count as usize).into_iter().map(signed))
        };
        if form == 3 {
            let low_bits = self.u(6);
            self.note("direct low bits", low_bits.min(1));
            return self
                .sequence(n)
                .iter()
                .map(|&high| u64::from(high) << low_bits | self.u(low_bits))
                .collect();
        }
        if form == 7 {
            let (index_bits, full, count) = (self.u(3), self.u(7), self.number());
            let (changes, gaps) = (signed_list(self, count), self.list(count as usize));
            let (mut bins, mut end) = (Vec::new(), 0u128);
            for (change, gap) in running(changes).into_iter().zip(gaps) {
                let width = full.wrapping_add(change);
                let start = (end.div_ceil(1 << width) + u128::from(gap)) << width;
                bins.push((start as u64, width));
                end = start + (1 << width);
            }
            self.bit = self.bit.next_multiple_of(8);
            let indices = Vec::from_iter((0..n).map(|_| self.u(index_bits) as usize));
            self.bit = self.bit.next_multiple_of(8);
            let multiple = |index: usize| {
                self.note("outside the bins", u64::from(index >= bins.len()));
                let (start, width) = bins.get(index).copied().unwrap_or((0, full));
                start + self.u(width)
            };
            return indices.into_iter().map(multiple).collect();
        }
        let count = if form == 4 { self.number() } else { self.u(8) };
        let table = signed_list(self, count);
        if form == 4 {
            let entries = running(table);
            return self
                .sequence(n)
                .iter()
                .map(|&index| entries[index as usize])
                .collect();
        }
        let count = self.number();
        let (mut escapes, low_bits) = (signed_list(self, count).into_iter(), self.u(6));
        self.note("steps low bits", low_bits.min(1));
        let (codes, remainders) = (self.sequence(n), self.sequence(n));
        let difference = |(code, remainder): (u32, u32)| {
            let rest = (remainder as i32 as u64) << low_bits | self.u(low_bits);
            table
                .get(code as usize)
                .map_or_else(|| escapes.next().unwrap(), |entry| entry.wrapping_add(rest))
        };
        running(codes.into_iter().zip(remainders).map(difference).collect())
    }
}
