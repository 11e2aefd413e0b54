//! Damaged input gives an error or a sound item, never a panic. `TERCET_FUZZ=100` runs longer.

use fastrand::Rng;
use tercet_secs::sml::{Options, Reader};
use tercet_secs::{Item, ItemRef};

use crate::support::{cases, random_item, vectors};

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
    for seed in 0..cases(40) {
        let mut wire = random_item(&mut Rng::with_seed(seed), 2).encode().unwrap();
        for at in 0..wire.len().min(400) {
            assert!(Item::decode(&wire[..at]).is_err());
            for bit in 0..8 {
                wire[at] ^= 1 << bit;
                check_bytes(&wire);
                wire[at] ^= 1 << bit;
            }
        }
    }
}

#[test]
fn mutated_sml() {
    let seeds = [vectors("dialects.jsonl"), vectors("sml-errors.jsonl")].concat();
    let seeds: Vec<&str> = seeds
        .iter()
        .map(|case| case["sml"].as_str().unwrap())
        .collect();
    let mut rng = Rng::with_seed(1);
    for _ in 0..cases(100_000) {
        let mut text = seeds[rng.usize(..seeds.len())].as_bytes().to_vec();
        mutate(
            &mut text,
            seeds[rng.usize(..seeds.len())].as_bytes(),
            &mut rng,
        );
        let mut reader = Reader::new(&text, &Options::default());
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
        let _ = Reader::new(&text, &Options::default()).leading_message();
    }
}
