use tercet_semq::Diff;

use super::config::semq_config_t;
use super::encoding::semq_encoding_t;
use super::engine;
use super::floor::semq_floor_t;
use super::ids::{LentIds, semq_id_t, semq_ids_t};
use crate::call::{free_handle, into_handle, produce, required};
use crate::error::{Failure, tercet_error_t, tercet_status_t};
use crate::memory::{slice_mut, start, tercet_buffer_t, tercet_text_t};

/// What differs between two encodings. It keeps the rows that it needs.
pub struct semq_diff_t {
    pub diff: Diff,
    added: LentIds,
    removed: LentIds,
    changed: LentIds,
    manifest_changes: Vec<semq_manifest_change_t>,
}

/// A manifest key whose value differs. Where the key is absent, the value's `data` is NULL.
#[repr(C)]
pub struct semq_manifest_change_t {
    pub key: tercet_text_t,
    pub before: tercet_text_t,
    pub after: tercet_text_t,
}

/// A diff's report. Each list is in id order.
#[repr(C)]
#[derive(Default)]
pub struct semq_diff_info_t {
    pub config: semq_config_t,
    pub reference_id: [u8; 32],
    pub candidate_id: [u8; 32],
    pub added: semq_ids_t,
    pub removed: semq_ids_t,
    pub changed: semq_ids_t,
    /// For each changed id, how many of its units differ.
    pub hamming: *const u32,
    pub n_unchanged: u64,
    pub manifest_changes: *const semq_manifest_change_t,
    pub manifest_change_count: usize,
}

/// A unit whose symbol differs.
#[repr(C)]
pub struct semq_unit_t {
    pub unit: u32,
    pub reference: u8,
    pub candidate: u8,
}

/// Compares two encodings with the same config and id kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_encoding_diff(
    reference: *const semq_encoding_t,
    candidate: *const semq_encoding_t,
    out: *mut *mut semq_diff_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let reference = &required(reference, "reference")?.state;
        let diff = reference.diff_with(&required(candidate, "candidate")?.state, &engine())?;
        let value = |value: &Option<String>| value.as_deref().map(Into::into).unwrap_or_default();
        let changes =
            diff.summary()
                .manifest_changes
                .iter()
                .map(|(key, change)| semq_manifest_change_t {
                    key: key.as_str().into(),
                    before: value(&change.0),
                    after: value(&change.1),
                });
        Ok(into_handle(semq_diff_t {
            manifest_changes: changes.collect(),
            added: LentIds::default(),
            removed: LentIds::default(),
            changed: LentIds::default(),
            diff,
        }))
    })
}

/// Frees a diff.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_free(diff: *mut semq_diff_t) {
    free_handle(diff);
}

/// Lends the report.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_info(diff: *const semq_diff_t) -> semq_diff_info_t {
    let Some(handle @ semq_diff_t { diff, .. }) = diff.as_ref() else {
        return Default::default();
    };
    let (changed, hamming) = diff.changed_columns();
    semq_diff_info_t {
        config: diff.summary().config.into(),
        reference_id: diff.summary().reference_id.0,
        candidate_id: diff.summary().candidate_id.0,
        added: handle.added.view(diff.added().as_slice()),
        removed: handle.removed.view(diff.removed().as_slice()),
        changed: handle.changed.view(changed.as_slice()),
        hamming: start(hamming),
        n_unchanged: diff.n_unchanged(),
        manifest_changes: start(&handle.manifest_changes),
        manifest_change_count: handle.manifest_changes.len(),
    }
}

/// Writes the units that moved in the row of `id`, which both states must have, and gives their
/// number. That is the row's hamming distance, so a `capacity` of `units_per_row` always suffices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_units(
    diff: *const semq_diff_t,
    id: semq_id_t,
    units: *mut semq_unit_t,
    capacity: usize,
    out: *mut usize,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let moved = required(diff, "diff")?.diff.units(id.get()?)?;
        let count = moved.len();
        if count > capacity {
            return Err(Failure::invalid(format!(
                "{count} units moved, but there is room for {capacity}"
            )));
        }
        for (slot, change) in slice_mut(units, count, "units")?.iter_mut().zip(moved) {
            *slot = semq_unit_t {
                unit: change.unit,
                reference: change.reference,
                candidate: change.candidate,
            };
        }
        Ok(count)
    })
}

/// The report as JSON text, in SEMQ's report schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_json(
    diff: *const semq_diff_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(tercet_buffer_t::text(serde_json::to_vec(
            &*required(diff, "diff")?.diff,
        )?))
    })
}

/// The diff in one line of text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_summary(
    diff: *const semq_diff_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(tercet_buffer_t::text(
            required(diff, "diff")?.diff.to_string(),
        ))
    })
}

/// What kind of change this is, as JSON text. What is within `floor`, which may be NULL, is noise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_explain(
    diff: *const semq_diff_t,
    floor: *const semq_floor_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let floor = floor.as_ref().map(|floor| &floor.0);
        let diagnosis = required(diff, "diff")?.diff.explain(floor)?;
        Ok(tercet_buffer_t::text(serde_json::to_vec(&diagnosis)?))
    })
}
