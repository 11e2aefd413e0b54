//! States of many blocks, by every route, against plain maps.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use tercet_semq::*;

use crate::support::{both_kinds, engines, threaded, unit_vectors};

fn codec(config: Result<Config>, engine: &Engine) -> Codec {
    Codec::new(config.unwrap())
        .unwrap()
        .with_engine(engine.clone())
}

fn shuffled(random: &mut fastrand::Rng, rows: u64) -> Vec<u64> {
    let mut numbers: Vec<u64> = (0..rows).collect();
    random.shuffle(&mut numbers);
    numbers
}

#[test]
fn every_engine_and_route_gives_the_same_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    let (rows, dim) = (6000, 260);
    let vectors = unit_vectors(&mut random, rows, dim);
    let manifest = Manifest::from_iter([("encoder", "test")]);
    let [numbers, texts] = both_kinds(&shuffled(&mut random, rows as u64));
    let ascending = Ids::from((0..rows as u64).collect::<Vec<_>>());
    let cases = [
        (Config::quant(260, 5).unwrap(), ascending),
        (Config::phase(260, 16).unwrap(), numbers),
        (Config::orbit(260, 50).unwrap(), texts),
    ];
    for (config, ids) in cases {
        let plain = Codec::new(config).unwrap();
        let expected = plain.encode(&vectors, &ids, &manifest).unwrap();
        let (file, decoded) = (expected.to_bytes(), plain.decode(&expected).unwrap());
        for row in [0, 1234, rows - 1] {
            let alone = plain
                .encode(&vectors[row * dim..][..dim], &[0], &manifest)
                .unwrap();
            assert_eq!(expected.get(ids.get(row)), Some(alone.rows()));
        }
        for engine in engines() {
            let codec = codec(Ok(config), &engine);
            assert!(codec.encode(&vectors, &ids, &manifest).unwrap().to_bytes() == file);
            assert!(codec.decode(&expected).unwrap() == decoded);
            assert!(Encoding::load_with(&file, &engine).unwrap().to_bytes() == file);
            assert_eq!(
                StateFile::open(&file, &engine).unwrap().header(),
                expected.header()
            );

            let mut encoder = Encoder::new(codec, ids.kind());
            for batch in [0..1, 1..1, 1..5000, 5000..rows] {
                let vectors = &vectors[batch.start * dim..batch.end * dim];
                encoder.push(vectors, ids.as_slice().slice(batch)).unwrap();
            }
            let mut written = Vec::new();
            assert_eq!(
                &encoder.write_to(&manifest, &mut written).unwrap(),
                expected.header()
            );
            assert!(written == file && encoder.finish(&manifest).unwrap().to_bytes() == file);
        }
    }
}

#[test]
fn the_bad_vector_with_the_lowest_id_is_named_at_any_thread_count() {
    let mut vectors = unit_vectors(&mut fastrand::Rng::with_seed(2), 9000, 128);
    (vectors[100 * 128], vectors[8000 * 128 + 5]) = (f32::NAN, f32::INFINITY);
    let ids: Vec<u64> = (0..9000).rev().collect();
    for engine in engines() {
        let codec = codec(Config::quant(128, 4), &engine);
        let error = codec
            .encode(&vectors, &ids[..], &Manifest::new())
            .unwrap_err();
        assert_eq!(error.to_string(), "row 8000 (id 999): coordinate 5 is inf");
    }
}

#[test]
fn a_refused_batch_leaves_the_encoder_as_it_was() {
    let codec = codec(Config::quant(2, 4), &Engine::new());
    let mut encoder = Encoder::new(codec.clone(), IdKind::U64);
    encoder.push(&[0.6, 0.8], &[5]).unwrap();
    let error = encoder.push(&[1.0, 0.0, 3.0, 4.0], &[6, 7]).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("row 2 (id 7): the norm is 5,"),
        "{error}"
    );
    assert_eq!(encoder.push_rows(&[0xff], &[8]).unwrap_err().row(), Some(1));
    assert!(encoder.push(&[1.0, 0.0], &Ids::from_iter(["a"])).is_err());
    let expected = codec.encode(&[0.6, 0.8], &[5], &Manifest::new()).unwrap();
    assert_eq!(encoder.finish(&Manifest::new()).unwrap(), expected);
}

#[test]
fn text_ids_sort_by_bytes_and_the_smallest_repeat_is_named() {
    let mut random = fastrand::Rng::with_seed(3);
    let config = Config::orbit(1, 50).unwrap();
    let (mut sorted, mut refused) = (0, 0);
    for _ in 0..500 {
        // Two letters, mostly one of them, make long shared prefixes and ends on digit boundaries.
        let mut word = || {
            (0..random.usize(1..26))
                .map(|_| if random.u8(..8) == 0 { 'b' } else { 'a' })
                .collect()
        };
        let texts: Vec<String> = (0..10).map(|_| word()).collect();
        let mut expected: Vec<_> = texts.iter().zip(0..).collect();
        expected.sort();
        let built =
            Encoding::from_rows(config, &[0; 10], &Ids::from_iter(&texts), &Manifest::new());
        if let Some(pair) = expected.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            assert_eq!(built.unwrap_err().row(), Some(pair[1].1));
            refused += 1;
        } else {
            assert!(
                built
                    .unwrap()
                    .ids()
                    .iter()
                    .eq(expected.iter().map(|pair| Id::Utf8(pair.0)))
            );
            sorted += 1;
        }
    }
    assert!(sorted > 50 && refused > 50);
}

#[test]
fn many_shuffled_ids_sort_alike_on_any_threads() {
    let (config, manifest) = (Config::orbit(1, 50).unwrap(), Manifest::new());
    let mut numbers: Vec<u64> = (0..200_000).collect();
    fastrand::Rng::with_seed(6).shuffle(&mut numbers);
    let texts = numbers
        .iter()
        .map(|number| format!("a/long/shared/prefix/{number}"));
    for ids in [texts.collect(), Ids::from(numbers.clone())] {
        let (rows, engine) = (vec![0; ids.len()], threaded(3));
        let state = Encoding::from_rows_with(config, &rows, ids.as_slice(), &manifest, &engine);
        assert!(state.unwrap().ids().to_ids() == ids.to_sorted_set());
    }
}

/// One-unit rows, so that a state can have many stretches cheaply.
fn tiny_rows(random: &mut fastrand::Rng, ids: &Ids) -> Encoding {
    let rows: Vec<u8> = (0..ids.len())
        .map(|_| u8::from(random.u8(..10) == 0))
        .collect();
    Encoding::from_rows(Config::orbit(1, 50).unwrap(), &rows, ids, &Manifest::new()).unwrap()
}

#[test]
fn comparing_agrees_with_a_map_whatever_is_added_removed_or_skipped() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut subset = |range: std::ops::Range<u64>, percent| {
        both_kinds(
            &range
                .filter(|_| random.u8(..100) < percent)
                .collect::<Vec<_>>(),
        )
    };
    let cases = [
        (
            subset(0..40_000, 100),
            subset(0..40_000, 100),
            subset(0..0, 0),
        ),
        (
            subset(0..40_000, 99),
            subset(0..40_000, 99),
            subset(0..50_000, 1),
        ),
        (
            subset(9_000..30_000, 100),
            subset(0..40_000, 50),
            subset(0..40_000, 30),
        ),
        (
            subset(0..40_000, 100),
            subset(20_000..20_010, 100),
            subset(0..0, 0),
        ),
        (subset(0..0, 0), subset(0..3000, 100), subset(5..6, 100)),
    ];
    for (case, kind) in cases.iter().flat_map(|case| [(case, 0), (case, 1)]) {
        let (before, after) = (
            tiny_rows(&mut random, &case.0[kind]),
            tiny_rows(&mut random, &case.1[kind]),
        );
        let skip = case.2[kind].to_sorted_set();
        let [mut old, mut new] = [&before, &after].map(|state| BTreeMap::from_iter(state.iter()));
        let skipped = skip
            .iter()
            .filter(|id| old.remove(id).is_some() | new.remove(id).is_some())
            .count();
        let changed: Vec<_> = old
            .keys()
            .filter(|&id| new.get(id).is_some_and(|row| *row != old[id]))
            .collect();

        let selection = Selection {
            skip: Some(&skip),
            ..Selection::ALL
        };
        let file = StateFile::open(after.to_bytes(), &Engine::new()).unwrap();
        let report = compare(&before, &file, selection, &threaded(3)).unwrap();
        assert!(
            report
                .added()
                .iter()
                .eq(new.keys().copied().filter(|id| !old.contains_key(id)))
        );
        assert!(
            report
                .removed()
                .iter()
                .eq(old.keys().copied().filter(|id| !new.contains_key(id)))
        );
        assert!(report.changed().eq(changed.iter().map(|&&id| (id, 1))));
        let counts = &report.summary().counts;
        assert_eq!(
            (counts.common() + counts.removed, counts.skipped),
            (old.len() as u64, skipped as u64)
        );

        let brief = compare(
            &before,
            &after,
            Selection {
                limit: 7,
                ..selection
            },
            &Engine::new(),
        )
        .unwrap();
        assert_eq!(brief.summary(), report.summary());
        assert!(brief.changed().eq(report.changed().take(7)));
        assert!(brief.added().iter().eq(report.added().iter().take(7)));
    }
}

#[test]
fn shards_merge_into_the_state_of_the_whole() {
    let mut random = fastrand::Rng::with_seed(5);
    let (engine, manifest) = (Engine::new(), Manifest::from_iter([("k", "v")]));
    let codec = codec(Config::quant(8, 4), &engine);
    let vectors = unit_vectors(&mut random, 7000, 8);
    for ids in both_kinds(&shuffled(&mut random, 7000)) {
        let whole = codec.encode(&vectors, &ids, &manifest).unwrap();
        let shards = [0..0, 0..10, 10..4000, 4000..7000].map(|range| {
            codec
                .encode(
                    &vectors[range.start * 8..range.end * 8],
                    ids.as_slice().slice(range),
                    &manifest,
                )
                .unwrap()
        });
        assert!(shards[0].concat(&shards[1..]).unwrap().to_bytes() == whole.to_bytes());

        let files = shards.map(|shard| StateFile::open(shard.to_bytes(), &engine).unwrap());
        let mut parts: Vec<_> = files.iter().map(|file| file as &dyn State).collect();
        let mut merged = Vec::new();
        merge(&parts, &mut merged, &engine).unwrap();
        assert!(merged == whole.to_bytes());
        parts.push(&files[1]);
        assert_eq!(
            merge(&parts, Vec::new(), &engine).unwrap_err().field(),
            Some(4)
        );
    }
}

#[test]
fn an_observer_can_cancel() {
    let vectors = unit_vectors(&mut fastrand::Rng::with_seed(6), 9000, 128);
    let ids: Vec<u64> = (0..9000).collect();
    let codec = codec(
        Config::quant(128, 4),
        &threaded(2).with_observer(|_| ControlFlow::Break(())),
    );
    let error = codec
        .encode(&vectors, &ids[..], &Manifest::new())
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}
