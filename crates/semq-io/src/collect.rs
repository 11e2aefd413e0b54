//! Batches in input order: gives their rows ids, and keeps the rows or what is wrong with them.

use tercet_semq::{IdKind, Ids};

use crate::batch::{Batch, Gap};
use crate::encode::without_rows;
use crate::error::About;
use crate::ids::{IdColumn, IdFeed};
use crate::refusal::{Fault, Faults, Refusal};
use crate::runs::Runs;
use crate::{IdList, Input, Result};

/// A batch after the kernel.
pub(crate) struct Packed {
    part: usize,
    pub count: usize,
    /// Empty if the input has none of its own.
    ids: Ids,
    rows: Result<Vec<u8>, Faults>,
}

impl Packed {
    pub fn new(part: usize, rows: Result<Vec<u8>, Faults>, batch: &mut Batch) -> Self {
        Self {
            part,
            count: batch.lengths.len(),
            ids: batch.ids.take(),
            rows,
        }
    }

    /// A batch whose rows, if it has any, are all empty or have a gap.
    pub fn without_vectors(part: usize, batch: &mut Batch) -> Self {
        let (mut faults, mut gaps) = (Faults::default(), batch.gaps.iter().peekable());
        for row in 0..batch.lengths.len() {
            let fault = match gaps.next_if(|gap| gap.0 == row) {
                Some((_, Gap::Null)) => Fault::Null,
                Some(&(_, Gap::At(column))) => Fault::NullAt(column),
                None => Fault::Length { length: 0, dim: 0 },
            };
            faults.add(row, fault);
        }
        Self::new(part, Err(faults), batch)
    }
}

pub(crate) struct Collector<'a> {
    parts: &'a [Input],
    list: Option<(&'a IdList, Box<dyn IdFeed>)>,
    ids: IdColumn,
    refusal: Refusal,
    /// The rows so far of each part.
    seen: Vec<u64>,
    /// How many ids were asked of the list, and how many it gave.
    asked: u64,
    given: u64,
}

impl<'a> Collector<'a> {
    pub fn new(parts: &'a [Input], list: Option<&'a IdList>, kind: Option<IdKind>) -> Self {
        Self {
            parts,
            list: list.map(|list| (list, list.start())),
            ids: IdColumn::new(kind),
            refusal: Refusal::default(),
            seen: vec![0; parts.len()],
            asked: 0,
            given: 0,
        }
    }

    /// Names the file and the row of an error in the next batch of `part`.
    pub fn locate<T>(&self, part: usize, result: Result<T>) -> Result<T> {
        (result.map_err(|error| error.after(self.seen[part]))).about(&self.parts[part])
    }

    pub fn add(&mut self, packed: Packed, runs: Option<&mut Runs>) -> Result<()> {
        let Packed {
            part,
            count,
            mut ids,
            rows,
        } = packed;
        if ids.len() < count {
            ids = self.outside_ids(self.seen[part], count)?;
        }
        match (rows, runs) {
            // The list has run out, so only counting is left, for the message.
            _ if ids.len() < count => {}
            (Err(faults), _) => self
                .refusal
                .add(faults, &self.parts[part], self.seen[part], &ids),
            (Ok(rows), Some(runs)) if self.refusal.is_empty() && count > 0 => {
                runs.make_room(&rows, &ids).map_err(without_rows)?;
                self.locate(part, runs.push(&rows, &ids).map_err(Into::into))?;
            }
            _ => {}
        }
        self.seen[part] += count as u64;
        Ok(())
    }

    fn outside_ids(&mut self, first_row: u64, count: usize) -> Result<Ids> {
        match &mut self.list {
            Some((list, feed)) => {
                let fed = feed.feed(count, &mut self.ids);
                fed.map_err(|error| error.after(self.given)).about(list)?;
                self.asked += count as u64;
                self.given += self.ids.len() as u64;
            }
            None => (first_row..)
                .take(count)
                .try_for_each(|row| self.ids.push_integer(row))?,
        }
        Ok(self.ids.take())
    }

    /// Fails if any row was refused. Returns the name of the list, if the ids came from it.
    pub fn finish(mut self, advice: &str) -> Result<Option<String>> {
        let total = self.seen.iter().sum();
        let mut list = self.list.filter(|_| self.asked > 0 || total == 0);
        if let Some((list, feed)) = &mut list {
            loop {
                feed.feed(4096, &mut self.ids).about(&list)?;
                match self.ids.take().len() {
                    0 => break,
                    more => self.given += more as u64,
                }
            }
            if self.given != self.asked {
                return Err(list.mismatch(self.given, self.asked));
            }
        }
        self.refusal.into_result(total, advice)?;
        Ok(list.map(|(list, _)| list.to_string()))
    }
}
