use crate::support::{Scratch, repository};

fn secs(arguments: &str, input: impl AsRef<[u8]>) -> crate::support::Ran {
    let scratch = Scratch::new();
    for name in ["dialogue.sml", "site.toml"] {
        scratch.write(
            name,
            std::fs::read(repository("samples/secs").join(name)).unwrap(),
        );
    }
    let arguments: Vec<_> = ["secs"].into_iter().chain(arguments.split(' ')).collect();
    scratch.pipe(&arguments, input)
}

#[test]
fn sml_and_json_become_bytes_and_come_back() {
    let sml = "<L [2]\n  <A [2] \"Hi\">\n  <U1 [1] 5>\n>\n";
    let json = "{\"L\":[{\"A\":\"Hi\"},{\"U1\":[5]}]}\n";
    for text in [sml, json] {
        assert_eq!(
            secs("encode", text).stdout,
            b"\x01\x02\x41\x02Hi\xA5\x01\x05"
        );
    }
    assert_eq!(
        secs("decode", b"\x01\x02\x41\x02Hi\xA5\x01\x05").exits(0),
        sml
    );
    assert_eq!(
        secs("decode --hex --json", "0x01,0x02, 41 02 4869 a5:01:05").exits(0),
        json
    );
}

#[test]
fn hex_has_a_line_for_each_message() {
    let hex = secs("encode --hex", "S1F1 W. S1F2 <L>. S6F12 <B 0>.").exits(0);
    assert_eq!(hex, "\n0100\n210100\n");
    assert_eq!(
        secs("decode --hex", hex).exits(0),
        "<L [0]>\n<B [1] 0x00>\n"
    );
}

#[test]
fn a_file_saved_as_utf16_is_read() {
    let text = "\u{FEFF}<A \"Hi\">\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    assert_eq!(
        secs("encode --hex", text.collect::<Vec<_>>()).exits(0),
        "41024869\n"
    );
}

#[test]
fn wrong_counts_warn_once_unless_strict() {
    let text = "<L <A [1] 'ab'> <A [1] ''>>";
    let lenient = secs("encode --hex", text);
    assert_eq!(
        (
            lenient.exits(0).as_str(),
            lenient.stderr.matches("warning").count()
        ),
        ("0102410261624100\n", 1)
    );
    secs("encode --strict", text).refuses(&["line 1, column 4", "declares 1 but holds 2", text]);
}

#[test]
fn a_late_fault_writes_nothing() {
    let ran = secs("encode --hsms", "S1F1 W.\nS1F3 W <U1 256>.");
    ran.refuses(&["standard input", "line 2, column 12"]);
    assert_eq!(ran.stdout, b"");
    secs("encode --hsms", "<U1 1>").refuses(&["needs a header"]);
    secs("encode", "{\"U1\":[1]}\n{\"U1\":[256]}").refuses(&["line 2", "0 to 255"]);
}

#[test]
fn frames_are_numbered_and_a_reply_takes_its_requests_number() {
    let hex = secs(
        "encode --hsms --hex --device-id 7 --system-bytes 0x10",
        "S1F1 W. S2F17 W. S1F2 <L>.",
    );
    assert_eq!(
        hex.exits(0),
        "0000000a00078101000000000010\n0000000a00078211000000000011\n0000000c000701020000000000100100\n"
    );
}

#[test]
fn frames_decode_with_names_and_encode_again() {
    let frames = secs("encode --hsms dialogue.sml", "").stdout;
    let sml = secs("decode --hsms", &frames).exits(0);
    for expected in [
        "S6F11 W /* Event report; device 0, system 3 */",
        "<U4 [1] 4050> /* CEID */",
        "/* DRACK: accepted */",
        "/* ALCD: set, equipment safety */",
    ] {
        assert!(sml.contains(expected), "{sml}");
    }
    assert_eq!(secs("encode --hsms", sml).stdout, frames);
    let with_select = [b"\0\0\0\x0A\xFF\xFF\0\0\0\x01\0\0\0\x09", &frames[..]].concat();
    let json = secs("decode --hsms --json", &with_select).exits(0);
    assert_eq!(secs("encode --hsms", json).stdout, with_select);
}

#[test]
fn a_bad_body_spoils_only_its_own_frame() {
    let ran = secs(
        "decode --hsms --hex",
        "0000000f 0000 8103 0000 00000001 0102a50105\n0000000a 0000 8101 0000 00000002",
    );
    ran.refuses(&["S1F3 W: byte 14, item $: L claims 2 children"]);
    assert!(ran.exits(2).starts_with("S1F1 W"));
    secs("decode --hsms --hex", "0000000c 0000 8101").refuses(&["8 bytes into a frame of 16"]);
}

#[test]
fn a_whole_packet_copied_from_wireshark_is_read() {
    let packet = "0000   00 00 00 00 00 00 00 00 00 00 00 00 08 00 45 00   ..............E.
0010   00 36 00 00 40 00 40 06 00 00 c0 00 02 01 c0 00   .6..@.@.........
0020   02 02 9c 40 13 88 00 00 00 01 00 00 00 01 50 18   ...@..........P.
0030   ff ff 00 00 00 00 00 00 00 0a 00 00 81 01 00 00   ................
0040   00 00 00 02                                       ....\n\n";
    assert_eq!(
        secs("decode --hex --hsms", packet.repeat(2))
            .exits(0)
            .matches("S1F1 W")
            .count(),
        2
    );
    secs("decode --hex", packet).refuses(&["add --hsms"]);
}

#[test]
fn bad_bytes_are_placed_and_the_forgotten_option_is_named() {
    secs("decode --hex", "01 02 A5 01 05 B1 03 00 00 00")
        .refuses(&["byte 5, item $[1]", "U4 cannot hold 3 bytes"]);
    secs("decode --hex", "A5 01 05 A5 01 06").refuses(&["byte 3", "--many"]);
    assert_eq!(
        secs("decode --many", b"\x01\0\x01\0").exits(0),
        "<L [0]>\n<L [0]>\n"
    );
    secs("decode", "A5 01 05\n").refuses(&["add --hex"]);
    secs("decode --hex", "0000000a00008101000000000002").refuses(&["add --hsms"]);
    secs("decode", "").refuses(&["no bytes"]);
}

#[test]
fn explain_goes_as_far_as_the_fault() {
    let rows = secs("decode --hex --explain", "01 02 A9 02 01 2C 40 00").exits(2);
    let expected = [
        ("000000  01 02 ", "2 item(s)"),
        ("000002  A9 02 ", "2 byte(s)"),
        ("000004  01 2C ", "300"),
        ("000006  40 00 ", "must be 1 to 3"),
    ];
    assert_eq!(rows.lines().count(), expected.len(), "{rows}");
    for (row, (start, end)) in rows.lines().zip(expected) {
        assert!(row.starts_with(start) && row.ends_with(end), "{rows}");
    }
    let frame = secs(
        "decode --hex --hsms --explain",
        "0000000d 0001 060c 0000 00000002 210100",
    )
    .exits(0);
    assert!(
        frame.contains("device id 1") && frame.contains("ACKC6: accepted"),
        "{frame}"
    );
}

#[test]
fn text_in_a_named_encoding_is_readable_and_unchanged() {
    let sml = secs("decode --hex --encoding gbk", "41 04 D6 D0 CE C4").exits(0);
    assert_eq!(sml, "<A [4] \"中文\">\n");
    assert_eq!(
        secs("encode --hex --strict --encoding gbk", sml).exits(0),
        "4104d6d0cec4\n"
    );
}

#[test]
fn the_clock_fills_in_now() {
    let hex = secs("encode --hex", "S2F31 W <NOW[16]>.").exits(0);
    assert!(hex.starts_with("41103230") && hex.len() == 37, "{hex}");
}

#[test]
fn check_says_what_was_expected_where() {
    assert_eq!(
        secs("check dialogue.sml", "").exits(0),
        "8 message(s): 8 sound, 0 faulty, 0 not in the catalogue\n"
    );
    let report = secs(
        "check",
        "S1F3 W <U2 1010>.\nS6F11 W\n<L <U4 1>\n  <F4 2> <L>>.",
    )
    .exits(1);
    for expected in [
        "line 1, column 8: S1F3 item $: expected a list of SVID, found <U2 [1]>",
        "line 4, column 3: S6F11 item $[1]: expected CEID as an integer or A, found <F4 [1]>",
    ] {
        assert!(report.contains(expected), "{report}");
    }
    let json = secs(
        "check --json",
        "{\"stream\":1,\"function\":2,\"body\":{\"L\":[]}}\n{\"stream\":1,\"function\":1}",
    )
    .exits(1);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["faulty"], &json["findings"][0]["line"]),
        (&1.into(), &2.into())
    );
}

#[test]
fn a_sites_catalogue_adds_and_overrides() {
    let private = "S64F1 W <L <A 'FOUP1'> <L <U1 3>>>.";
    assert!(
        secs("check", private)
            .exits(0)
            .contains("1 not in the catalogue")
    );
    secs("check --strict", private).exits(1);
    secs("check --strict --catalog site.toml", private).exits(0);
    assert!(
        secs("check --catalog site.toml", "S6F15 W <U2 1>.")
            .exits(1)
            .contains("CEID as U4")
    );
    let entry = secs("catalog s2f41 --catalog site.toml", "").exits(0);
    assert!(
        entry.contains("S2F42") && entry.contains(" 64 interlock is open"),
        "{entry}"
    );
}

#[test]
fn an_array_of_documents_is_named_as_the_fault() {
    let ran = Scratch::new().pipe(&["secs", "encode", "--hex"], "[\n  {\"U1\": [1]}\n]");
    ran.refuses(&["no array around them"]);
}
