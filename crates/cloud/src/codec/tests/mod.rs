mod clouds;
mod conformance;
mod reference;

use clouds::Cloud;
use fastrand::Rng;
use fearless_simd::Level;

use super::*;
use crate::{ErrorKind, Points, positions::Positions};

/// Every SIMD level that this CPU has.
fn levels() -> Vec<Level> {
    Vec::from_iter(crate::level::available().iter().map(|&(_, level)| level))
}

fn examples(count: usize) -> Vec<Cloud> {
    vec![
        clouds::airborne(count),
        clouds::airborne(count).shuffled(),
        clouds::airborne(count).riffled(),
        clouds::object(count),
        clouds::spinning(count, true),
        clouds::spinning(count, false),
        clouds::depth_frame(count),
        clouds::survey(count),
        clouds::splats(count),
        clouds::noise(count),
    ]
}

#[derive(Clone, Debug, PartialEq)]
struct Encoded {
    coding: Coding,
    payload: Vec<u8>,
}

fn all_rows(cloud: &Cloud) -> Positions {
    let mut positions = Positions::default();
    positions.push(0, cloud.points.len() as u32);
    positions
}

fn encode(
    encoder: &mut ChunkEncoder,
    cloud: &Cloud,
    positions: Option<&Positions>,
    settings: Settings,
) -> Encoded {
    let mut payload = Vec::new();
    let coding = encoder.encode(
        &cloud.schema,
        &cloud.points,
        positions,
        settings,
        &mut payload,
    );
    Encoded { coding, payload }
}

fn in_order(cloud: &Cloud) -> Encoded {
    encode(
        &mut ChunkEncoder::default(),
        cloud,
        Some(&all_rows(cloud)),
        Settings::default(),
    )
}

fn decode(
    decoder: &mut ChunkDecoder,
    cloud: &Cloud,
    encoded: &Encoded,
    wanted: &[bool],
) -> Result<(Points, Option<Positions>)> {
    let (mut points, count) = (Points::new(&cloud.schema), cloud.points.len());
    let positions = decoder.decode(
        &cloud.schema,
        &encoded.coding,
        count,
        &encoded.payload,
        wanted,
        &mut points,
    )?;
    Ok((points, positions.cloned()))
}

fn sorted_records(points: &Points) -> Vec<Vec<u8>> {
    let record = |row: usize| {
        points
            .iter()
            .flat_map(move |v| &v.as_bytes()[row * v.kind().size()..][..v.kind().size()])
    };
    let mut records: Vec<Vec<u8>> = (0..points.len())
        .map(|row| record(row).copied().collect())
        .collect();
    records.sort();
    records
}

fn check_round_trip(
    encoder: &mut ChunkEncoder,
    decoder: &mut ChunkDecoder,
    cloud: &Cloud,
    positions: Option<&Positions>,
    settings: Settings,
) -> Encoded {
    let encoded = encode(encoder, cloud, positions, settings);
    let (points, found) = decode(
        decoder,
        cloud,
        &encoded,
        &vec![true; cloud.schema.columns.len()],
    )
    .unwrap();
    assert_eq!(found.as_ref(), positions);
    match positions {
        Some(_) => assert!(points == cloud.points),
        None => assert!(sorted_records(&points) == sorted_records(&cloud.points)),
    }
    encoded
}

#[test]
fn every_level_writes_the_same_bytes_and_reads_them() {
    println!("levels: {:?}", levels());
    let mut coders: Vec<_> = levels()
        .into_iter()
        .map(|level| (ChunkEncoder::new(level), ChunkDecoder::new(level)))
        .collect();
    // One point, the shortest in lanes, and both sides of the change to sixteen lanes.
    for cloud in [1, 2, 64, 2047, 2048, 4099].into_iter().flat_map(examples) {
        for (kept, fast, curve) in [
            (true, false, Curve::Hilbert),
            (false, false, Curve::Morton),
            (false, true, Curve::Hilbert),
        ] {
            let (positions, settings) = (kept.then(|| all_rows(&cloud)), Settings { curve, fast });
            // A new encoder also shows that nothing is left over from earlier chunks.
            let expected = encode(
                &mut ChunkEncoder::default(),
                &cloud,
                positions.as_ref(),
                settings,
            );
            for (encoder, decoder) in &mut coders {
                assert!(
                    check_round_trip(encoder, decoder, &cloud, positions.as_ref(), settings)
                        == expected
                );
            }
        }
    }
}

#[test]
fn the_largest_chunk_comes_back() {
    let (mut encoder, mut decoder) = Default::default();
    for cloud in examples(crate::MAX_CHUNK_POINTS) {
        check_round_trip(
            &mut encoder,
            &mut decoder,
            &cloud,
            Some(&all_rows(&cloud)),
            Settings::default(),
        );
    }
}

#[test]
fn erratic_columns_come_back() {
    let mut rng = Rng::with_seed(12);
    let (mut encoder, mut decoder) = Default::default();
    let lowest = *levels().last().unwrap();
    for _ in 0..400 {
        let count = 1 + (rng.u32(..6000) >> rng.u32(..7)) as usize;
        let cloud = clouds::erratic(&mut rng, count);
        let (mut positions, spread) = (Positions::default(), 1 << rng.u32(..10));
        (0..count).for_each(|_| positions.push(positions.end() as u32 + rng.u32(..spread) / 2, 1));
        let positions = rng.bool().then_some(&positions);
        let settings = Settings {
            curve: Curve::Hilbert,
            fast: rng.u8(..4) == 0,
        };
        let encoded = check_round_trip(&mut encoder, &mut decoder, &cloud, positions, settings);
        assert!(encode(&mut ChunkEncoder::new(lowest), &cloud, positions, settings) == encoded);
    }
}

#[test]
fn any_choice_of_columns_decodes() {
    let (mut rng, mut decoder) = (Rng::with_seed(13), ChunkDecoder::default());
    for cloud in examples(3000) {
        let encoded = in_order(&cloud);
        for _ in 0..30 {
            let wanted: Vec<_> = cloud
                .schema
                .columns
                .iter()
                .map(|_| rng.u8(..4) == 0)
                .collect();
            let mut expected = cloud.points.clone();
            expected
                .columns
                .iter_mut()
                .zip(&wanted)
                .filter(|(_, wanted)| !**wanted)
                .for_each(|(values, _)| values.resize(0));
            assert!(decode(&mut decoder, &cloud, &encoded, &wanted).unwrap().0 == expected);
        }
    }
}

#[test]
fn the_reference_decodes_erratic_columns() {
    let (mut rng, mut encoder) = (Rng::with_seed(15), ChunkEncoder::default());
    for _ in 0..60 {
        let count = 1 + (rng.u32(..9000) >> rng.u32(..7)) as usize;
        let cloud = clouds::erratic(&mut rng, count);
        let Encoded { coding, payload } = encode(
            &mut encoder,
            &cloud,
            Some(&all_rows(&cloud)),
            Settings::default(),
        );
        assert!(
            reference::Reference::default()
                .decode(&cloud.schema, &coding, count, &payload)
                .0
                == cloud.points
        );
    }
}

#[test]
fn each_kind_of_cloud_finds_its_structure() {
    const COUNT: usize = 16_384;
    let bits = |bytes: usize| bytes as f64 * 8.0 / COUNT as f64;
    let whole = |cloud: Cloud| bits(in_order(&cloud).payload.len());
    let geometry = |cloud: Cloud| {
        bits(
            stream_sizes(&cloud.schema, &in_order(&cloud).payload)
                .unwrap()
                .geometry,
        )
    };
    // The permutation alone holds 12.6 bits a point.
    assert!(whole(clouds::airborne(COUNT).shuffled()) < whole(clouds::airborne(COUNT)) + 13.5);
    // Each bound is far below what plain differences in source order take.
    assert!(geometry(clouds::airborne(COUNT)) < 15.0);
    assert!(geometry(clouds::object(COUNT)) < 4.5);
    assert!(geometry(clouds::spinning(COUNT, true)) < 14.0);
    assert!(geometry(clouds::spinning(COUNT, false)) < 14.0);
    assert!(geometry(clouds::depth_frame(COUNT)) < 6.0);
    assert!(geometry(clouds::survey(COUNT)) < 15.0);
}

#[test]
fn floats_of_both_signs_cost_no_more_than_they_hold() {
    let cloud = clouds::survey(16_384);
    let sizes = stream_sizes(&cloud.schema, &in_order(&cloud).payload).unwrap();
    let bits = |name| sizes.columns[cloud.schema.find(name).unwrap()] * 8 / 16_384;
    // A sign, 23 bits of mantissa and about three of exponent.
    assert!(bits("harmonic") < 28);
    // These doubles were singles once.
    assert!(bits("narrow") < 24);
}

#[test]
fn exact_zeros_among_noise_take_no_mantissa() {
    for count in [1000, 16_384] {
        let cloud = clouds::splats(count);
        let sizes = stream_sizes(&cloud.schema, &in_order(&cloud).payload).unwrap();
        // The others hold about 26.5 bits each.
        assert!(sizes.columns[0] * 8 < count * 261 / 10, "{sizes:?}");
    }
}

#[test]
fn a_rescaled_grid_costs_what_its_steps_hold() {
    let (mut cloud, mut rng, mut index) = (clouds::object(1000), Rng::with_seed(17), 0);
    let mut walk = |_| {
        index += rng.i32(-4..4);
        (f64::from(index) * 8586.7) as i32
    };
    cloud.points.xyz = [(); 3].map(|()| Vec::from_iter((0..1000).map(&mut walk)).into());
    let sizes = stream_sizes(&cloud.schema, &in_order(&cloud).payload).unwrap();
    // Three bits of walk and one of rounding on each axis, and not sixteen.
    assert!(sizes.geometry * 8 < 1000 * 3 * 6, "{sizes:?}");
}

#[test]
fn noise_grows_by_less_than_a_hundredth() {
    for count in [1000, 16_384] {
        let cloud = clouds::noise(count);
        assert!(in_order(&cloud).payload.len() < count * cloud.schema.point_size() * 101 / 100);
    }
}

#[test]
fn unknown_models_and_flags_are_refused_by_name() {
    let cloud = clouds::survey(10);
    let good = in_order(&cloud);
    for (coding, name) in [
        (
            Coding {
                model_id: 9,
                ..good.coding
            },
            "model 9",
        ),
        (
            Coding {
                flags: 0x41,
                ..good.coding
            },
            "0x0040",
        ),
    ] {
        let error = decode(
            &mut ChunkDecoder::default(),
            &cloud,
            &Encoded {
                coding,
                ..good.clone()
            },
            &vec![true; cloud.schema.columns.len()],
        )
        .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(name), "{error}");
    }
}

#[test]
fn lying_payloads_give_an_error_or_whole_columns() {
    let (mut rng, mut decoder) = (Rng::with_seed(14), ChunkDecoder::default());
    let (mut refused, mut tried) = (0, 0);
    for cloud in [9, 300, 2100].into_iter().flat_map(examples) {
        let good = in_order(&cloud);
        let streams = read_streams(&Tracks::of(&cloud.schema), &good.payload).unwrap();
        let start =
            |stream: &tracks::Stream| stream.bytes.as_ptr().addr() - good.payload.as_ptr().addr();
        let starts: Vec<_> = streams.iter().map(start).chain([0]).collect();
        for _ in 0..400 {
            let mut bad = good.clone();
            // Most of what steers the decoder lies at the start of a stream.
            let near = starts[rng.usize(..starts.len())]
                + (rng.usize(..good.payload.len()) >> rng.u32(..12));
            let rest = &mut bad.payload[near % good.payload.len()..];
            let len = rest.len().min(rng.usize(1..20));
            match rng.u8(..8) {
                0 => rng.fill(&mut rest[..len]),
                1 => rest[..len].fill(if rng.bool() { 0 } else { 0xFF }),
                2 => bad.coding.flags ^= 1 << rng.u32(..5),
                _ => rest[0] ^= 1 << rng.u32(..8),
            }
            let count = cloud.points.len() + usize::from(rng.u8(..16) == 0) * rng.usize(..3000);
            let wanted: Vec<_> = cloud
                .schema
                .columns
                .iter()
                .map(|_| rng.u8(..8) > 0)
                .collect();
            let mut points = Points::new(&cloud.schema);
            match decoder.decode(
                &cloud.schema,
                &bad.coding,
                count,
                &bad.payload,
                &wanted,
                &mut points,
            ) {
                Ok(positions) => {
                    assert!(points.len() == count && positions.is_none_or(|p| p.len() == count))
                }
                Err(_) => refused += 1,
            }
            tried += 1;
        }
    }
    assert!(refused > tried / 3, "{refused} of {tried}");
}
