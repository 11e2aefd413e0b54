//! Points into the rows of an [`Export`], a piece at a time on several threads.

use std::ops::Range;

use tercet_cloud::{Batch, Points, Result, Values, with_values};

use super::export::has_alpha;
use super::feed::Feed;
use super::{Export, Field, cast, no_rows, nth, row_size};
use crate::notes::Notes;
use crate::relay::Relay;

/// Pieces stay in cache. They are compressed one by one, so their size does not follow the threads.
const PIECE_POINTS: usize = 8192;
const PIECE_BYTES: usize = 512 << 10;

/// Some points, their rows, and a `T` made of those.
#[derive(Default)]
pub(crate) struct Piece<T> {
    points: Option<Points>,
    rows: Option<Points>,
    losses: Vec<String>,
    encoded: T,
}

impl Export {
    /// Lets `encode` have the rows of `batch`, field by field, in pieces on any thread, and then
    /// `write` have what it made of each, in order.
    pub fn convert<T: Default + Send>(
        &mut self,
        batch: Batch,
        relay: &Relay<Piece<T>>,
        encode: impl Fn(&Points, &mut T) + Sync,
        mut write: impl FnMut(&T) -> Result<()>,
    ) -> Result<()> {
        let (count, is_identity) = (batch.count(&self.schema), self.is_identity());
        let step = (PIECE_BYTES / row_size(&self.fields)).clamp(1, PIECE_POINTS);
        let mut losses = Vec::new();
        relay.run(
            (0..count).step_by(step),
            |first, piece| {
                let points = (piece.points).get_or_insert_with(|| Points::new(&self.schema));
                self.copy_out(batch, first..count.min(first + step), points);
                let mut rows = points;
                if !is_identity {
                    let fields = piece.rows.get_or_insert_with(|| no_rows(&self.fields));
                    piece.losses = self.fill(rows, self.count + first as u64, fields)?;
                    rows = fields;
                }
                encode(rows, &mut piece.encoded);
                Ok(())
            },
            |piece| {
                losses.append(&mut piece.losses);
                write(&piece.encoded)
            },
        )?;
        losses.into_iter().for_each(|loss| self.notes.add(loss));
        self.count += count as u64;
        Ok(())
    }

    fn copy_out(&self, batch: Batch, range: Range<usize>, into: &mut Points) {
        let size = self.schema.point_size();
        match batch {
            Batch::Records(bytes) => {
                Batch::Records(&bytes[range.start * size..range.end * size]).to_columns(into);
            }
            Batch::Columns(points) => {
                into.clear();
                into.extend_from(points, range);
            }
        }
    }

    /// Overwrites `rows` with those of `points`, which start at point `first`, and says what that lost.
    fn fill(&self, points: &Points, first: u64, rows: &mut Points) -> Result<Vec<String>> {
        let (format, mut losses) = (self.rules.format, Notes::new(self.notes.accept_loss));
        for ((into, feed), Field { name, kind }) in
            rows.iter_mut().zip(&self.feeds).zip(&self.fields)
        {
            let made;
            let from = match *feed {
                Feed::Copy(from) => nth(points, from),
                feed => {
                    made = feed.make(points, into.kind());
                    &made
                }
            };
            if let Some(row) = cast(from, into).and_then(|row| first_change(from, into, row)) {
                let value = with_values!(from, numbers => numbers[row].to_string());
                let point = first + row as u64;
                losses.lose(match losses.accept_loss {
                    true => format!("{name} was rounded to {kind}"),
                    false => format!("{format} holds {name} as {kind}, which changes the {value} of point {point}"),
                })?;
            }
        }
        if let Some(name) = self.find_fourth_channel(points) {
            losses.lose(format!(
                "{format} takes three channels from {name}, which has a fourth"
            ))?;
        }
        Ok(losses.take())
    }

    /// The name of a packed colour whose fourth byte is left out, though it is more than filler.
    fn find_fourth_channel(&self, points: &Points) -> Option<&str> {
        let is_taken_apart = |index: usize| {
            let is_part =
                |feed: &Feed| matches!(*feed, Feed::Bits { from, .. } if from == 3 + index);
            self.feeds.iter().any(is_part)
        };
        let has_fourth = |index: usize| {
            let mut fourth = points.columns[index].as_bytes().iter().skip(3).step_by(4);
            fourth.any(|byte| ![0, 255].contains(byte))
        };
        (self.schema.columns.iter().enumerate())
            .filter(|(_, column)| self.is_unpacked(column) && !has_alpha(column))
            .find(|&(index, _)| is_taken_apart(index) && has_fourth(index))
            .map(|(_, column)| column.name.as_str())
    }
}

/// The first of the rows from `row` on that casting changed. An `f32` that went through text is
/// the decimal that stands for it, so that one has not changed.
fn first_change(from: &Values, into: &Values, row: usize) -> Option<usize> {
    let (Values::F64(old), Values::F32(new)) = (from, into) else {
        return Some(row);
    };
    let mut digits = zmij::Buffer::new();
    (row..old.len()).find(|&row| {
        let (old, new) = (old[row], new[row]);
        f64::from(new) != old && !old.is_nan() && digits.format(new).parse() != Ok(old)
    })
}
