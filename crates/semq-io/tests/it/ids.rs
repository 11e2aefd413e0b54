use tercet_semq::{IdKind, Ids};
use tercet_semq_io::{IdList, Result};

use crate::support::file;

fn read_ids(path: &std::path::Path, kind: Option<IdKind>) -> Result<Ids> {
    IdList::open(path)?.read(kind)
}

#[test]
fn only_plain_numbers_are_taken_for_u64() {
    let read = |text: &str| read_ids(&file(text), None).unwrap();
    assert_eq!(
        read("0\n10\n18446744073709551615"),
        Ids::from(vec![0, 10, u64::MAX])
    );
    for odd in ["007", "+1", "-1", "1.0", "18446744073709551616", " 1"] {
        assert_eq!(
            read(&format!("5\n{odd}\n6\n")),
            Ids::from_iter(["5", odd, "6"])
        );
    }
}

#[test]
fn a_kind_overrides_the_guess() {
    assert_eq!(
        read_ids(&file("007\n"), Some(IdKind::U64)).unwrap(),
        Ids::from(vec![7])
    );
    assert_eq!(
        read_ids(&file("7\n"), Some(IdKind::Utf8)).unwrap(),
        Ids::from_iter(["7"])
    );
    let message = read_ids(&file("7\n\nx\n"), Some(IdKind::U64))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("line 3") && message.contains("\"x\""),
        "{message}"
    );
}

#[test]
fn files_as_editors_save_them_give_the_same_ids() {
    let utf16: Vec<u8> = "\u{feff}é\r\nb\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = ["é\nb", "\u{feff}é\r\nb\r\n", "é\rb\r", "\né\n  \nb\n\n"].map(Vec::from);
    for content in texts.into_iter().chain([utf16]) {
        assert_eq!(
            read_ids(&file(content), None).unwrap(),
            Ids::from_iter(["é", "b"])
        );
    }
    assert!(
        read_ids(&file(b"a\n\xe9\n"), None)
            .unwrap_err()
            .to_string()
            .contains("line 2 is not UTF-8")
    );
}
