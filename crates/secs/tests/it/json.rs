use fastrand::Rng;
use tercet_secs::{Content, Item, MAX_DEPTH, Message, json, list};

use crate::damage::{cut_and_flip, mutate};
use crate::round_trips::for_any_item;
use crate::support::{item, random_item};

#[test]
fn any_item_survives_a_reader_that_keeps_only_doubles() {
    for_any_item(|item, rng| {
        let message = Message {
            system_bytes: rng.u32(..),
            ..Message::request(1, 3, item)
        };
        let text = message.to_json();
        assert_eq!(Message::from_json(&text).as_ref(), Ok(&message));
        let rewritten = serde_json::from_str::<serde_json::Value>(&text)
            .unwrap()
            .to_string();
        assert_eq!(Message::from_json(rewritten), Ok(message));
    });
    for hard in [
        "91 08 15AE43FD 95AE43FD",
        "91 04 7F7FFFFF",
        "61 08 8000000000000000",
    ] {
        assert_eq!(Item::from_json(item(hard).to_json()), Ok(item(hard)));
    }
}

#[test]
fn shorter_spellings_are_read() {
    let text =
        r#"{"l":[{"U4":7},{"B":[1,2]},{"B":"caFE"},{"F4":1},{"BOOLEAN":true},{"U8":"0x10"}]}"#;
    let expected = list![
        7_u32,
        Item::binary([1, 2]),
        Item::binary([0xCA, 0xFE]),
        1_f32,
        true,
        16_u64
    ];
    assert_eq!(Item::from_json(text), Ok(expected));
    assert_eq!(
        Content::from_json(r#"{"function":1,"stream":1}"#),
        Ok(Content::Message(Message::new(1, 1, None)))
    );
}

#[test]
fn faults_are_named() {
    for (text, word) in [
        (r#"{"U1":[256]}"#, "0 to 255"),
        (r#"{"U4":[1.5]}"#, "whole number"),
        (r#"{"F4":[1e39]}"#, "fits F4"),
        (r#"{"A":5}"#, "takes a string"),
        (r#"{"B":"abc"}"#, "pairs of hex digits"),
        (r#"{"C":[1]}"#, "cannot hold 1 bytes"),
        (r#"{"U1":[1],"U2":[1]}"#, "one key"),
        (r#"{"stream":1,"function":1,"wiat":true}"#, "wiat"),
        (r#"{"stream":128,"function":1}"#, "127"),
        (r#"{"stream":1}"#, "function"),
        (r#"[{"U1":[1]}]"#, "no array around them"),
    ] {
        let error = Content::from_json(text).unwrap_err();
        assert!(error.message().contains(word), "{error}");
    }
}

#[test]
fn nesting_has_the_same_limit_as_bytes() {
    let nested = |depth| r#"{"L":["#.repeat(depth) + &"]}".repeat(depth);
    assert_eq!(
        Item::from_json(nested(MAX_DEPTH)).unwrap().to_json(),
        nested(MAX_DEPTH)
    );
    for depth in [MAX_DEPTH + 1, 1_000_000] {
        assert!(
            Item::from_json(nested(depth))
                .unwrap_err()
                .message()
                .contains("nested more than")
        );
    }
}

#[test]
fn mutated_json() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..5000 {
        let [text, donor] = [0; 2].map(|_| Message::new(1, 2, random_item(&mut rng, 1)).to_json());
        let mut text = text.into_bytes();
        mutate(&mut text, donor.as_bytes(), &mut rng);
        check(&text);
    }
}

#[test]
fn json_cut_and_flipped_at_every_place() {
    let body = list![
        "é",
        Item::binary([1, 2]),
        Item::f4([0.5, f32::NAN]),
        u64::MAX,
        true,
        Item::utf8("ハ")
    ];
    cut_and_flip(Message::request(1, 3, body).to_json().as_bytes(), check);
}

fn check(text: &[u8]) {
    assert!(json::records(text).take(text.len() + 2).count() <= text.len() + 1);
    if let Ok(content) = Content::from_json(text) {
        assert_eq!(Content::from_json(content.to_json()), Ok(content));
    }
}

#[test]
fn text_is_the_same_directly_and_through_serde() {
    for_any_item(|item, _| {
        let mut natural = Vec::new();
        json::write_natural(&item, &mut natural);
        assert_eq!(natural, serde_json::to_vec(&json::natural(&item)).unwrap());
        let message = Message::request(6, 11, item);
        assert_eq!(message.to_json(), serde_json::to_string(&message).unwrap());
    });
}
