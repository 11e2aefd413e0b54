use fastrand::Rng;
use tercet_secs::hex::parse;

use crate::damage::{cut_and_flip, mutate};
use crate::support::vectors;

#[test]
fn every_way_of_pasting_gives_its_bytes_or_its_error() {
    for case in vectors("hex.jsonl") {
        let text = case["text"].as_str().unwrap();
        for text in [text, &text.replace('\n', "\r\n")] {
            match parse(text.as_bytes()) {
                Ok(dump) => assert_eq!(hex::encode(dump.bytes), case["hex"], "{case}"),
                Err(error) => assert_eq!(
                    (error.line().into(), error.column().into()),
                    (case["line"].clone(), case["column"].clone()),
                    "{case}: {error}"
                ),
            }
        }
    }
}

#[test]
fn mutated_hex() {
    let (seeds, mut rng) = (vectors("hex.jsonl"), Rng::with_seed(2));
    for _ in 0..50_000 {
        let [text, donor] =
            [0; 2].map(|_| seeds[rng.usize(..seeds.len())]["text"].as_str().unwrap());
        let mut text = text.as_bytes().to_vec();
        mutate(&mut text, donor.as_bytes(), &mut rng);
        check(&text);
    }
}

#[test]
fn hex_cut_and_flipped_at_every_place() {
    for case in vectors("hex.jsonl") {
        cut_and_flip(case["text"].as_str().unwrap().as_bytes(), check);
    }
}

fn check(text: &[u8]) {
    match parse(text) {
        Ok(dump) => assert!(dump.starts.is_sorted() && dump.bytes.len() < 65 << 20),
        Err(error) => assert!(error.offset() <= text.len()),
    }
}
