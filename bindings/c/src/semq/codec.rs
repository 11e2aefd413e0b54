use std::borrow::Cow;

use tercet_semq::Codec;

use super::config::semq_config_t;
use super::encoding::semq_encoding_t;
use super::engine;
use super::ids::{self, semq_ids_t, semq_pair_t};
use crate::call::{free_handle, guard, into_handle, produce, required};
use crate::error::{Result, tercet_error_t, tercet_status_t};
use crate::memory::{slice, slice_mut};

/// Turns vectors into an encoding and back.
pub struct semq_codec_t(Codec);

/// The codec, with the present limit on threads.
unsafe fn current<'a>(codec: *const semq_codec_t) -> Result<Cow<'a, Codec>> {
    let codec = &required(codec, "codec")?.0;
    Ok(if codec.engine().threads() == crate::threads::count() {
        Cow::Borrowed(codec)
    } else {
        Cow::Owned(codec.clone().with_engine(engine()))
    })
}

/// Makes a codec. Floats must round to nearest, here and in `semq_codec_encode`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_codec_new(
    config: semq_config_t,
    out: *mut *mut semq_codec_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(into_handle(semq_codec_t(
            Codec::new(config.get()?)?.with_engine(engine()),
        )))
    })
}

/// Frees a codec.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_codec_free(codec: *mut semq_codec_t) {
    free_handle(codec);
}

/// Encodes one finite vector of unit length for each id. `floats` is `ids.count * dim`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_codec_encode(
    codec: *const semq_codec_t,
    vectors: *const f32,
    floats: usize,
    ids: semq_ids_t,
    manifest: *const semq_pair_t,
    pairs: usize,
    out: *mut *mut semq_encoding_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (codec, vectors) = (current(codec)?, slice(vectors, floats, "vectors")?);
        let manifest = ids::manifest(manifest, pairs)?;
        ids.with(|ids| {
            Ok(semq_encoding_t::handle(
                codec.encode(vectors, ids, &manifest)?,
            ))
        })
    })
}

/// Writes every unit's representative, in id order. `floats` is the number of rows times `dim`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_codec_decode(
    codec: *const semq_codec_t,
    encoding: *const semq_encoding_t,
    vectors: *mut f32,
    floats: usize,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    guard(error, || {
        let (codec, state) = (current(codec)?, &required(encoding, "encoding")?.state);
        codec.check_compatible(state)?;
        Ok(codec.decode_rows(state.rows(), slice_mut(vectors, floats, "vectors")?)?)
    })
}

/// Writes every unit's symbol, in id order. `len` is the number of rows times `units_per_row`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_codec_unpack(
    codec: *const semq_codec_t,
    encoding: *const semq_encoding_t,
    symbols: *mut u8,
    len: usize,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    guard(error, || {
        let (codec, state) = (current(codec)?, &required(encoding, "encoding")?.state);
        codec.check_compatible(state)?;
        Ok(codec.unpack_rows(state.rows(), slice_mut(symbols, len, "symbols")?)?)
    })
}
