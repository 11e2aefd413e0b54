//! The files in conformance/semq/files, which every release must open.

use std::path::Path;

use serde_json::{Value, json};
use tercet_semq::{Checks, Encoding, Floor};

/// A `.semq` file, what it holds, and floors that were measured against it.
pub struct Kept {
    pub file: Vec<u8>,
    pub floors: Vec<Vec<u8>>,
    expected: Value,
}

pub fn kept_files() -> Vec<Kept> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/semq/files");
    let read = |name: &Value| std::fs::read(folder.join(name.as_str().unwrap())).unwrap();
    let index = read(&json!("index.jsonl"));
    let lines = serde_json::Deserializer::from_slice(&index).into_iter::<Value>();
    let kept = lines.map(Result::unwrap).map(|line| Kept {
        file: read(&line["file"]),
        floors: line["floors"]
            .as_array()
            .unwrap()
            .iter()
            .map(read)
            .collect(),
        expected: line,
    });
    kept.collect()
}

#[test]
fn every_kept_file_opens_and_is_written_again_as_it_is() {
    let kept = kept_files();
    assert_eq!(kept.len(), 8);
    for Kept {
        file,
        floors,
        expected,
    } in kept
    {
        let state = Encoding::from_bytes(&file).unwrap();
        let found = json!({
            "file": expected["file"],
            "config": state.config(),
            "ids": state.ids().to_ids(),
            "manifest": state.manifest(),
            "rows": hex::encode(state.rows()),
            "state_id": state.state_id(),
            "floors": expected["floors"],
        });
        assert_eq!(found, expected);
        assert_eq!(state.to_bytes(), file);
        assert_eq!(state.file_size(), file.len());
        for json in floors {
            let floor = Floor::from_json(&json).unwrap();
            assert_eq!(floor.to_json().as_bytes(), json.trim_ascii_end());
            let checks = Checks {
                per_row: floor.limits().max_hamming.is_some(),
            };
            assert!(
                state
                    .diff(&state)
                    .unwrap()
                    .evaluate(&floor, checks)
                    .unwrap()
                    .passed()
            );
        }
    }
}
