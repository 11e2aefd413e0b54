//! Damaged input gives an error or a sound item, never a panic.

use fastrand::Rng;
use tercet_secs::sml::{Options, Reader};
use tercet_secs::{Item, ItemRef};

use crate::support::{random_item, vectors};

/// Changes `input` in a few places, with bytes from `donor` or any.
pub fn mutate(input: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=input.len());
        let end = (at + rng.usize(..4)).min(input.len());
        let from = rng.usize(..=donor.len());
        match rng.u8(..8) {
            0 => input.truncate(at),
            1 | 2 => drop(input.splice(at..end, [rng.u8(..)])),
            _ => drop(input.splice(at..end, donor[from..].iter().copied().take(rng.usize(..8)))),
        }
    }
}

/// Gives `check` every start of `input`, and `input` with each one of its bits flipped.
pub fn cut_and_flip(input: &[u8], mut check: impl FnMut(&[u8])) {
    let mut input = input.to_vec();
    for at in 0..input.len() {
        check(&input[..at]);
        for bit in 0..8 {
            input[at] ^= 1 << bit;
            check(&input);
            input[at] ^= 1 << bit;
        }
    }
}

fn check_bytes(wire: &[u8]) {
    let owned = Item::decode(wire);
    assert_eq!(ItemRef::decode(wire).map(|view| view.to_item()), owned);
    match owned {
        Ok(item) => assert_eq!(Item::decode(&item.encode().unwrap()).unwrap(), item),
        Err(error) => assert!(error.offset <= wire.len()),
    }
}

#[test]
fn bytes_cut_and_flipped_at_every_place() {
    for seed in 0..40 {
        let wire = random_item(&mut Rng::with_seed(seed), 2).encode().unwrap();
        assert!((0..wire.len()).all(|at| Item::decode(&wire[..at]).is_err()));
        cut_and_flip(&wire, check_bytes);
    }
}

fn sml_seeds() -> Vec<String> {
    let cases = [vectors("dialects.jsonl"), vectors("sml-errors.jsonl")].concat();
    cases
        .iter()
        .map(|case| case["sml"].as_str().unwrap().into())
        .collect()
}

fn check_sml(text: &[u8]) {
    let mut reader = Reader::new(text, &Options::default());
    for entry in reader.by_ref().take(text.len() + 2).collect::<Vec<_>>() {
        match entry {
            Ok(entry) => {
                assert!(!entry.span.is_empty(), "{}", text.escape_ascii());
                let printed = entry.content.to_string();
                let again = Reader::new(&printed, &Options::default()).only().unwrap();
                assert_eq!(again.content, entry.content);
            }
            Err(error) => assert!(error.offset() <= text.len(), "{error}"),
        }
    }
    assert!(reader.next().is_none());
    let _ = Reader::new(text, &Options::default()).leading_message();
}

#[test]
fn sml_cut_and_flipped_at_every_place() {
    for text in sml_seeds() {
        cut_and_flip(text.as_bytes(), check_sml);
    }
}

#[test]
fn mutated_sml() {
    let (seeds, mut rng) = (sml_seeds(), Rng::with_seed(1));
    for _ in 0..100_000 {
        let [text, donor] = [0; 2].map(|_| seeds[rng.usize(..seeds.len())].as_bytes());
        let mut text = text.to_vec();
        mutate(&mut text, donor, &mut rng);
        check_sml(&text);
    }
}
