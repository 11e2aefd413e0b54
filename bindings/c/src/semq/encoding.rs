use tercet_semq::Encoding;

use super::config::semq_config_t;
use super::engine;
use super::ids::{self, LentIds, semq_id_kind_t, semq_id_t, semq_ids_t, semq_pair_t};
use crate::call::{all_required, free_handle, into_handle, produce, required};
use crate::error::{Failure, tercet_error_t, tercet_status_t};
use crate::memory::{slice, start, tercet_buffer_t};

/// A state: sorted ids, one packed row for each, a manifest and two digests.
pub struct semq_encoding_t {
    pub state: Encoding,
    manifest: Vec<semq_pair_t>,
    ids: LentIds,
}

impl semq_encoding_t {
    pub fn handle(state: Encoding) -> *mut Self {
        let pair = |(key, value): (&str, &str)| semq_pair_t {
            key: key.into(),
            value: value.into(),
        };
        let manifest = state.manifest().iter().map(pair).collect();
        into_handle(Self {
            state,
            manifest,
            ids: LentIds::default(),
        })
    }
}

/// What an encoding holds, but for its ids.
#[repr(C)]
#[derive(Default)]
pub struct semq_encoding_info_t {
    pub config: semq_config_t,
    pub id_kind: semq_id_kind_t,
    pub count: usize,
    /// `count` rows of `bytes_per_vector`, in id order.
    pub rows: *const u8,
    pub bytes_per_vector: usize,
    /// In the order of the keys' bytes.
    pub manifest: *const semq_pair_t,
    pub pairs: usize,
    /// Identifies the config, ids and rows.
    pub content_digest: [u8; 32],
    /// Identifies the content and the manifest.
    pub state_id: [u8; 32],
}

/// Builds an encoding from packed rows, one for each id, in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_new(
    config: semq_config_t,
    rows: *const u8,
    len: usize,
    ids: semq_ids_t,
    manifest: *const semq_pair_t,
    pairs: usize,
    out: *mut *mut semq_encoding_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (config, rows) = (config.get()?, slice(rows, len, "rows")?);
        let manifest = ids::manifest(manifest, pairs)?;
        ids.with(|ids| {
            Ok(Encoding::from_rows_with(
                config,
                rows,
                ids,
                &manifest,
                &engine(),
            )?)
        })
        .map(semq_encoding_t::handle)
    })
}

/// Copies and verifies the bytes of a .semq file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_load(
    bytes: *const u8,
    len: usize,
    out: *mut *mut semq_encoding_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let state = Encoding::load_with(slice(bytes, len, "bytes")?, &engine())?;
        Ok(semq_encoding_t::handle(state))
    })
}

/// The bytes of the .semq file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_save(
    encoding: *const semq_encoding_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(required(encoding, "encoding")?.state.to_bytes().into())
    })
}

/// Joins one or more encodings with the same config, id kind and manifest, and no id in common.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_concat(
    parts: *const *const semq_encoding_t,
    count: usize,
    out: *mut *mut semq_encoding_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let mut parts = all_required(parts, count, "a part")?
            .into_iter()
            .map(|part| &part.state);
        let first = parts
            .next()
            .ok_or_else(|| Failure::invalid("there are no parts to join"))?;
        Ok(semq_encoding_t::handle(
            first.concat_with(parts, &engine())?,
        ))
    })
}

/// Frees an encoding. A diff made from it stays valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_free(encoding: *mut semq_encoding_t) {
    free_handle(encoding);
}

/// Lends the rows, manifest and digests.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_info(
    encoding: *const semq_encoding_t,
) -> semq_encoding_info_t {
    let Some(semq_encoding_t {
        state, manifest, ..
    }) = encoding.as_ref()
    else {
        return Default::default();
    };
    semq_encoding_info_t {
        config: state.config().into(),
        id_kind: state.id_kind() as u32,
        count: state.len(),
        rows: start(state.rows()),
        bytes_per_vector: state.config().bytes_per_vector(),
        manifest: start(manifest),
        pairs: manifest.len(),
        content_digest: state.content_digest().0,
        state_id: state.state_id().0,
    }
}

/// Lends the ids, in ascending order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_ids(encoding: *const semq_encoding_t) -> semq_ids_t {
    encoding
        .as_ref()
        .map(|encoding| encoding.ids.view(encoding.state.ids()))
        .unwrap_or_default()
}

/// Lends the packed row of `id`, or gives NULL if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_get(
    encoding: *const semq_encoding_t,
    id: semq_id_t,
    out: *mut *const u8,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (state, id) = (&required(encoding, "encoding")?.state, id.get()?);
        if id.kind() != state.id_kind() {
            let (given, held) = (id.kind(), state.id_kind());
            return Err(Failure::invalid(format!(
                "the id is {given}, but the state's are {held}"
            )));
        }
        Ok(start(state.get(id).unwrap_or_default()))
    })
}
