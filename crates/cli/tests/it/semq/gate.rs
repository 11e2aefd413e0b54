use serde_json::Value;

use super::{AXES, npy, samples, semq};

const NULLS: &str = "--null null-1.npy null-2.npy null-3.npy";

#[test]
fn the_samples_pass_when_clean_and_fail_when_two_rows_are_swapped() {
    let scratch = samples();
    let clean = semq(
        &scratch,
        &format!("gate reference.npy rebuild.npy --ids ids.txt {NULLS}"),
    )
    .exits(0);
    assert!(clean.contains("PASS"), "{clean}");
    let swapped = semq(
        &scratch,
        &format!("gate reference.npy swapped.npy --ids ids.txt {NULLS}"),
    )
    .exits(1);
    assert!(
        swapped.contains(r#""doc-0100" holds the vector of "doc-0900""#),
        "{swapped}"
    );
}

#[test]
fn vectors_take_the_config_and_manifest_of_a_reference_state() {
    let scratch = samples();
    semq(
        &scratch,
        "encode reference.npy --ids ids.txt --phase 16 --manifest encoder=a -o reference.semq",
    )
    .exits(0);
    let gate = |options: &str| {
        semq(
            &scratch,
            &format!("gate reference.semq null-1.npy {NULLS} {options}"),
        )
    };
    gate("--ids ids.txt").exits(0);
    assert!(
        gate("--ids ids.txt --manifest encoder=b")
            .exits(1)
            .contains("(encoder)")
    );
    gate("--ids ids.txt --quant 4").refuses(&["reference.semq", "phase(dim=384, sectors=16)"]);
    gate("--limit 1").refuses(&["null-1.npy", "--ids"]);
}

#[test]
fn nulls_must_be_enough_separate_and_like_the_reference() {
    let scratch = samples();
    scratch.write("narrow.npy", npy(&AXES));
    let gate = |nulls: &str| {
        semq(
            &scratch,
            &format!("gate reference.npy rebuild.npy --null null-1.npy null-2.npy{nulls}"),
        )
    };
    gate("").refuses(&["3 nulls", "--min-nulls"]);
    gate(" ./null-1.npy").refuses(&["./null-1.npy", "the same file"]);
    gate(" reference.npy").refuses(&["reference itself"]);
    gate(" narrow.npy").refuses(&["narrow.npy", "4 coordinates", "384"]);
}

#[test]
fn the_limits_are_predicted_unless_asked_otherwise() {
    let scratch = samples();
    let floor_of = |options: &str| {
        let ran = semq(
            &scratch,
            &format!("gate reference.npy null-1.npy {NULLS} --json{options}"),
        );
        serde_json::from_str::<Value>(&ran.exits(0)).unwrap()["floor"].clone()
    };
    for name in ["reference", "null-1", "null-2", "null-3"] {
        semq(&scratch, &format!("encode {name}.npy -o {name}.semq")).exits(0);
    }
    let saved = |options: &str| {
        let ran = semq(
            &scratch,
            &format!("floor reference.semq null-1.semq null-2.semq null-3.semq --per-row{options}"),
        );
        serde_json::from_str::<Value>(&ran.exits(0)).unwrap()
    };
    assert_eq!(floor_of(""), saved(" --confidence 0.99"));
    assert_eq!(floor_of(" --confidence 0.9"), saved(" --confidence 0.9"));
    assert_eq!(floor_of(" --as-measured"), saved(""));
    assert!(floor_of("")["max_hamming"].as_u64() > saved("")["max_hamming"].as_u64());
    assert!(
        semq(&scratch, &format!("gate reference.npy rebuild.npy {NULLS}"))
            .exits(0)
            .contains("confidence 0.99")
    );
}

#[test]
fn expected_edits_and_removals_are_set_aside_and_the_rest_is_judged() {
    let scratch = samples();
    let ids = String::from_utf8(scratch.read("ids.txt")).unwrap();
    scratch.write("renamed.txt", ids.replace("doc-0007", "doc-new"));
    let gate = |expected: &str| {
        scratch.write("expected.txt", expected);
        semq(
            &scratch,
            &format!(
                "gate reference.npy swapped.npy {NULLS} --ids ids.txt --candidate-ids renamed.txt --expect expected.txt"
            ),
        )
    };
    let passed = gate("doc-0900\r\ndoc-0007\r\ndoc-0100\r\ndoc-0100\r\ntypo\r\n").exits(0);
    assert!(
        passed.contains("4 expected ids set aside: 3 changed, 0 unchanged, 1 in neither"),
        "{passed}"
    );
    let removed = gate("doc-0900\ndoc-0100").exits(1);
    assert!(
        removed.contains("(removed_rows)")
            && removed.contains("Only the reference has \"doc-0007\""),
        "{removed}"
    );
    assert!(
        gate("doc-0900\ndoc-0007")
            .exits(1)
            .contains("\"doc-0100\" holds the vector of \"doc-0900\"")
    );
}
