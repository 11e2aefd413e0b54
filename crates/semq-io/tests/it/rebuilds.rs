//! The identities, floors and verdicts that semq 1.1.0 gives for real embeddings.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tercet_semq::{Checks, Encoding, Engine, Floor, Operator};
use tercet_semq_io::{EncodeOptions, IdList, Input, encode};

use crate::support::shared_rebuilds;

fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| (key.as_str(), value))
}

fn check_gate(gate: &Value, states: &BTreeMap<&str, Encoding>) {
    let diff = |name: &str| {
        states[gate["reference"].as_str().unwrap()]
            .diff(&states[name])
            .unwrap()
    };
    let nulls: Vec<_> = gate["nulls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|name| diff(name.as_str().unwrap()))
        .collect();
    let [floor, per_row] =
        [Checks::STANDARD, Checks::PER_ROW].map(|checks| Floor::measure(&nulls, checks).unwrap());
    assert_eq!(
        [json!(floor), json!(per_row)],
        [gate["floor"].clone(), gate["floor_per_row"].clone()]
    );
    for (name, expected) in entries(&gate["candidates"]) {
        let diff = diff(name);
        let (counts, strict) = (
            &diff.summary().counts,
            diff.evaluate(&per_row, Checks::PER_ROW).unwrap(),
        );
        let found = json!({
            "n_changed": counts.changed(),
            "n_unchanged": counts.unchanged(),
            "hamming_sum": diff.changed().map(|(_, hamming)| hamming).sum::<u32>(),
            "hamming_max": counts.max_hamming(),
            "hamming_p99": counts.p99_hamming(),
            "changed_first_20": diff.changed().take(20).collect::<Vec<_>>(),
            "verdict": diff.evaluate(&floor, Checks::STANDARD).unwrap(),
            "verdict_per_row": {
                "passed": strict.passed(),
                "reasons": strict.reasons,
                "n_rows": strict.rows.len(),
                "rows_first_20": strict.rows.iter().take(20).collect::<Vec<_>>(),
            },
        });
        assert_eq!(found, *expected, "{name}");
    }
}

#[test]
fn real_rebuilds_get_the_answers_of_semq() {
    let Some(folder) = shared_rebuilds() else {
        return;
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for operator in Operator::ALL {
        let answers = &expected["codecs"][operator.name()];
        let options = EncodeOptions {
            operator: Some((
                operator,
                answers["config"][operator.parameter_name()]
                    .as_u64()
                    .unwrap() as u32,
            )),
            ids: Some(IdList::open(folder.join("ids.txt")).unwrap()),
            manifest: entries(&expected["manifest"])
                .map(|(key, value)| (key, value.as_str().unwrap()))
                .collect(),
            ..Default::default()
        };
        let mut states = BTreeMap::new();
        for (name, identity) in entries(&answers["states"]) {
            let input = Input::from(folder.join(format!("{name}.npy")));
            let state = match encode(&input, &options, &Engine::new()) {
                Ok(encoded) => encoded.finish().unwrap(),
                Err(error) => {
                    let (cause, expected) = (error.cause, &identity["error"]);
                    assert_eq!(
                        json!({"class": cause.kind().name(), "row": cause.row(), "field": cause.field()}),
                        *expected
                    );
                    continue;
                }
            };
            let file_sha256 = tercet_semq::Digest(
                <sha2::Sha256 as sha2::Digest>::digest(state.to_bytes()).into(),
            );
            let found = json!({"state_id": state.state_id(), "content_digest": state.content_digest(), "file_sha256": file_sha256});
            assert_eq!(found, *identity, "{name}");
            states.insert(name, state);
        }
        entries(&answers["gates"]).for_each(|(_, gate)| check_gate(gate, &states));
    }
}
