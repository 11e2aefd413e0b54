//! A comparison in shares, as the machines of a cluster make it.

use tercet_semq::*;

use crate::support::{both_kinds, unit_vectors};

#[test]
fn any_number_of_shares_gives_the_whole_report() {
    let (mut random, engine) = (fastrand::Rng::with_seed(5), Engine::new());
    let codec = Codec::new(Config::quant(2, 2).unwrap()).unwrap();
    for round in 0..60 {
        let mut states = || {
            let numbers: Vec<u64> = (0..round / 2).filter(|_| random.u8(..4) > 0).collect();
            let vectors = unit_vectors(&mut random, numbers.len(), 2);
            both_kinds(&numbers).map(|ids| codec.encode(&vectors, &ids, &Manifest::new()).unwrap())
        };
        for (before, after) in states().iter().zip(&states()) {
            for (after, count, limit) in [(after, 3, usize::MAX), (after, 40, 4), (before, 7, 4)] {
                let selection = Selection::first(limit);
                let share =
                    |index| Share::new(index, count)?.compare(before, after, selection, &engine);
                let mut shares: Vec<_> = (0..count).map(|index| share(index).unwrap()).collect();
                let join =
                    |shares| Report::from_shares(before.header(), after.header(), shares, limit);
                let joined = join(shares.clone()).unwrap();
                let whole = compare(before, after, selection, &engine).unwrap();
                assert_eq!(joined.summary(), whole.summary());
                assert_eq!(serde_json::json!(joined), serde_json::json!(whole));
                shares.pop();
                assert!(join(shares).is_err());
            }
        }
    }
}

#[test]
fn only_the_verified_file_reopens() {
    let codec = Codec::new(Config::quant(2, 2).unwrap()).unwrap();
    let [first, second] =
        [1, 2].map(|id| codec.encode(&[1.0, 0.0], &[id], &Manifest::new()).unwrap());
    let reopened = StateFile::reopen(first.to_bytes(), first.state_id()).unwrap();
    assert_eq!(reopened.header(), first.header());
    assert!(StateFile::reopen(second.to_bytes(), first.state_id()).is_err());
}
