//! Files with one id on each line.

use std::io::{BufRead, BufReader};
use std::path::Path;

use tercet_semq::{ErrorKind, Id, IdKind, Ids};

use crate::error::About;
use crate::{Error, Input, Result};

/// Reads one id a line, as it is written. Blank lines are skipped.
///
/// Without a `kind`, the ids are u64 if all are decimal numbers without leading zeros, else utf8.
pub fn read_ids(path: &Path, kind: Option<IdKind>) -> Result<Ids> {
    let input = Input::from(path);
    read(&input, kind).about(&input)
}

fn read(input: &Input, kind: Option<IdKind>) -> Result<Ids> {
    let mut reader = BufReader::new(tercet_files::text(input.open()?.reader));
    let mut ids = Ids::new(kind.unwrap_or(IdKind::U64));
    let mut bytes = Vec::new();
    for line in 1u64.. {
        bytes.clear();
        if reader.read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let text = str::from_utf8(&bytes)
            .map_err(|_| Error::invalid(format!("line {line} is not UTF-8")))?;
        for id in text
            .split(['\r', '\n'])
            .filter(|id| !id.trim_ascii().is_empty())
        {
            match (ids.kind(), number(id, kind.is_some())) {
                (IdKind::U64, Some(number)) => ids.push(number),
                (IdKind::U64, None) if kind.is_some() => {
                    let message = format!("line {line}: not a u64, which the ids must be");
                    let error = tercet_semq::Error::new(ErrorKind::InvalidInput, message);
                    return Err(error.with_id(Id::Utf8(id)).into());
                }
                (IdKind::U64, None) => {
                    ids = ids.iter().map(|number| number.to_string()).collect();
                    ids.push(id);
                }
                (IdKind::Utf8, _) => ids.push(id),
            }
        }
    }
    Ok(ids)
}

fn number(text: &str, allow_leading_zeros: bool) -> Option<u64> {
    let is_plain =
        !text.starts_with('+') && (allow_leading_zeros || text == "0" || !text.starts_with('0'));
    text.parse().ok().filter(|_| is_plain)
}
