//! The vectors that every binding runs are what this library gives today.

use fastrand::Rng;
use serde_json::{Value, json};
use tercet_secs::{Item, ItemRef, MAX_DEPTH, Message};

use crate::support::{bytes, item, random_item, repository};

fn compare(name: &str, cases: impl IntoIterator<Item = Value>) {
    let path = repository("conformance/secs").join(name);
    let text: String = cases
        .into_iter()
        .map(|case| format!("{}\n", sorted(case)))
        .collect();
    if std::env::var_os("TERCET_REGENERATE").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    let refresh = "TERCET_REGENERATE=1 cargo test -p tercet-secs conformance";
    assert!(
        std::fs::read_to_string(&path).unwrap() == text,
        "{name} differs; if that is meant, run {refresh}"
    );
}

/// Whether serde_json keeps keys in order depends on which other crates are built.
fn sorted(mut case: Value) -> Value {
    case.sort_all_objects();
    case
}

#[test]
fn items() {
    let chosen = [
        ("empty_list", "01 00"),
        ("nested", "01 02 41 02 4869 01 01 A5 01 05"),
        ("long_length_bytes", "03 000001 42 0002 4869"),
        ("binary", "21 02 CAFE"),
        ("true_in_three_ways", "25 04 00 01 02 FF"),
        (
            "text_with_quote_nul_and_eight_bits",
            "41 06 61 22 00 5C E9 FF",
        ),
        ("text_utf8", "41 03 E4B8AD"),
        ("empty_text", "41 00"),
        ("jis_katakana_yen_overline", "45 05 CADBB0 5C 7E"),
        ("jis_unassigned_byte", "45 02 41 80"),
        ("ucs2", "49 04 0048 30CF"),
        ("ucs2_lone_surrogate", "49 04 0048 D800"),
        ("ucs2_numbered", "49 06 0001 0048 0069"),
        ("utf8_odd_length", "49 05 0002 E3838F"),
        ("shift_jis", "49 04 0008 836E"),
        ("i1_ends", "65 02 80 7F"),
        ("i2_ends", "69 04 8000 7FFF"),
        ("i4_ends", "71 08 80000000 7FFFFFFF"),
        ("i8_ends", "61 10 8000000000000000 7FFFFFFFFFFFFFFF"),
        ("u1_ends", "A5 02 00 FF"),
        ("u2_ends", "A9 04 0000 FFFF"),
        ("u4_ends", "B1 08 00000000 FFFFFFFF"),
        (
            "u8_around_the_safe_limit",
            "A1 18 001FFFFFFFFFFFFF 0020000000000000 FFFFFFFFFFFFFFFF",
        ),
        ("empty_u4", "B1 00"),
        ("f4_ends", "91 10 00000001 7F7FFFFF 80000000 3DCCCCCD"),
        (
            "f4_not_finite",
            "91 14 7F800000 FF800000 7FC00000 7FA00001 FFC00000",
        ),
        ("f4_that_rounds_twice", "91 04 15AE43FD"),
        (
            "f8_ends",
            "81 18 0000000000000001 7FEFFFFFFFFFFFFF 8000000000000000",
        ),
        (
            "f8_not_finite",
            "81 18 7FF0000000000000 7FF8000000000000 7FF0000000000001",
        ),
        ("unknown_codes", "01 02 0D 01 00 FD 00"),
    ];
    let chosen = chosen.map(|(name, hex)| (name.to_owned(), bytes(hex)));
    let lengths = [255, 256].map(|length| {
        (
            format!("length_{length}"),
            Item::from("x".repeat(length)).encode().unwrap(),
        )
    });
    let random = (0..).map(|seed| random_item(&mut Rng::with_seed(seed), 2).encode().unwrap());
    let random = random
        .filter(|wire| (20..200).contains(&wire.len()))
        .take(40)
        .enumerate();
    let random = random.map(|(index, wire)| (format!("random_{index}"), wire));
    let cases = chosen.into_iter().chain(lengths).chain(random).map(|(name, wire)| {
        let item = Item::decode(&wire).unwrap();
        assert_eq!((item.to_sml().parse().as_ref(), Item::from_json(item.to_json()).as_ref()), (Ok(&item), Ok(&item)));
        let shortest = hex::encode(item.encode().unwrap());
        json!({"name": name, "hex": hex::encode(wire), "shortest": shortest, "sml": item.to_sml(), "json": item.to_json()})
    });
    compare("items.jsonl", cases);
}

#[test]
fn byte_errors() {
    let too_deep = "0101".repeat(MAX_DEPTH) + "0100";
    let faults = [
        ("nothing", "", "truncated"),
        ("no_length", "A5", "truncated"),
        ("half_a_length", "01 01 A6 00", "truncated"),
        ("missing_child", "01 02 A9 02 01 2C", "truncated"),
        ("zero_length_bytes", "40 00", "zero_length_bytes"),
        (
            "u4_of_seven_bytes",
            "01 02 01 00 01 01 B1 07 00000000000000",
            "misaligned",
        ),
        ("odd_ucs2", "49 03 00 48 00", "misaligned"),
        ("odd_numbered_ucs2", "49 03 00 01 48", "misaligned"),
        ("short_body", "01 01 41 05 48 69", "overrun"),
        ("sixteen_million_children", "03 FF FF FF", "overrun"),
        ("trailing_byte", "A5 01 05 FF", "trailing_bytes"),
        ("too_deep", &too_deep, "too_deep"),
    ];
    let cases = faults.map(|(name, hex, kind)| {
        let error = Item::decode(&bytes(hex)).unwrap_err();
        assert_eq!((error.kind.name(), &ItemRef::decode(&bytes(hex)).unwrap_err()), (kind, &error));
        json!({"name": name, "hex": hex::encode(bytes(hex)), "kind": kind, "offset": error.offset, "path": error.path.0})
    });
    compare("byte-errors.jsonl", cases);
}

#[test]
fn frames() {
    let messages = [
        ("header_only", 0, 2, Message::request(1, 1, None)),
        ("empty_list", 1, 2, Message::new(1, 2, item("01 00"))),
        ("abort", 0x7FFF, 0x0102_0304, Message::new(6, 0, None)),
        (
            "all_bits",
            0xFFFF,
            u32::MAX,
            Message::request(127, 255, item("21 01 FF")),
        ),
    ];
    let cases = messages.map(|(name, device_id, system_bytes, message)| {
        let (message, mut wire) = (Message { system_bytes, ..message }, Vec::new());
        message.encode_frame_into(device_id, &mut wire).unwrap();
        json!({"name": name, "hex": hex::encode(wire), "device_id": device_id, "system_bytes": system_bytes, "sml": message.to_sml(), "json": message.to_json()})
    });
    compare("frames.jsonl", cases);
}
