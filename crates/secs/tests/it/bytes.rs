//! Known bytes, and the error for each way that bytes go wrong.

use tercet_secs::{
    Encoding, ErrorKind, Format, Frame, Header, Item, ItemRef, MAX_DEPTH, MAX_LENGTH, Message,
    SessionType, list,
};

use crate::support::{bytes, item};

#[test]
fn the_examples_of_the_standard_encode_and_decode() {
    let examples = [
        (list![], "01 00"),
        (list!["Hi", 5_u8], "01 02 41 02 48 69 A5 01 05"),
        (
            "Hello, world".into(),
            "41 0C 48 65 6C 6C 6F 2C 20 77 6F 72 6C 64",
        ),
        (Item::binary([0xCA, 0xFE]), "21 02 CA FE"),
        (true.into(), "25 01 01"),
        (false.into(), "25 01 00"),
        (Item::u1(5), "A5 01 05"),
        (Item::u1([5, 10, 15]), "A5 03 05 0A 0F"),
        (Item::u2(300), "A9 02 01 2C"),
        (Item::u2([1, 2, 3]), "A9 06 00 01 00 02 00 03"),
        (Item::u4(1), "B1 04 00 00 00 01"),
        (Item::u4(65536), "B1 04 00 01 00 00"),
        (Item::u8(1), "A1 08 00 00 00 00 00 00 00 01"),
        (Item::i1(-1), "65 01 FF"),
        (Item::i1(5), "65 01 05"),
        (Item::i1([-1, 0, 1]), "65 03 FF 00 01"),
        (Item::i2(-1), "69 02 FF FF"),
        (Item::i2(1), "69 02 00 01"),
        (Item::f4(1.0), "91 04 3F 80 00 00"),
        (Item::f4(-1.0), "91 04 BF 80 00 00"),
        (Item::f4(0.5), "91 04 3F 00 00 00"),
        (Item::f4(f32::from_bits(0x7FC0_0000)), "91 04 7F C0 00 00"),
        (Item::f4(f32::INFINITY), "91 04 7F 80 00 00"),
        (Item::f4(f32::NEG_INFINITY), "91 04 FF 80 00 00"),
        (Item::f4(-0.0), "91 04 80 00 00 00"),
        (Item::f8(1.0), "81 08 3F F0 00 00 00 00 00 00"),
        (Item::jis8("ﾊﾛｰ").unwrap(), "45 03 CA DB B0"),
        (Item::ucs2("Hi"), "49 04 00 48 00 69"),
        (Item::ucs2("ハ"), "49 02 30 CF"),
        (Item::utf8("ハ"), "49 05 00 02 E3 83 8F"),
    ];
    for (value, hex) in examples {
        assert_eq!(value.encode().unwrap(), bytes(hex), "{value}");
        assert_eq!(item(hex), value);
    }
}

#[test]
fn lengths_take_the_fewest_bytes_and_any_count_is_read() {
    for (count, header) in [
        (255, "01 FF"),
        (256, "02 01 00"),
        (65535, "02 FF FF"),
        (65536, "03 01 00 00"),
    ] {
        let wide = Item::list(0..count as u32);
        let wire = wide.encode().unwrap();
        assert!(wire.starts_with(&bytes(header)));
        assert_eq!(wire.len(), wide.encoded_len().unwrap());
        assert_eq!(Item::decode(&wire).unwrap(), wide);
        assert_eq!(
            ItemRef::decode(&wire).unwrap().as_list().unwrap().count(),
            count
        );
    }
    let padded = item("03 00 00 02 42 00 02 48 69 43 00 00 00");
    assert_eq!(padded.encode().unwrap(), bytes("01 02 41 02 48 69 41 00"));
}

#[test]
fn equality_is_by_format_and_bits() {
    assert_eq!(Item::f8(f64::NAN), Item::f8(f64::NAN));
    assert_ne!(Item::f8(0.0), Item::f8(-0.0));
    assert_ne!(Item::u1(5), Item::binary([5]));
    assert_ne!(item("25 01 FF"), item("25 01 01"));
    assert_eq!(item("25 01 FF").as_bool(), Some(true));
    let signalling = item("91 04 7F A0 00 01").array::<f32>().unwrap().single();
    assert_eq!(signalling.unwrap().to_bits(), 0x7FA0_0001);
}

#[test]
fn bytes_become_text_on_request() {
    let gbk = Encoding::for_label(b"gbk").unwrap();
    let chinese = item("41 04 D6 D0 CE C4");
    assert_eq!(chinese.text(), None);
    assert_eq!(chinese.as_leaf().unwrap().text(Some(gbk)).unwrap(), "中文");
    assert_eq!(Item::encoded("中文", gbk), Some(chinese));
    assert_eq!(Item::from("中").encode().unwrap(), bytes("41 03 E4 B8 AD"));
    for (hex, text) in [
        ("45 05 CA DB B0 5C 7E", "ﾊﾛｰ¥‾"),
        ("49 04 00 48 00 69", "Hi"),
        ("49 06 00 01 00 48 00 69", "Hi"),
        ("49 05 00 02 E3 83 8F", "ハ"),
        ("49 04 00 08 83 6E", "ハ"),
    ] {
        assert_eq!(item(hex).text().unwrap(), text);
    }
}

#[test]
fn items_are_decoded_one_after_another() {
    let wire = bytes("A5 01 05 01 01 41 00 B1");
    assert_eq!(Item::decode_at(&wire, 3).unwrap(), (list![""], 7));
    let (view, end) = ItemRef::decode_at(&wire, 3).unwrap();
    assert_eq!((view.wire_bytes(), end), (&wire[3..7], 7));
    assert_eq!(Item::decode_at(&wire, 7).unwrap_err().offset, 7);
    assert_eq!(
        Item::decode_at(&wire, 99).unwrap_err().kind,
        ErrorKind::Truncated
    );
}

#[test]
fn an_item_one_byte_too_long_is_refused_with_its_place() {
    let longest = list![7_u8, list![Item::binary(vec![0; MAX_LENGTH])]];
    assert_eq!(Item::decode(&longest.encode().unwrap()).unwrap(), longest);
    let mut out = vec![1];
    let error = list![7_u8, list![Item::binary(vec![0; MAX_LENGTH + 1])]].encode_into(&mut out);
    let expected = "byte 7, item $[1][0]: B holds 16777216 bytes; the limit is 16777215";
    assert_eq!(
        (error.unwrap_err().to_string().as_str(), out),
        (expected, vec![1])
    );
}

#[test]
fn nesting_stops_at_the_limit_and_fits_a_small_stack() {
    let nested = |depth: usize| [[1, 1].repeat(depth - 1), vec![1, 0]].concat();
    let work = move || {
        let deepest = Item::decode(&nested(MAX_DEPTH)).unwrap();
        assert_eq!(
            deepest.to_string().parse::<Item>().unwrap(),
            deepest.clone()
        );
        assert_eq!(
            Item::try_list(vec![deepest]).unwrap_err().kind,
            ErrorKind::TooDeep
        );
        for depth in [MAX_DEPTH + 1, 1_000_000] {
            let error = Item::decode(&nested(depth)).unwrap_err();
            assert_eq!(
                (error.kind, error.offset),
                (ErrorKind::TooDeep, 2 * MAX_DEPTH)
            );
            let error = "<L ".repeat(depth).parse::<Item>().unwrap_err();
            assert_eq!(
                (error.kind().name(), error.offset()),
                ("limit", 3 * MAX_DEPTH)
            );
        }
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn frames_have_the_documented_bytes() {
    let mut wire = Vec::new();
    Header::control(SessionType::SelectReq, 1)
        .encode_into(0, &mut wire)
        .unwrap();
    assert_eq!(wire, bytes("00 00 00 0A FF FF 00 00 00 01 00 00 00 01"));
    let request = Message {
        system_bytes: 2,
        ..Message::request(1, 1, None)
    };
    for (message, hex) in [
        (
            request.reply(list![]),
            "00 00 00 0C 00 07 01 02 00 00 00 00 00 02 01 00",
        ),
        (request, "00 00 00 0A 00 07 81 01 00 00 00 00 00 02"),
    ] {
        wire.clear();
        message.encode_frame_into(7, &mut wire).unwrap();
        assert_eq!(wire, bytes(hex));
        assert_eq!(
            Frame::decode(&wire, 12)
                .unwrap()
                .unwrap()
                .message()
                .unwrap(),
            message
        );
        assert!((0..wire.len()).all(|cut| Frame::decode(&wire[..cut], 12) == Ok(None)));
    }
    for length in ["00 00 00 09", "00 00 00 0D"] {
        assert_eq!(
            Frame::decode(&bytes(length), 12).unwrap_err().kind.name(),
            "frame_length"
        );
    }
    assert!(
        Message::new(128, 1, None)
            .encode_frame_into(0, &mut wire)
            .is_err()
    );
    assert_eq!(
        Item::from_bytes(Format::L, &[]).unwrap_err().kind,
        ErrorKind::NotALeaf
    );
}

#[test]
fn a_large_leaf_is_shared_unless_it_would_keep_much_else_alive() {
    use tercet_secs::{Bytes, LARGE};
    let leaf = |length| Item::binary((0..length).map(|n| (n % 251) as u8).collect::<Vec<_>>());
    for (item, shares_input, large_leaves) in [
        (list![leaf(LARGE - 1), "R"], false, 0),
        (list![leaf(LARGE), "R"], true, 1),
        (list![leaf(LARGE), leaf(LARGE), "R"], false, 2),
    ] {
        let wire = Bytes::from(item.encode().unwrap());
        let decoded = Item::decode_sharing(&wire).unwrap();
        assert_eq!(decoded, item);
        let start = decoded[0].as_bytes().unwrap().as_ptr();
        assert_eq!(wire.as_ptr_range().contains(&start), shares_input);

        let (mut out, mut count) = (Vec::new(), 0);
        let append = |out: &mut Vec<u8>, body: &Bytes| {
            out.extend_from_slice(body);
            count += 1;
        };
        decoded.encode_sharing(&mut out, append).unwrap();
        assert_eq!((out == wire, count), (true, large_leaves));
    }
}
