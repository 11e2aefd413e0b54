//! Ids and manifests.

use std::sync::OnceLock;

use tercet_semq::{Error, ErrorKind, Id, IdKind, IdSlice, Ids, Manifest};

use crate::error::{Failure, Result};
use crate::memory::{slice, start, tercet_text_t};

/// SEMQ_U64 or SEMQ_UTF8.
pub type semq_id_kind_t = u32;
/// Ids are numbers.
pub const SEMQ_U64: semq_id_kind_t = 0;
/// Ids are text of 1 to 4096 bytes with no NUL.
pub const SEMQ_UTF8: semq_id_kind_t = 1;

pub fn id_kind(kind: semq_id_kind_t) -> Result<IdKind> {
    match kind {
        SEMQ_U64 => Ok(IdKind::U64),
        SEMQ_UTF8 => Ok(IdKind::Utf8),
        other => Err(Failure::unknown("id kind", other)),
    }
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

/// One id: `number` or `text`, as `kind` says.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct semq_id_t {
    pub kind: semq_id_kind_t,
    pub number: u64,
    pub text: tercet_text_t,
}

impl semq_id_t {
    pub unsafe fn get<'a>(self) -> Result<Id<'a>> {
        Ok(match id_kind(self.kind)? {
            IdKind::U64 => Id::U64(self.number),
            IdKind::Utf8 => Id::Utf8(self.text.get("the id")?),
        })
    }
}

/// `count` ids: `numbers` or `texts`, as `kind` says.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct semq_ids_t {
    pub kind: semq_id_kind_t,
    pub count: usize,
    pub numbers: *const u64,
    pub texts: *const tercet_text_t,
}

impl semq_ids_t {
    /// Calls `work` with the ids. Numbers are not copied.
    pub unsafe fn with<T>(self, work: impl FnOnce(IdSlice<'_>) -> Result<T>) -> Result<T> {
        if id_kind(self.kind)? == IdKind::U64 {
            return work(slice(self.numbers, self.count, "ids.numbers")?.into());
        }
        let mut ids = Ids::new(IdKind::Utf8);
        for (text, row) in slice(self.texts, self.count, "ids.texts")?.iter().zip(0..) {
            let id = str::from_utf8(text.bytes("an id")?);
            ids.push(id.map_err(|_| invalid("the id is not valid UTF-8").at_row(row))?);
        }
        work(ids.as_slice())
    }
}

/// The array of texts behind a [`semq_ids_t`] that a handle lends. It is made on first use.
#[derive(Default)]
pub struct LentIds(OnceLock<Vec<tercet_text_t>>);

impl LentIds {
    pub fn view(&self, ids: IdSlice<'_>) -> semq_ids_t {
        let text = |id| match id {
            Id::Utf8(text) => Some(tercet_text_t::from(text)),
            Id::U64(_) => None,
        };
        semq_ids_t {
            kind: ids.kind() as u32,
            count: ids.len(),
            numbers: start(ids.as_u64().unwrap_or_default()),
            texts: start(self.0.get_or_init(|| ids.iter().map_while(text).collect())),
        }
    }
}

/// A manifest's key and its value.
#[repr(C)]
pub struct semq_pair_t {
    pub key: tercet_text_t,
    pub value: tercet_text_t,
}

pub unsafe fn manifest(pairs: *const semq_pair_t, count: usize) -> Result<Manifest> {
    let mut manifest = Manifest::new();
    for (pair, index) in slice(pairs, count, "manifest")?.iter().zip(0..) {
        let fault = |cause| invalid(&format!("manifest pair {index} {cause}")).at_field(index);
        let key = str::from_utf8(pair.key.bytes("a manifest key")?);
        let value = str::from_utf8(pair.value.bytes("a manifest value")?);
        let (Ok(key), Ok(value)) = (key, value) else {
            return Err(fault("is not valid UTF-8").into());
        };
        if manifest.insert(key, value).is_some() {
            return Err(fault("repeats a key").into());
        }
    }
    Ok(manifest)
}
