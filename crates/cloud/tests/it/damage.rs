use std::io::Cursor;
use std::ops::Range;

use tercet_cloud::*;

use crate::support::*;

const TINY: WriteOptions = WriteOptions {
    any_order: false,
    precision: None,
    curve: Curve::Hilbert,
    dimension: 3,
    fast: false,
    chunk_points: 30,
    window_points: 80,
    threads: 1,
};

/// A file with two windows, a frame end and a blob.
fn sample(coordinates: Coordinates, options: WriteOptions) -> (Schema, Points, Vec<u8>) {
    let (schema, points) = scan(120, coordinates);
    let mut writer = Writer::indexed(Cursor::new(Vec::new()), schema.clone(), options).unwrap();
    writer.write(&points).unwrap();
    writer.end_frame().unwrap();
    writer
        .write_blob(&blob("notes", false, b"calibrated".to_vec()))
        .unwrap();
    (schema, points, writer.finish().unwrap().0.into_inner())
}

/// Each chunk's bytes and rows.
fn chunks(file: &[u8]) -> Vec<(Range<usize>, Vec<u32>)> {
    let mut reader = open(file, Query::default()).unwrap();
    let infos = reader.chunks().to_vec();
    let describe = |(n, info): (usize, &ChunkInfo)| {
        (
            info.bytes.start as usize..info.bytes.end as usize,
            rows(&reader.read_chunk(n).unwrap()),
        )
    };
    infos.iter().enumerate().map(describe).collect()
}

fn rows_of(chunks: &[(Range<usize>, Vec<u32>)], keep: impl Fn(&Range<usize>) -> bool) -> Vec<u32> {
    let mut rows: Vec<u32> = chunks
        .iter()
        .filter(|chunk| keep(&chunk.0))
        .flat_map(|chunk| chunk.1.clone())
        .collect();
    rows.sort();
    rows
}

fn salvage(file: &[u8]) -> Result<(Points, Losses)> {
    let mut reader = Salvage::open(Cursor::new(file), 1)?;
    Ok((drain(&mut reader)?.0, reader.into_losses()))
}

#[test]
fn a_flipped_bit_anywhere_is_located_and_costs_only_its_chunk() {
    let (schema, points, file) = sample(UTM, TINY);
    let chunks = chunks(&file);
    for place in 0..file.len() {
        let mut damaged = file.clone();
        damaged[place] ^= 1 << (place % 8);
        let error = read(&damaged).unwrap_err();
        assert!(error.offset().unwrap() <= place as u64, "{place}: {error}");
        if let Some(number) = chunks.iter().position(|chunk| chunk.0.contains(&place)) {
            assert_eq!(
                (error.kind(), error.chunk(), error.offset()),
                (
                    ErrorKind::Checksum,
                    Some(number as u32),
                    Some(chunks[number].0.start as u64)
                )
            );
        }
        if let Ok((found, _)) =
            open(&damaged, Query::default()).and_then(|mut reader| drain(&mut reader))
        {
            assert_eq!(
                found, points,
                "{place} is in a part that random access does not read"
            );
        }
        let (recovered, losses) = salvage(&damaged).unwrap();
        assert_eq!(
            recovered,
            pick(
                &schema,
                &points,
                &rows_of(&chunks, |bytes| !bytes.contains(&place))
            ),
            "{place}"
        );
        assert!(
            losses
                .damage
                .iter()
                .any(|damage| damage.bytes.contains(&(place as u64))),
            "{place}: {losses:?}"
        );
        assert_eq!(
            (losses.total_points, losses.chunks.is_empty()),
            (Some(120), recovered.len() == 120)
        );
    }
}

#[test]
fn a_cut_anywhere_is_an_error_after_the_whole_chunks() {
    let (schema, points, file) = sample(UTM, TINY);
    let chunks = chunks(&file);
    for len in 0..file.len() {
        let (cut, mut delivered) = (&file[..len], Points::new(&schema));
        let error = Reader::new(cut, &ReadOptions::default())
            .and_then(|mut reader| reader.read_all(&mut delivered))
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Truncated, "{len}: {error}");
        assert_eq!(
            delivered,
            pick(
                &schema,
                &points,
                &rows_of(&chunks, |bytes| bytes.end <= len)
            )
        );
        assert_eq!(
            open(cut, Query::default()).err().unwrap().kind(),
            ErrorKind::Truncated
        );
        if len >= chunks[0].0.start {
            let (recovered, losses) = salvage(cut).unwrap();
            assert_eq!((recovered, losses.damage.len()), (delivered, 1), "{len}");
        }
    }
}

#[test]
fn missing_repeated_and_foreign_bytes_are_noticed_and_passed_over() {
    let (schema, points, file) = sample(UTM, TINY);
    let chunks = chunks(&file);
    let Range { start, end } = chunks[1].0;
    let without = pick(
        &schema,
        &points,
        &rows_of(&chunks, |bytes| bytes.start != start),
    );
    for (damaged, expected) in [
        ([&file[..start], &file[end..]].concat(), &without),
        ([&file[..end - 20], &file[end - 10..]].concat(), &without),
        ([&file[..end], &file[start..]].concat(), &points),
        ([&file[..end], &[0; 999], &file[end..]].concat(), &points),
        ([&file[..], &file[..]].concat(), &points),
        (
            file[start..].to_vec(),
            &pick(
                &schema,
                &points,
                &rows_of(&chunks, |bytes| bytes.start >= start),
            ),
        ),
    ] {
        assert!(read(&damaged).is_err() && open(&damaged, Query::default()).is_err());
        assert_eq!(&salvage(&damaged).unwrap().0, expected);
    }
}

#[test]
fn salvage_gives_up_on_a_file_of_overlapping_chunks() {
    let (_, _, file) = sample(UTM, TINY);
    let start = chunks(&file)[0].0.start;
    let mut head = file[start..start + 60].to_vec();
    head[8..12].fill(0xff);
    head.extend(crc32fast::hash(&head[..56]).to_le_bytes());
    let error = salvage(&[&file[..start], &head.repeat(1000)].concat()).unwrap_err();
    assert!(error.message().contains("overlap"), "{error}");
}

#[test]
fn a_chunk_too_long_to_hold_is_refused_before_it_is_read() {
    let (_, _, file) = sample(UTM, TINY);
    let start = chunks(&file)[0].0.start;
    let mut head = file[start..start + 60].to_vec();
    head[8..12].copy_from_slice(&(1u32 << 30).to_le_bytes());
    head.extend(crc32fast::hash(&head[..56]).to_le_bytes());
    let error = read(&[&file[..start], &head].concat()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}

#[test]
fn an_index_cannot_list_more_parts_than_the_file_has_room_for() {
    const FRAME_END: u8 = 2;
    const EXTRA: usize = 10_000;
    let (_, _, file) = sample(UTM, TINY);
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let toc = word(0x4c);
    let end = toc - word(toc - 4);
    let mut lying = [&file[..toc - 4], &[FRAME_END; EXTRA], &file[toc - 4..]].concat();
    // The places of the three lengths that grow, before and after.
    for (from, to) in [(0x4c, 0x4c), (end + 8, end + 8), (toc - 4, toc - 4 + EXTRA)] {
        lying[to..to + 4].copy_from_slice(&((word(from) + EXTRA) as u32).to_le_bytes());
    }
    let layout = lying.clone();
    repair(&mut lying, &layout);
    let error = open(&lying, Query::default()).err().unwrap();
    assert!(error.message().contains("more parts"), "{error}");
}

/// Recomputes every checksum of `damaged`, which has the layout of `file`.
fn repair(damaged: &mut [u8], file: &[u8]) {
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let mut seal = |covered: Range<usize>, at: usize| {
        let checksum = crc32fast::hash(&damaged[covered]);
        damaged[at..at + 4].copy_from_slice(&checksum.to_le_bytes());
    };
    let mut at = 88 + word(84);
    seal(0..80, 80);
    seal(84..at, at);
    at += 4;
    while at < word(0x4c) {
        let end = at + 60 + word(at + 8);
        seal(at..at + 56, at + 60);
        seal(at + 60..end, at + 56);
        at = end;
    }
    seal(at..file.len() - 4, file.len() - 4);
}

#[test]
fn unknown_versions_and_flags_are_refused_by_name() {
    let (_, _, file) = sample(UTM, TINY);
    let first = chunks(&file)[0].0.start;
    for (place, bits, name) in [
        (4, 3, "version 2.0"),
        (8, 4, "HasReciprocal"),
        (9, 1, "flags 0x0100"),
        (first + 13, 0x80, "flags"),
        (first + 15, 0x70, "model"),
    ] {
        let mut later = file.clone();
        later[place] ^= bits;
        repair(&mut later, &file);
        let error = read(&later).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(name),
            "{error}"
        );
    }
}

#[test]
fn lies_under_valid_checksums_never_panic_nor_pass_verification_with_a_wrong_index() {
    let mut random = fastrand::Rng::with_seed(7);
    let rounded = WriteOptions {
        precision: Some(0.01),
        any_order: true,
        ..TINY
    };
    for (coordinates, options) in [
        (UTM, TINY),
        (Coordinates::F32, rounded),
        (Coordinates::F64, TINY),
    ] {
        let (_, _, file) = sample(coordinates, options);
        for _ in 0..1500 {
            let mut lying = file.clone();
            for _ in 0..random.usize(1..4) {
                let place = random.usize(..file.len());
                lying[place] =
                    [0, 0xff, random.u8(..), lying[place].wrapping_add(1)][random.usize(..4)];
            }
            repair(&mut lying, &file);
            let everywhere = within(&[f64::MIN, f64::MIN, f64::MAX, f64::MAX]);
            let found = open(&lying, everywhere).and_then(|mut reader| drain(&mut reader));
            let recovered = salvage(&lying);
            if verify(&lying).is_ok() {
                let (schema, points) = decode(&lying, &ReadOptions::default()).unwrap();
                let finite =
                    |&row: &usize| points.position(&schema, row).iter().all(|n| n.is_finite());
                assert_eq!(found.unwrap().0.len(), (0..120).filter(finite).count());
                assert_eq!(recovered.unwrap().0, points);
            }
        }
    }
}
