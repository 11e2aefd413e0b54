//! Damaged files and floors are refused, or read back exactly.

use sha2::{Digest as _, Sha256};
use tercet_semq::*;

use crate::kept::kept_files;
use crate::support::{both_kinds, unit_vectors};

fn states() -> [Encoding; 2] {
    let vectors = unit_vectors(&mut fastrand::Rng::with_seed(1), 4, 5);
    let codec = Codec::new(Config::quant(5, 3).unwrap()).unwrap();
    let manifest = Manifest::from_iter([("encoder", "é"), ("note", "")]);
    both_kinds(&[4, 1, 300, 2]).map(|ids| codec.encode(&vectors, &ids, &manifest).unwrap())
}

const MUTATIONS: usize = 20_000;

fn mutate(random: &mut fastrand::Rng, bytes: &mut Vec<u8>, alphabet: &[u8]) {
    for _ in 0..random.usize(1..4) {
        let (at, byte) = (
            random.usize(..bytes.len()),
            alphabet[random.usize(..alphabet.len())],
        );
        match random.u8(..8) {
            0 => bytes.insert(at, byte),
            1 => drop(bytes.remove(at)),
            2 | 3 => bytes[at] ^= 1 << random.u8(..8),
            _ => bytes[at] = byte,
        }
    }
}

/// Both readers must agree, and what they accept must be the one file for its state.
fn is_accepted(file: &[u8]) -> bool {
    let (loaded, opened) = (
        Encoding::from_bytes(file),
        StateFile::open(file, &Engine::new()),
    );
    assert_eq!(
        loaded.as_ref().err().map(Error::kind),
        opened.err().map(|error| error.kind())
    );
    loaded.is_ok_and(|state| {
        assert_eq!(state.to_bytes(), file);
        Encoding::from_rows(state.config(), state.rows(), state.ids(), state.manifest()).unwrap()
            == state
    })
}

fn with_each_bit_flipped(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..8 * bytes.len()).map(|bit| {
        let mut flipped = bytes.to_vec();
        flipped[bit / 8] ^= 1 << (bit % 8);
        flipped
    })
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    for file in kept_files().into_iter().map(|kept| kept.file) {
        assert!(is_accepted(&file));
        assert!((0..file.len()).all(|length| !is_accepted(&file[..length])));
        assert_eq!(
            with_each_bit_flipped(&file).position(|file| is_accepted(&file)),
            None
        );
    }
}

/// A floor has no digest, so a flipped digit can make another one.
#[test]
fn every_cut_floor_is_refused_and_a_flipped_bit_leaves_none_or_a_valid_one() {
    for json in kept_files().into_iter().flat_map(|kept| kept.floors) {
        let json = json.trim_ascii_end();
        assert!((0..json.len()).all(|length| Floor::from_json(&json[..length]).is_err()));
        for floor in with_each_bit_flipped(json).flat_map(Floor::from_json) {
            assert_eq!(Floor::from_json(floor.to_json()).unwrap(), floor);
        }
    }
}

#[test]
fn damage_behind_repaired_digests_is_refused_or_is_another_valid_state() {
    let mut random = fastrand::Rng::with_seed(2);
    let manifest_bytes = 4 + (8 + 7 + 2) + (8 + 4);
    let files = states().map(|state| state.to_bytes());
    let mut accepted = 0;
    for file in files.iter().cycle().take(MUTATIONS) {
        let mut file = file[..file.len() - 64].to_vec();
        mutate(&mut random, &mut file, &[0, 1, 2, 0x7f, 0x80, 0xc3, 0xff]);
        let (body, manifest) = file.split_at(file.len() - manifest_bytes);
        let content = Sha256::digest(&body[6..]);
        let state = Sha256::new_with_prefix(content)
            .chain_update(manifest)
            .finalize();
        file.extend(content.into_iter().chain(state));
        accepted += usize::from(is_accepted(&file));
    }
    assert!(accepted > 0 && accepted < MUTATIONS / 2);
}

#[test]
fn a_damaged_floor_is_refused_or_survives_a_round_trip() {
    let mut random = fastrand::Rng::with_seed(3);
    let [state, _] = states();
    let json = Floor::measure([state.diff(&state).unwrap()], Checks::PER_ROW)
        .unwrap()
        .to_json();
    let json = json.replacen('{', r#"{"x":[{"\ud83d\ude00]":1e9},"\\"],"#, 1);
    let mut accepted = 0;
    for _ in 0..MUTATIONS {
        let mut damaged = json.clone().into_bytes();
        mutate(&mut random, &mut damaged, br#"{}[]",:\ud809-e. "#);
        if let Ok(floor) = Floor::from_json(&damaged) {
            assert_eq!(Floor::from_json(floor.to_json()).unwrap(), floor);
            accepted += 1;
        }
    }
    assert!(accepted > 0 && accepted < MUTATIONS / 2);
}
