//! The positions stream: where a chunk's points stood in their window, and how they were reordered.

use super::{
    bits::{BitReader, ensure},
    predict::Predictor,
    search::{Candidates, Nature},
    sequence::{Method, SequenceReader, SequenceWriter},
    strands::comb,
};
use crate::{Error, MAX_WINDOW_POINTS, Result, Run, positions::Positions};

/// The ways to give an order: its rows, the swaps of a shuffle that gives them, or each row's strand.
const ROWS: u32 = 0;
const SWAPS: u32 = 1;
const STRANDS: u32 = 2;

/// Up to this many runs are not worth a table.
const FEW_RUNS: usize = 400;

#[derive(Default)]
pub(super) struct Placement {
    first: Vec<u32>,
    second: Vec<u32>,
    places: Vec<u32>,
}

impl Placement {
    pub(super) fn write_positions(&mut self, writer: &mut SequenceWriter, positions: &Positions) {
        let runs = positions.runs();
        writer.out.number(runs.len() as u64 - 1);
        writer.out.number(runs[0].start.into());
        let (lengths, gaps) = (&mut self.first, &mut self.second);
        lengths.clear();
        lengths.extend(runs.iter().map(|run| run.len - 1));
        gaps.clear();
        gaps.extend(
            runs.windows(2)
                .map(|pair| pair[1].start - pair[0].start - pair[0].len - 1),
        );
        for values in [lengths, gaps]
            .into_iter()
            .filter(|values| !values.is_empty())
        {
            if runs.len() <= FEW_RUNS {
                writer.write(values, Method::List);
            } else {
                writer.choose_and_write(values, Candidates::COUNTS);
            }
        }
    }

    pub(super) fn read_positions(
        &mut self,
        reader: &mut SequenceReader,
        input: &mut BitReader,
        len: usize,
        positions: &mut Positions,
    ) -> Result<()> {
        let breaks = input.count(len - 1, "breaks between source positions")?;
        let mut start = input.count(MAX_WINDOW_POINTS, "earlier points")? as u64;
        let (lengths, gaps) = (&mut self.first, &mut self.second);
        reader.read(input, breaks + 1, lengths)?;
        gaps.clear();
        if breaks > 0 {
            reader.read(input, breaks, gaps)?;
        }
        let sum = |values: &[u32]| {
            values
                .iter()
                .map(|&value| u64::from(value) + 1)
                .sum::<u64>()
        };
        ensure(
            sum(lengths) == len as u64,
            "the source positions do not match the point count",
        )?;
        let inside = start + len as u64 + sum(gaps) <= MAX_WINDOW_POINTS as u64;
        ensure(inside, "a source position lies outside the largest window")?;
        gaps.push(0);
        let run = |(&length, &gap): (&u32, &u32)| {
            let run = Run {
                start: start as u32,
                len: length + 1,
            };
            start += u64::from(length + gap + 2);
            run
        };
        positions.replace(lengths.iter().zip(&*gaps).map(run), len);
        Ok(())
    }

    pub(super) fn write_strands(&mut self, writer: &mut SequenceWriter, labels: &[u32]) {
        let as_labels = writer.choose(labels, Candidates::labels(&[]));
        let as_counts = writer.choose(labels, Candidates::COUNTS);
        writer.out.bits(STRANDS.into(), 2);
        writer.write(
            labels,
            if as_labels.bits < as_counts.bits {
                as_labels.method
            } else {
                as_counts.method
            },
        );
    }

    /// Writes any order. A random one is 1.4 bits a point shorter as swaps, whose range shrinks.
    pub(super) fn write_order(&mut self, writer: &mut SequenceWriter, order: &[u32]) {
        let (swaps, rows, places) = (&mut self.first, &mut self.second, &mut self.places);
        for identity in [&mut *rows, &mut *places] {
            identity.clear();
            identity.extend(0..order.len() as u32);
        }
        swaps.clear();
        swaps.extend(order.iter().enumerate().map(|(place, &row)| {
            let (from, displaced) = (places[row as usize], rows[place]);
            rows[from as usize] = displaced;
            places[displaced as usize] = from;
            from - place as u32
        }));
        let only = |predictors| Candidates {
            nature: Nature::Unsigned,
            predictors,
            sides: &[],
        };
        let as_swaps = writer.choose(swaps, only(&[Predictor::Nothing]));
        let as_rows = writer.choose(order, only(&[Predictor::Previous]));
        let (code, values, choice) = if as_swaps.bits < as_rows.bits {
            (SWAPS, &swaps[..], as_swaps)
        } else {
            (ROWS, order, as_rows)
        };
        writer.out.bits(code.into(), 2);
        writer.write(values, choice.method);
    }

    /// Sets `order` to the row of each coded point, and checks that it is a permutation.
    pub(super) fn read_order(
        &mut self,
        reader: &mut SequenceReader,
        input: &mut BitReader,
        len: usize,
        order: &mut Vec<u32>,
    ) -> Result<()> {
        const BROKEN: &str = "the points' order is not a permutation";
        let (code, values) = (input.bits(2), &mut self.first);
        reader.read(input, len, values)?;
        match code {
            ROWS => {
                self.places.clear();
                self.places.resize(len, 0);
                for &row in &*values {
                    let seen = self
                        .places
                        .get_mut(row as usize)
                        .map(|seen| std::mem::replace(seen, 1));
                    ensure(seen == Some(0), BROKEN)?;
                }
                std::mem::swap(order, values);
            }
            SWAPS => {
                order.clear();
                order.extend(0..len as u32);
                for (place, &distance) in values.iter().enumerate() {
                    ensure((distance as usize) < len - place, BROKEN)?;
                    order.swap(place, place + distance as usize);
                }
            }
            STRANDS => comb(values, order),
            _ => {
                return Err(Error::unsupported(format!(
                    "order coding {code} is unknown"
                )));
            }
        }
        Ok(())
    }
}
