use super::{AXES, npy, samples, semq};

const NULLS: &str = "--null null-1.npy null-2.npy null-3.npy";

#[test]
fn the_samples_pass_when_clean_and_fail_when_two_rows_are_swapped() {
    let scratch = samples();
    let clean = semq(
        &scratch,
        &format!("gate reference.npy null-1.npy --ids ids.txt {NULLS}"),
    )
    .exits(0);
    assert!(clean.contains("PASS"), "{clean}");
    let swapped = semq(
        &scratch,
        &format!("gate reference.npy swapped.npy --ids ids.txt {NULLS}"),
    )
    .exits(1);
    assert!(swapped.contains("doc-0100, doc-0900"), "{swapped}");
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
