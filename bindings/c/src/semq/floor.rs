//! Floors and verdicts.

use tercet_semq::{Checks, Digest, Floor, Limits, Verdict};

use super::config::semq_config_t;
use super::diff::semq_diff_t;
use super::ids::{self, LentIds, semq_id_kind_t, semq_ids_t};
use crate::call::{all_required, free_handle, into_handle, produce, required};
use crate::error::{Failure, Result, TERCET_NONE, tercet_error_t, tercet_status_t};
use crate::memory::{slice, start, tercet_buffer_t, tercet_text_t};

/// Stands for per-row data that a floor does not record.
pub const SEMQ_NONE: u64 = TERCET_NONE;

/// Flags for checks beyond the five that always apply.
pub type semq_check_t = u32;
/// No single row may move further than any row of a null did.
pub const SEMQ_CHECK_PER_ROW: semq_check_t = 1;

fn checks(flags: semq_check_t) -> Result<Checks> {
    match flags & !SEMQ_CHECK_PER_ROW {
        0 => Ok(Checks {
            per_row: flags != 0,
        }),
        unknown => Err(Failure::invalid(format!(
            "the check flags {unknown:#x} are unknown"
        ))),
    }
}

/// How far rebuilds that changed nothing on purpose ("nulls") strayed from one reference.
pub struct semq_floor_t(pub Floor);

/// A floor's numbers, and where they were measured.
#[repr(C)]
#[derive(Default)]
pub struct semq_floor_info_t {
    pub config: semq_config_t,
    pub id_kind: semq_id_kind_t,
    pub reference_id: [u8; 32],
    pub nulls: u64,
    pub changed_rows: u64,
    pub total_rows: u64,
    pub hamming: u64,
    /// SEMQ_NONE without per-row data.
    pub max_hamming: u64,
    /// SEMQ_NONE without per-row data.
    pub distinct_nulls: u64,
}

/// Builds a floor without per-row data. `reference_id` has 32 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_new(
    config: semq_config_t,
    id_kind: semq_id_kind_t,
    reference_id: *const u8,
    nulls: u64,
    changed_rows: u64,
    total_rows: u64,
    hamming: u64,
    out: *mut *mut semq_floor_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let reference_id = Digest(*required(reference_id.cast(), "reference_id")?);
        let limits = Limits {
            nulls,
            changed_rows,
            total_rows,
            hamming,
            max_hamming: None,
            distinct_nulls: None,
        };
        let floor = Floor::new(config.get()?, ids::id_kind(id_kind)?, reference_id, limits)?;
        Ok(into_handle(semq_floor_t(floor)))
    })
}

/// Measures a floor from the diffs of one reference with its nulls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_measure(
    nulls: *const *const semq_diff_t,
    count: usize,
    out: *mut *mut semq_floor_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    semq_floor_measure_for(nulls, count, 0, out, error)
}

/// Like `semq_floor_measure`, and also records the data that `checks` need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_measure_for(
    nulls: *const *const semq_diff_t,
    count: usize,
    checks: semq_check_t,
    out: *mut *mut semq_floor_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let nulls = all_required(nulls, count, "a null diff")?.into_iter();
        let floor = Floor::measure(nulls.map(|null| &null.diff), self::checks(checks)?)?;
        Ok(into_handle(semq_floor_t(floor)))
    })
}

/// Reads a floor's JSON form.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_load(
    json: *const u8,
    len: usize,
    out: *mut *mut semq_floor_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(into_handle(semq_floor_t(Floor::from_json(slice(
            json, len, "json",
        )?)?)))
    })
}

/// The floor's JSON text, byte for byte as SEMQ writes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_save(
    floor: *const semq_floor_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(tercet_buffer_t::text(required(floor, "floor")?.0.to_json()))
    })
}

/// The floor's numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_info(floor: *const semq_floor_t) -> semq_floor_info_t {
    let Some(semq_floor_t(floor)) = floor.as_ref() else {
        return Default::default();
    };
    let limits = floor.limits();
    semq_floor_info_t {
        config: floor.config().into(),
        id_kind: floor.id_kind() as u32,
        reference_id: floor.reference_id().0,
        nulls: limits.nulls,
        changed_rows: limits.changed_rows,
        total_rows: limits.total_rows,
        hamming: limits.hamming,
        max_hamming: limits.max_hamming.unwrap_or(SEMQ_NONE),
        distinct_nulls: limits.distinct_nulls.unwrap_or(SEMQ_NONE),
    }
}

/// Frees a floor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_floor_free(floor: *mut semq_floor_t) {
    free_handle(floor);
}

/// The outcome of judging a diff against a floor.
pub struct semq_verdict_t {
    verdict: Verdict,
    reasons: Vec<tercet_text_t>,
    rows: LentIds,
}

/// What a verdict holds.
#[repr(C)]
#[derive(Default)]
pub struct semq_verdict_info_t {
    pub passed: bool,
    /// The name of every check that failed, such as "changed_ratio".
    pub reasons: *const tercet_text_t,
    pub reason_count: usize,
    /// The rows that failed the per-row check.
    pub rows: semq_ids_t,
}

/// Whether a diff passes the five standard checks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_within(
    diff: *const semq_diff_t,
    floor: *const semq_floor_t,
    out: *mut bool,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(required(diff, "diff")?
            .diff
            .within(&required(floor, "floor")?.0)?)
    })
}

/// Judges a diff by the five standard checks and by `checks`, and names every one that fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_diff_evaluate(
    diff: *const semq_diff_t,
    floor: *const semq_floor_t,
    checks: semq_check_t,
    out: *mut *mut semq_verdict_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (diff, floor) = (&required(diff, "diff")?.diff, &required(floor, "floor")?.0);
        let verdict = diff.evaluate(floor, self::checks(checks)?)?;
        let reasons = verdict
            .reasons
            .iter()
            .map(|reason| reason.name().into())
            .collect();
        Ok(into_handle(semq_verdict_t {
            verdict,
            reasons,
            rows: LentIds::default(),
        }))
    })
}

/// Lends what a verdict holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_verdict_info(verdict: *const semq_verdict_t) -> semq_verdict_info_t {
    let Some(semq_verdict_t {
        verdict,
        reasons,
        rows,
    }) = verdict.as_ref()
    else {
        return Default::default();
    };
    semq_verdict_info_t {
        passed: verdict.passed(),
        reasons: start(reasons),
        reason_count: reasons.len(),
        rows: rows.view(verdict.rows.as_slice()),
    }
}

/// Frees a verdict.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_verdict_free(verdict: *mut semq_verdict_t) {
    free_handle(verdict);
}
