//! The ways in which an exported field is made from a cloud's columns.

use tercet_cloud::{Points, Scaling, Type, Values};

use super::nth;

/// Where a field's numbers come from. Indices count the axes and then the columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Feed {
    Copy(usize),
    /// With the decimals that the results have, if they are to be rounded to them.
    Scaled(usize, Scaling, Option<u8>),
    Bits {
        from: usize,
        shift: u8,
        bits: u8,
    },
    /// Blue, green, red and alpha.
    Pack([Option<usize>; 4]),
    Zero,
}

/// The fewest decimals that write every multiple of a step exactly, if they are few.
pub(super) fn decimals(Scaling { scale, offset }: Scaling) -> Option<u8> {
    let is_whole =
        |number: f64| (number - number.round()).abs() <= 4.0 * f64::EPSILON * number.abs();
    (0..=9u8).find(|&decimals| {
        let unit = 10f64.powi(decimals.into());
        is_whole(scale * unit) && is_whole(offset * unit) && (offset * unit).abs() < 1e13
    })
}

impl Feed {
    /// The numbers. Only packed colour heeds `kind`, since its bits are what counts.
    pub fn make(self, points: &Points, kind: Type) -> Values {
        match self {
            Self::Copy(from) => nth(points, from).clone(),
            Self::Zero => vec![0u8; points.len()].into(),
            Self::Scaled(from, Scaling { scale, offset }, decimals) => {
                let mut numbers = nth(points, from).to_f64();
                let unit = decimals.map_or(1.0, |decimals| 10f64.powi(decimals.into()));
                match decimals {
                    // Whole numbers of the last decimal, so that only the division rounds.
                    Some(_) => {
                        let (scale, offset) = ((scale * unit).round(), (offset * unit).round());
                        numbers
                            .iter_mut()
                            .for_each(|n| *n = (*n * scale + offset) / unit);
                    }
                    None => numbers.iter_mut().for_each(|n| *n = *n * scale + offset),
                }
                numbers.into()
            }
            Self::Bits { from, shift, bits } => {
                let values = nth(points, from);
                let numbers = values.as_bytes().chunks_exact(values.kind().size());
                let extract = |number: &[u8]| {
                    number[usize::from(shift / 8)] >> (shift % 8) & u8::MAX >> (8 - bits)
                };
                numbers.map(extract).collect::<Vec<_>>().into()
            }
            Self::Pack(channels) => {
                let mut packed = Values::new(kind);
                packed.resize(points.len());
                for (byte, from) in channels.into_iter().enumerate() {
                    let channel = from.map_or(&[][..], |from| nth(points, from).as_bytes());
                    for (word, &level) in packed.as_bytes_mut().chunks_exact_mut(4).zip(channel) {
                        word[byte] = level;
                    }
                }
                packed
            }
        }
    }
}
