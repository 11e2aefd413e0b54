use std::io::Write;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::Value;
use tercet_secs::{Format, Item};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A path among the optional public files beside the repository, saying whether they are there.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Some(repository("../shared").join(path)).filter(|path| path.exists());
    let verdict = if found.is_some() { "using" } else { "without" };
    writeln!(std::io::stderr().lock(), "{verdict} ../shared/{path}").unwrap();
    found
}

pub fn vectors(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(repository("conformance/secs").join(name)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn bytes(spaced_hex: &str) -> Vec<u8> {
    hex::decode(spaced_hex.replace(' ', "")).unwrap()
}

pub fn item(spaced_hex: &str) -> Item {
    Item::decode(&bytes(spaced_hex)).unwrap()
}

/// Any item, leaning toward the bytes that text forms find hard.
pub fn random_item(rng: &mut Rng, depth: usize) -> Item {
    const KNOWN: [u8; 15] = [8, 9, 16, 17, 18, 24, 25, 26, 28, 32, 36, 40, 41, 42, 44];
    const HARD: &[u8] =
        b"\0\0\0\x01\x02\x08\n\"'\\<>*/. ~\x7F\x7F\x80\xA1\xC0\xC2\xD8\xDC\xE3\xF0\xF8\xFF\xFF";
    if depth > 0 && rng.u8(..3) > 0 {
        return Item::list((0..below(rng, 5)).map(|_| random_item(rng, depth - 1)));
    }
    let code = if rng.u8(..10) == 0 {
        rng.u8(1..64)
    } else {
        KNOWN[below(rng, 15)]
    };
    let format = Format::from_code(code).unwrap();
    // Around the sizes at which a leaf moves to the heap and takes a second length byte.
    let count = [0, 1, 1, 1, 2, 3, 5, 11, 21, 22, 23, 32, 255, 256][below(rng, 14)];
    let mut body: Vec<u8> = match rng.u8(..4) {
        0 => (0..count * 8).map(|_| rng.u8(..)).collect(),
        1 => (0..count * 8)
            .map(|_| HARD[below(rng, HARD.len())])
            .collect(),
        2 => (0..count * 8).map(|_| rng.u8(b' '..=b'~')).collect(),
        _ => (0..count * 8)
            .map(|_| ['a', 'é', 'ハ', '😀', '\u{85}'][below(rng, 5)])
            .collect::<String>()
            .into(),
    };
    body.truncate(count * format.element_size());
    if format == Format::C && rng.bool() {
        body.splice(..0, [0, rng.u8(..16)]);
    }
    Item::from_bytes(format, &body)
        .or_else(|_| Item::from_bytes(format, &body[..body.len() - 1]))
        .unwrap()
}

/// The same draw on 32-bit and 64-bit machines, which `Rng::usize` does not give.
fn below(rng: &mut Rng, limit: usize) -> usize {
    rng.u32(..limit as u32) as usize
}
