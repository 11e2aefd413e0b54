use std::path::{Path, PathBuf};

use serde_json::json;
use tercet_secs::sml::{Counts, ErrorKind, Options, Reader};
use tercet_secs::{Content, Item, Message, list};

use crate::support::{item, shared, vectors};

fn counting(counts: Counts) -> Options {
    Options {
        counts,
        ..Options::default()
    }
}

#[test]
fn every_dialect_gives_its_bytes() {
    for case in vectors("dialects.jsonl") {
        let read = Reader::new(case["sml"].as_str().unwrap(), &counting(Counts::Strict)).only();
        let content = read
            .unwrap_or_else(|error| panic!("{case}: {error}"))
            .content;
        let wire = content
            .body()
            .map_or(Vec::new(), |body| body.encode().unwrap());
        assert_eq!(hex::encode(wire), case["hex"], "{case}");
        let header = match content {
            Content::Message(message) => json!([message.stream, message.function, message.wait]),
            Content::Item(_) => json!([null, null, null]),
        };
        assert_eq!(
            header,
            json!([case["stream"], case["function"], case["wait"]]),
            "{case}"
        );
    }
}

#[test]
fn every_fault_is_named_and_placed() {
    for case in vectors("sml-errors.jsonl") {
        let read = Reader::new(case["sml"].as_str().unwrap(), &counting(Counts::Strict)).only();
        let error = read.expect_err(case["name"].as_str().unwrap());
        let found = json!([error.kind().name(), error.line(), error.column()]);
        assert_eq!(
            found,
            json!([case["kind"], case["line"], case["column"]]),
            "{case}: {error}"
        );
        for word in case["words"].as_array().unwrap() {
            assert!(
                error.message().contains(word.as_str().unwrap()),
                "{case}: {error}"
            );
        }
    }
}

#[test]
fn an_error_shows_its_source_line() {
    let error = "<L\r\n\t<U1 256>\r\n>".parse::<Item>().unwrap_err();
    let expected = "line 2, column 6: U1 takes whole numbers from 0 to 255, not 256\n  |  <U1 256>\n  |      ^";
    assert_eq!(error.to_string(), expected);
    let long = format!("<B {} 256 {}>", "1 ".repeat(9999), "1 ".repeat(9999));
    assert!(long.parse::<Item>().unwrap_err().to_string().len() < 400);
}

#[test]
fn wrong_counts_warn_once_and_a_wrong_list_count_stops_a_send() {
    let text = "S1F3 W <L [3] <A [1] 'abc'> <U1 [2] 1>>.";
    let mut reader = Reader::new(text, &Options::default());
    assert_eq!(
        reader.only_message().unwrap().body,
        Some(list!["abc", 1_u8])
    );
    let [warning] = &reader.warnings()[..] else {
        panic!("one summary is expected")
    };
    assert!(warning.message().contains("3 wrong count(s)"), "{warning}");
    assert_eq!(
        text.parse::<Message>().unwrap_err().kind(),
        ErrorKind::Count
    );
    assert!(text.replace("[3]", "[2]").parse::<Message>().is_ok());
    // The wrong count happens to reach the quote of the next item.
    let lucky = "<L <A [11] 'a'> <A 'bcd'>>".parse::<Item>();
    assert_eq!(lucky, Ok(list!["a", "bcd"]));
}

#[test]
fn messages_follow_one_another_with_or_without_full_stops() {
    let text = "S1F1 W\nS1F2 <L>\nWho: S1F1\nB: 'S2F17' W.\nS1F0.S1F15 W";
    let read: Vec<_> = Reader::new(text, &Options::default())
        .map(Result::unwrap)
        .collect();
    let shown: Vec<_> = read
        .iter()
        .map(|e| format!("{}|{}", e.name(), e.content).replace('\n', ""))
        .collect();
    assert_eq!(
        shown,
        [
            "|S1F1 W.",
            "|S1F2<L [0]>.",
            "Who|S1F1.",
            "B|S2F17 W.",
            "|S1F0.",
            "|S1F15 W."
        ]
    );
}

#[test]
fn ordinary_items_print_in_the_classic_form() {
    let body = list![
        Item::u4([1, 20]),
        list!["up\n", list![]],
        Item::binary([10]),
        true,
        -0.5_f32
    ];
    let expected = "S6F11 W\n<L [5]\n  <U4 [2] 1 20>\n  <L [2]\n    <A [3] \"up\" 0x0A>\n    <L [0]>\n  >\n  <B [1] 0x0A>\n  <BOOLEAN [1] True>\n  <F4 [1] -0.5>\n>\n.";
    assert_eq!(Message::request(6, 11, body).to_string(), expected);
    assert_eq!(
        format!("{:?}", item("01 01 B1 04 00 00 00 7B")),
        "<L [1] <U4 [1] 123>>"
    );
}

#[test]
fn integers_print_as_the_standard_library_does() {
    // Every value of each half of an eight-digit number, and the first of nine digits.
    let numbers: Vec<i32> = (0..10_000)
        .flat_map(|n| [n, -n, n * 10_001, 99_999_999 + n])
        .collect();
    let expected: String = numbers.iter().map(|number| format!(" {number}")).collect();
    assert!(Item::i4(numbers).to_sml() == format!("<I4 [40000]{expected}>"));
}

#[test]
fn a_file_in_a_local_encoding_keeps_its_bytes() {
    let read = Reader::new(b"<A '\xD6\xD0\xCE\xC4'>", &Options::default()).only_item();
    assert_eq!(read, Ok(item("41 04 D6 D0 CE C4")));
}

fn with_clock() -> Options {
    Options {
        now: Some(*b"2027030408150012"),
        ..Options::default()
    }
}

#[test]
fn a_simulator_scripts_placeholders_are_filled_in() {
    let text = "<L <U4AUTO [1] > <U2AUTO> <NOW[12]> <NOW>>";
    let mut reader = Reader::new(text, &with_clock());
    assert_eq!(
        reader.only_item(),
        Ok(list![1_u32, 2_u16, "270304081500", "2027030408150012"])
    );
    assert_eq!(reader.warnings().len(), 1);
    assert!(
        text.parse::<Item>()
            .unwrap_err()
            .message()
            .contains("needs the time")
    );
}

#[test]
fn a_scripts_rules_are_passed_over_with_one_warning() {
    let text = "S1F1: S1F1 W\n.\nif (S6F11 (3)==<U4 1>)S1F1.\nevery: S2F17 W\nif(S1F1) S1F2.\nevery 2 send S1F1.";
    let mut reader = Reader::new(text, &Options::default());
    let names: Vec<_> = reader.by_ref().map(|entry| entry.unwrap().name()).collect();
    assert_eq!(names, ["S1F1", "every"]);
    assert!(
        reader.warnings()[0]
            .message()
            .starts_with("3 script rule(s)")
    );
}

fn sml_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| {
        if path.is_dir() {
            sml_files(&path)
        } else {
            vec![path]
        }
    });
    all.filter(|path| path.extension().is_some_and(|end| end == "sml"))
        .collect()
}

#[test]
fn public_files_parse() {
    let Some(folder) = shared("secs/public") else {
        return;
    };
    let mut messages = 0;
    for path in sml_files(&folder) {
        for entry in Reader::new(&std::fs::read(&path).unwrap(), &with_clock()) {
            let entry = entry.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            messages += usize::from(matches!(entry.content, Content::Message(_)));
        }
    }
    assert_eq!(messages, 189 + 38);
}

/// Each string's other reading opens a comment that never ends, which must not be followed far.
#[test]
fn counts_settle_many_raw_quotes() {
    let item: Item = format!("<L {}>", r#"<A[3]""/*">"#.repeat(100_000))
        .parse()
        .unwrap();
    assert_eq!(item, Item::list(vec!["\"/*"; 100_000]));
}

#[test]
fn indentation_stops_growing() {
    let deep = (1..tercet_secs::MAX_DEPTH).fold(list![], |inner, _| list![inner]);
    let text = deep.to_sml();
    assert_eq!(text.lines().map(str::len).max(), Some(64 + "<L [0]>".len()));
    assert_eq!(text.parse(), Ok(deep));
}

#[test]
fn a_locator_places_faults_in_any_order() {
    let text = "\u{FEFF}aé b\r\nc d".as_bytes();
    let mut locator = tercet_secs::sml::Locator::new(text);
    let places = [4, 7, 10, 12, 6].map(|offset| {
        let error = locator.error(ErrorKind::Shape, "", offset);
        (error.line(), error.column())
    });
    assert_eq!(places, [(1, 2), (1, 4), (2, 1), (2, 3), (1, 3)]);
}

#[test]
fn integers_print_as_rust_prints_them() {
    let edges = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10_i64.pow(power) + step));
    let numbers: Vec<_> = edges
        .chain(0..10_300)
        .flat_map(|n| [n, -n])
        .chain([i64::MIN])
        .collect();
    let spaced: String = numbers.iter().map(|n| format!(" {n}")).collect();
    assert_eq!(
        Item::i8(&numbers).to_sml(),
        format!("<I8 [{}]{spaced}>", numbers.len())
    );
    for number in numbers {
        assert_eq!(Item::i8(number).to_sml(), format!("<I8 [1] {number}>"));
    }
    assert_eq!(
        Item::u8([u64::MAX; 2]).to_sml(),
        format!("<U8 [2] {0} {0}>", u64::MAX)
    );
}
