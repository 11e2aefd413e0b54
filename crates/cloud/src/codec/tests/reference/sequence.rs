//! Sequences, one lane and one value at a time.

use super::{Reference, signed};

/// Each point's move and class, lane after lane.
pub(super) type Trace = Vec<(i32, u32)>;

fn lanes_and_rows(m: usize) -> (usize, usize) {
    let lanes = if m < 2048 { 4 } else { 16 };
    (lanes, m.div_ceil(lanes))
}

fn padded(mut trace: Trace) -> Option<Trace> {
    let (lanes, rows) = lanes_and_rows(trace.len());
    trace.resize(lanes * rows, trace[trace.len() - 1]);
    Some(trace)
}

fn bit_length(number: u64) -> u64 {
    (64 - number.leading_zeros()).into()
}

struct Predictor {
    code: u64,
    memory: u64,
    inputs: Vec<Option<usize>>,
}

/// For each slot, its token, the token's frequency and the slot's place among the token's.
type Table = Vec<(u32, u32, u32)>;

impl Reference {
    pub(super) fn trace_returns(&mut self, bytes: &[u64], base: u64) {
        let point = |byte: &u64| {
            let (number, count) = (byte % base, byte / base % base);
            (
                i32::from(number <= 1),
                2 * u32::from(number > 1) + u32::from(number < count),
            )
        };
        self.sources[0] = padded(bytes.iter().map(point).collect());
    }

    pub(super) fn trace_clock(&mut self, times: &[u64]) {
        let (jump, unit) = (self.u(6), self.u(24).max(1));
        let point = |p: usize| {
            let class = self.sources[0].as_ref().map_or(0, |returns| returns[p].1);
            let d = times[p].wrapping_sub(times[p.max(1) - 1]) as i64;
            if p == 0 || d.unsigned_abs() >= 1 << jump {
                return (0, class + 4);
            }
            (
                ((d >> jump.saturating_sub(20)) as f32 * (16.0 / unit as f32)).round_ties_even()
                    as i32,
                class,
            )
        };
        self.sources[1] = padded((0..times.len()).map(point).collect());
    }

    pub(super) fn sequence(&mut self, m: usize) -> Vec<u32> {
        self.latest = None;
        match self.code("sequence", 2) {
            0 => {
                let (count, mut value) = (self.number() as usize, self.number());
                let mut values = Vec::new();
                for (length, change) in self.list(count).into_iter().zip(self.list(count)) {
                    values.extend((0..=length).map(|_| value as u32));
                    value = value.wrapping_add(signed(change));
                }
                values.resize(m, value as u32);
                values
            }
            1 => self.list(m).iter().map(|&value| value as u32).collect(),
            _ => self.lanes(m),
        }
    }

    fn source(&mut self) -> Option<usize> {
        (self.u(1) == 1).then(|| self.code("source", 3) as usize)
    }

    fn lanes(&mut self, m: usize) -> Vec<u32> {
        let (code, mut memory) = (self.code("predictor", 3), 0);
        if code >= 3 {
            memory = self.u(3);
        }
        let inputs = match code {
            2 => vec![Some(self.u(3) as usize)],
            3 => vec![(self.code("mean by return", 1) == 1).then_some(0)],
            4 => (0..self.code("inputs", 2)).map(|_| self.source()).collect(),
            _ => Vec::new(),
        };
        let predictor = Predictor {
            code,
            memory,
            inputs,
        };
        let (start, tokens) = self.residuals(m);
        let (rows, mut values, mut trace) = (lanes_and_rows(m).1, Vec::new(), Vec::new());
        for lane in tokens.chunks(rows) {
            let lane_values = self.predict(&predictor, start, values.len(), lane);
            let moved =
                |row: usize| lane_values[row].wrapping_sub(lane_values[row.max(1) - 1]) as i32;
            trace.extend((0..rows).map(|row| (moved(row), lane[row].1)));
            values.extend(lane_values);
        }
        self.latest = Some(trace);
        values.truncate(m);
        values
    }

    /// The precision, and the table of each context.
    fn tables(&mut self, contexts: usize, keep: usize) -> (u64, Vec<Table>) {
        let (precision, alphabet, count) = (
            10 + self.code("precision", 2),
            self.u(8) as usize + 1,
            self.u(4) + 1,
        );
        let mut table = 0;
        let of_context = (0..contexts).map(|_| {
            if count > 1 && self.u(1) == 1 {
                table = self.u(bit_length(count - 1)) as usize;
            }
            table
        });
        let of_context = Vec::from_iter(of_context);
        let tables = (0..count).map(|_| {
            let mut roots: Vec<u64> = Vec::new();
            while roots.len() < alphabet {
                let guess = roots
                    .len()
                    .checked_sub(1 + keep)
                    .map_or(0, |earlier| roots[earlier]);
                roots.push(guess.wrapping_add(signed(self.golomb(bit_length(guess) / 2))));
                if roots.ends_with(&[0, 0]) {
                    roots.resize(roots.len() + self.golomb(1) as usize, 0);
                }
            }
            let total: u64 = roots.iter().map(|root| root * root).sum();
            let owed = |roots: &[u64]| {
                roots
                    .iter()
                    .map(|root| ((root * root) << precision).saturating_sub(total))
                    .sum::<u64>()
            };
            let present = |roots: &[u64]| roots.iter().filter(|&&root| root > 0).count() as u64;
            let share = (((1 << precision) - present(&roots)) << 40).div_ceil(owed(&roots));
            let mut slots = Table::new();
            for token in 0..alphabet {
                let end = present(&roots[..=token]) + ((owed(&roots[..=token]) * share) >> 40);
                let frequency = end as u32 - slots.len() as u32;
                slots.extend((0..frequency).map(|place| (token as u32, frequency, place)));
            }
            assert_eq!(slots.len(), 1 << precision);
            slots
        });
        let tables = Vec::from_iter(tables);
        (
            precision,
            of_context
                .iter()
                .map(|&table| tables[table].clone())
                .collect(),
        )
    }

    /// The predictor's start, and each point's residual and class.
    fn residuals(&mut self, m: usize) -> (u32, Vec<(u32, u32)>) {
        let [is_signed, keep, mantissa, memory, low, scale] =
            [1, 1, 3, 2, 8, 10].map(|bits| self.u(bits) as u32);
        let (side, start) = (self.source(), self.number() as u32);
        let contexts = if side.is_some() || memory == 0 { 64 } else { 8 };
        let (precision, tables) = self.tables(contexts, keep as usize);
        let level = |v: u32, count: u32| (v.saturating_sub(16 * low) * scale / 4096).min(count - 1);
        let ((lanes, rows), halves) = (lanes_and_rows(m), if m >= 8192 { 2 } else { 1 });
        self.note("states", (lanes * halves) as u64);
        let counts = Vec::from_iter((0..halves).map(|_| self.number()));
        self.bit = self.bit.next_multiple_of(8);

        let mut points = vec![(0, 0); lanes * rows];
        for (half, count) in Vec::from_iter(0..rows)
            .chunks(rows.div_ceil(halves))
            .zip(counts)
        {
            let mut states = std::mem::take(&mut self.header_states);
            states.resize_with(lanes, || self.u(32) as u32);
            let mut words = Vec::from_iter((0..count).map(|_| self.u(16) as u32)).into_iter();
            let mut refill = |x: u32| {
                if x < 1 << 16 {
                    x << 16 | words.next().unwrap()
                } else {
                    x
                }
            };
            let mut means = vec![0; lanes];
            for row in half {
                let mut tokens = Vec::new();
                for (lane, (x, mean)) in states.iter_mut().zip(&mut means).enumerate() {
                    let context = match side {
                        Some(side) => {
                            level(*mean, 8)
                                + 8 * self.sources[side].as_ref().unwrap()[lane * rows + row].1
                        }
                        None => level(*mean, contexts as u32),
                    };
                    let (token, frequency, place) =
                        tables[context as usize][*x as usize % (1 << precision)];
                    *x = refill(frequency * (*x >> precision) + place);
                    *mean = *mean - (*mean >> memory) + (token << (4 - memory));
                    tokens.push((token, (token >> (mantissa + keep)).max(1) - 1, 0));
                }
                for done in [0, 16] {
                    for (x, (_, r, raw)) in states.iter_mut().zip(&mut tokens) {
                        let count = r.saturating_sub(done).min(16);
                        *raw |= (*x % (1 << count)) << done;
                        *x = refill(*x >> count);
                    }
                }
                for (lane, (token, r, raw)) in tokens.into_iter().enumerate() {
                    let code =
                        (((token >> keep) - (r << mantissa)) << r | raw) << keep | (token & keep);
                    let residual = if is_signed == 1 {
                        signed(code.into()) as u32
                    } else {
                        code
                    };
                    points[lane * rows + row] = (residual, level(16 * token, 8));
                }
            }
            assert!(words.len() == 0 && states.iter().all(|&x| x == 1 << 16));
        }
        (start, points)
    }

    /// The values of the lane that begins at point `first`.
    fn predict(
        &self,
        predictor: &Predictor,
        start: u32,
        first: usize,
        lane: &[(u32, u32)],
    ) -> Vec<u32> {
        let Predictor {
            code,
            memory,
            inputs,
        } = predictor;
        let (mut previous, mut means, mut fit) = (
            start,
            [start; 4],
            Fit {
                spread: 4.0,
                ..Fit::default()
            },
        );
        let value = |(point, &(residual, _)): (usize, &(u32, u32))| {
            let trace = |input: &Option<usize>| {
                input.map_or((1, 0), |s| self.sources[s].as_ref().unwrap()[point])
            };
            let traces = Vec::from_iter(inputs.iter().map(trace));
            previous = residual.wrapping_add(match code {
                0 => 0,
                1 => previous,
                2 => previous.wrapping_add_signed(traces[0].0),
                3 => {
                    let mean = &mut means[traces[0].1 as usize];
                    let growth = (residual as i32).wrapping_add((1 << memory) >> 1) >> memory;
                    std::mem::replace(mean, mean.wrapping_add_signed(growth))
                }
                _ => {
                    let x = Vec::from_iter(traces.iter().map(|trace| trace.0 as f32));
                    previous.wrapping_add_signed(fit.step(predictor, &x, residual as i32))
                }
            });
            previous
        };
        (first..).zip(lane).map(value).collect()
    }
}

#[derive(Default)]
struct Fit {
    w: [f32; 3],
    t: [f32; 3],
    p: [[f32; 3]; 3],
    spread: f32,
}

impl Fit {
    /// Returns the predicted move, and learns from the residual.
    fn step(&mut self, predictor: &Predictor, x: &[f32], residual: i32) -> i32 {
        let Self { w, t, p, spread } = self;
        let sum = (1..x.len()).fold(w[0] * x[0], |sum, i| sum + w[i] * x[i]);
        let step = if sum.abs() < (1 << 30) as f32 {
            sum.round_ties_even() as i32
        } else {
            0
        };
        let (moved, e) = (step.wrapping_add(residual) as f32, (residual as f32).abs());
        let trust = 1.0 / (e * e + *spread * *spread + moved * moved / 128.0);
        *spread = *spread * 0.75 + (e.min(*spread * 1.5) * 0.25 + 0.1875);
        let aged = |old: f32| {
            old * (1.0 - 1.0 / (1 << predictor.memory) as f32) + 1.0 / (1u64 << 40) as f32
        };
        for i in 0..x.len() {
            t[i] = aged(t[i]) + (trust * x[i]) * moved;
            for j in i..x.len() {
                p[i][j] = aged(p[i][j]) + (trust * x[i]) * x[j];
                p[j][i] = p[i][j];
            }
        }
        for i in 0..x.len() {
            let damping = if predictor.inputs[i] >= Some(2) {
                1.0
            } else {
                1.0 / 8192.0
            };
            let rest = (i + 1..x.len())
                .chain(0..i)
                .fold(w[i] * damping + t[i], |rest, j| rest - p[i][j] * w[j]);
            w[i] = rest * (1.0 / (p[i][i] + damping));
        }
        step
    }
}
