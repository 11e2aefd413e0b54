use tercet_semq::*;

use crate::support::{DIM, configs, noisy, numbered, swap_rows, unit_vectors};

fn predict(nulls: &[&Summary], confidence: f64) -> Floor {
    Floor::predict(nulls, Checks::PER_ROW, Confidence::new(confidence).unwrap()).unwrap()
}

fn fails(floor: &Floor, summary: &Summary) -> bool {
    !floor.reasons(summary, Checks::PER_ROW).unwrap().is_empty()
}

#[test]
fn three_nulls_pass_clean_rebuilds_and_catch_a_swap_at_every_level_of_noise() {
    let mut random = fastrand::Rng::with_seed(1);
    let vectors = unit_vectors(&mut random, 300, DIM);
    let mut measured_alarms = 0;
    // From a handful of flipped units to every row moving; the last level also varies by rebuild.
    for (size, variation) in [
        (1e-5, 0.0),
        (1e-4, 0.0),
        (2e-3, 0.0),
        (0.02, 0.0),
        (0.1, 0.0),
        (0.05, 0.2),
    ] {
        let mut rebuild = || {
            let size = size * (1.0 + variation * random.f32());
            noisy(&mut random, &vectors, size)
        };
        let rebuilds: Vec<_> = (0..24).map(|_| rebuild()).collect();
        let mut swapped = rebuild();
        swap_rows(&mut swapped, 3, 200);
        for config in configs() {
            let reference = numbered(config, &vectors);
            let summarise = |vectors: &Vec<f32>| {
                reference
                    .diff(&numbered(config, vectors))
                    .unwrap()
                    .summary()
                    .clone()
            };
            let (pool, swapped): (Vec<_>, _) = (
                rebuilds.iter().map(summarise).collect(),
                summarise(&swapped),
            );
            let mut alarms = 0;
            for _ in 0..200 {
                let mut drawn: Vec<_> = pool.iter().collect();
                random.shuffle(&mut drawn);
                let floor = predict(&drawn[1..4], 0.99);
                assert!(
                    fails(&floor, &swapped) && !drawn[1..4].iter().any(|null| fails(&floor, null))
                );
                alarms += usize::from(fails(&floor, drawn[0]));
                measured_alarms += usize::from(fails(
                    &Floor::measure(&drawn[1..4], Checks::PER_ROW).unwrap(),
                    drawn[0],
                ));
            }
            assert!(alarms <= 10, "{alarms} of 200 at {size} for {config}");
        }
    }
    assert!(measured_alarms > 18 * 200 / 5);
}

#[test]
fn nulls_without_any_change_get_a_small_allowance() {
    let reference = numbered(
        configs()[0],
        &unit_vectors(&mut fastrand::Rng::with_seed(2), 1000, DIM),
    );
    let same = reference.diff(&reference).unwrap();
    let limits = predict(&[same.summary(); 3], 0.99).limits();
    assert_eq!(
        (limits.changed_rows, limits.hamming, limits.max_hamming),
        (4, 3, Some(3))
    );
    let standard = Floor::predict([&same], Checks::STANDARD, Confidence::DEFAULT).unwrap();
    assert!(!standard.to_json().contains("max_hamming"));
}

#[test]
fn more_confidence_gives_wider_limits() {
    let mut random = fastrand::Rng::with_seed(3);
    let vectors = unit_vectors(&mut random, 500, DIM);
    let reference = numbered(configs()[0], &vectors);
    let nulls = [(); 3].map(|()| {
        reference
            .diff(&numbered(configs()[0], &noisy(&mut random, &vectors, 5e-3)))
            .unwrap()
    });
    let [low, high] = [0.5, 0.999].map(|confidence| {
        predict(&nulls.each_ref().map(|null| null.summary()), confidence).limits()
    });
    assert!(low.changed_rows < high.changed_rows && low.max_hamming < high.max_hamming);
    for bad in ["99", "1", "0", "NaN", "high"] {
        assert!(
            bad.parse::<Confidence>()
                .unwrap_err()
                .to_string()
                .contains("0.99")
        );
    }
}
