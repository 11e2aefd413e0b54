use tercet_semq::Change::*;
use tercet_semq::*;

use crate::support::{DIM, configs, noisy, normalise, numbered, swap_rows, threaded, unit_vectors};

const ROWS: usize = 400;

fn kinds(diagnosis: &Diagnosis) -> Vec<Change> {
    diagnosis
        .findings
        .iter()
        .map(|finding| finding.kind)
        .collect()
}

/// Makes `change` to a rebuild with each of `noises`, and checks the findings for every operator.
fn check(
    noises: &[f32],
    change: impl Fn(&mut Vec<f32>, &mut fastrand::Rng),
    expected: &[Change],
    inspect: impl Fn(&Finding),
) {
    let mut random = fastrand::Rng::with_seed(1);
    let vectors = unit_vectors(&mut random, ROWS, DIM);
    for &noise in noises {
        let mut builds = [(); 4].map(|()| noisy(&mut random, &vectors, noise));
        change(&mut builds[0], &mut random);
        for config in configs() {
            let reference = numbered(config, &vectors);
            let [candidate, a, b, c] = builds.each_ref().map(|vectors| numbered(config, vectors));
            let options = GateOptions {
                always_explain: true,
                ..GateOptions::default()
            };
            let outcome = options
                .run(&reference, &candidate, &[&a, &b, &c], &Engine::new())
                .unwrap();
            assert_eq!(
                outcome.verdict.passed(),
                expected.is_empty(),
                "{config}, noise {noise}\n{outcome}"
            );
            let diagnosis = outcome.diagnosis.as_ref().unwrap();
            assert_eq!(
                kinds(diagnosis),
                expected,
                "{config}, noise {noise}\n{outcome}"
            );
            diagnosis.findings.first().into_iter().for_each(&inspect);
        }
    }
}

const QUIET: &[f32] = &[1e-7];
const BOTH: &[f32] = &[1e-7, 0.03];

#[test]
fn a_clean_rebuild_has_no_findings() {
    check(BOTH, |_, _| {}, &[], |_| {});
}

#[test]
fn swapped_shifted_and_copied_rows_are_traced_to_their_ids() {
    let first_move =
        |finding: &Finding| format!("{} <- {}", finding.moves[0].id, finding.moves[0].holds);
    check(
        BOTH,
        |rows, _| swap_rows(rows, 7, 300),
        &[RowsSwapped],
        |found| assert_eq!(found.ids, ["7", "300"]),
    );
    check(
        BOTH,
        |rows, _| rows.rotate_right(2 * DIM),
        &[RowsShifted],
        |found| assert_eq!(first_move(found), "0 <- 398"),
    );
    check(
        BOTH,
        |rows, _| rows.copy_within(251 * DIM.., 250 * DIM),
        &[RowsShifted],
        |found| {
            assert_eq!(
                (found.rows, first_move(found).as_str()),
                (149, "250 <- 251")
            );
        },
    );
    check(
        BOTH,
        |rows, _| rows.copy_within(..DIM, 9 * DIM),
        &[RowsMoved],
        |found| assert_eq!(first_move(found), "9 <- 0"),
    );
}

#[test]
fn new_vectors_are_a_few_rows_a_part_or_a_model_by_how_many_there_are() {
    for (rows, kind) in [
        (3, RowsReplaced),
        (150, PartOfCorpus),
        (320, PartOfCorpus),
        (ROWS, ModelOrPooling),
    ] {
        let change = |vectors: &mut Vec<f32>, random: &mut _| {
            vectors[..rows * DIM].copy_from_slice(&unit_vectors(random, rows, DIM))
        };
        check(BOTH, change, &[kind], |found| {
            assert_eq!(found.rows, rows as u64)
        });
    }
}

#[test]
fn a_small_change_everywhere_is_precision_even_if_it_flips_few_rows() {
    for size in [3e-4, 1e-2, 0.1] {
        check(
            QUIET,
            |rows, random| *rows = noisy(random, rows, size),
            &[Precision],
            |_| {},
        );
    }
    let first_half = |rows: &mut Vec<f32>, random: &mut _| {
        let moved = noisy(random, &rows[..ROWS / 2 * DIM], 2e-3);
        rows[..moved.len()].copy_from_slice(&moved);
    };
    check(QUIET, first_half, &[PartOfCorpus], |_| {});
}

#[test]
fn a_change_that_depends_on_the_row_is_not_precision() {
    let change = |rows: &mut Vec<f32>, random: &mut fastrand::Rng| {
        for row in rows.chunks_mut(DIM) {
            let size = 0.2 * random.f32();
            row.copy_from_slice(&noisy(random, row, size));
        }
    };
    check(QUIET, change, &[ModelOrPooling], |_| {});
}

#[test]
fn columns_are_named() {
    let negate = |rows: &mut Vec<f32>, _: &mut _| {
        rows.chunks_mut(DIM)
            .flat_map(|row| &mut row[40..64])
            .for_each(|x| *x = -*x)
    };
    check(BOTH, negate, &[FewColumns], |found| {
        assert_eq!(found.columns, Vec::from_iter(40..64))
    });
}

#[test]
fn a_dead_column_that_rounding_flips_is_called_so() {
    let mut vectors = unit_vectors(&mut fastrand::Rng::with_seed(2), ROWS, DIM);
    vectors.iter_mut().step_by(DIM).for_each(|x| *x = -1e-30);
    normalise(&mut vectors, DIM);
    let reference = numbered(configs()[0], &vectors);
    vectors.iter_mut().step_by(DIM).for_each(|x| *x = 0.0);
    let diagnosis = reference
        .diff(&numbered(configs()[0], &vectors))
        .unwrap()
        .explain(None)
        .unwrap();
    assert_eq!(
        (kinds(&diagnosis), &diagnosis.findings[0].columns[..]),
        (vec![FewColumns], &[0][..])
    );
    assert!(diagnosis.findings[0].to_string().contains("close to zero"));
}

#[test]
fn without_a_floor_a_swap_stands_out_of_the_noise() {
    let mut random = fastrand::Rng::with_seed(3);
    let vectors = unit_vectors(&mut random, ROWS, DIM);
    let mut rebuilt = noisy(&mut random, &vectors, 0.05);
    swap_rows(&mut rebuilt, 1, 2);
    let diff = numbered(configs()[0], &vectors)
        .diff(&numbered(configs()[0], &rebuilt))
        .unwrap();
    assert_eq!(
        kinds(&diff.explain(None).unwrap()),
        [RowsSwapped, Precision]
    );
}

#[test]
fn a_large_shift_is_sampled_alike_on_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(4);
    let (config, rows) = (Config::quant(64, 8).unwrap(), 40_000);
    let mut packed: Vec<u8> = (0..rows * 32).map(|_| random.u8(..)).collect();
    let ids: Vec<u64> = (0..rows as u64).collect();
    let reference = Encoding::from_rows(config, &packed, &ids[..], &Manifest::new()).unwrap();
    packed[10_000 * 32..].rotate_left(32);
    let candidate = Encoding::from_rows(config, &packed, &ids[..], &Manifest::new()).unwrap();
    let diff = reference.diff(&candidate).unwrap();
    let diagnosis = explain(
        &reference,
        &candidate,
        diff.summary(),
        None,
        Selection::first(20),
        &threaded(3),
    )
    .unwrap();
    assert_eq!(diagnosis, diff.explain(None).unwrap());
    let text = diagnosis.findings[0].to_string();
    assert!(
        text.contains("a sample of")
            && text.contains("1 place earlier")
            && text.contains("from 10000 to 39999"),
        "{text}"
    );
    assert_eq!(
        diagnosis
            .by_position
            .iter()
            .position(|stretch| stretch.changed > 0),
        Some(25)
    );
    assert_eq!(
        diagnosis.by_unit.iter().sum::<u64>(),
        diff.changed()
            .map(|(_, hamming)| u64::from(hamming))
            .sum::<u64>()
    );
}

#[test]
fn any_tiny_pair_of_states_is_explained_exactly_when_it_differs() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..3000 {
        let config = Config::orbit(random.u32(1..30), 50).unwrap();
        let (alphabet, rows) = (random.u8(1..20), random.u64(..12));
        let [reference, candidate] = [(); 2].map(|()| {
            let ids: Vec<u64> = (0..rows).filter(|_| random.u8(..20) > 0).collect();
            let rows: Vec<u8> = (0..ids.len() * config.dim())
                .map(|_| random.u8(..alphabet) * u8::from(random.u8(..20) < alphabet))
                .collect();
            Encoding::from_rows(config, &rows, &ids[..], &Manifest::new()).unwrap()
        });
        let diagnosis = reference.diff(&candidate).unwrap().explain(None).unwrap();
        assert_eq!(
            diagnosis.findings.is_empty(),
            reference == candidate && !reference.is_empty()
        );
        let options = GateOptions {
            limit: random.usize(..3),
            always_explain: true,
            ..GateOptions::default()
        };
        if let Ok(outcome) = options.run(&reference, &candidate, &[&reference], &Engine::new()) {
            let is_explained = kinds(outcome.diagnosis.as_ref().unwrap())
                .iter()
                .any(|&kind| kind != RowsAdded);
            assert_eq!(is_explained, !outcome.verdict.passed(), "{outcome}");
            assert!(!outcome.to_html("a", "b").contains("NaN"));
        }
    }
}
