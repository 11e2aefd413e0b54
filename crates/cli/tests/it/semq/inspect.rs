//! `show`, `diff`, `floor` and `version`. The identities and layouts are those of semq 1.1.0.

use super::{AXES, semq, state};
use crate::support::Scratch;

const A: &str = "e026c13c885eb1592497a969b6492b6c5ab4bb259f513c3000f6485a0ad484aa";
const A_CONTENT: &str = "349562318f3a29288d2bcdf85b9029a3924a568c7bc4d7837a76ec456167cd7c";
const B: &str = "2f3aeda7bd3e9f558feebf3757e0fef94d1a3594e644a5c2f79640b00cbfd870";
const CONFIG: &str = r#"{"operator": "quant", "dim": 4, "bins": 4, "rule_revision": 0}"#;

fn states() -> Scratch {
    let scratch = Scratch::new();
    state(&scratch, "a", &AXES, "1 2 3 4", "");
    state(&scratch, "b", &AXES, "4 3 2 1", "--manifest k=v");
    semq(
        &scratch,
        "floor a.semq a.semq --min-nulls 1 --per-row -o floor.json",
    )
    .exits(0);
    scratch
}

#[test]
fn show_prints_the_header_and_the_first_ids() {
    let scratch = states();
    assert_eq!(
        semq(&scratch, "show a.semq --limit 1").exits(0),
        format!(
            "config:         quant dim=4 bins=4\nid_kind:        u64\nrows:           4\n\
             content_digest: {A_CONTENT}\nstate_id:       {A}\nmanifest:       0 pair(s)\n\
             ids:            first 1 of 4\n  1\n"
        )
    );
    assert_eq!(
        semq(&scratch, "show a.semq --json --limit 1")
            .exits(0)
            .trim_end(),
        format!(
            r#"{{"config": {CONFIG}, "id_kind": "u64", "n": 4, "content_digest": "{A_CONTENT}", "state_id": "{A}", "manifest": {{}}, "ids": ["1", "2", "3", "4"]}}"#
        )
    );
}

#[test]
fn control_characters_are_escaped() {
    let scratch = Scratch::new();
    state(&scratch, "a", &AXES[..1], "\x1b[2J", "--manifest k=a\nb");
    let shown = semq(&scratch, "show a.semq").exits(0);
    assert!(
        shown.contains("k = a\\u000ab") && shown.contains("\\u001b[2J"),
        "{shown}"
    );
}

#[test]
fn diff_exits_by_the_verdict_and_only_with_a_floor() {
    let scratch = states();
    semq(&scratch, "diff a.semq b.semq").exits(0);
    semq(&scratch, "diff a.semq a.semq --floor floor.json").exits(0);
    let ran = semq(
        &scratch,
        "diff a.semq b.semq --floor floor.json --per-row --limit 1",
    );
    assert_eq!(
        ran.exits(1),
        format!(
            "reference_id:  {A}\ncandidate_id:  {B}\nadded:         0\nremoved:       0\n\
             changed:       4\n  ~ 1 hamming=2\nunchanged:     0\nmanifest:      1 change(s)\n  \
             k: <absent> -> v\nwithin:        False\npassed:        False\n"
        )
    );
    assert_eq!(
        ran.stderr,
        "manifest key k changed\n\
         error: candidate is not within the floor (changed_ratio, hamming, row_above_max)\n\
         rows above max_hamming: 1, and 3 more\n"
    );
    assert_eq!(
        semq(
            &scratch,
            "diff a.semq b.semq --floor floor.json --per-row --json --limit 1"
        )
        .exits(1)
        .trim_end(),
        format!(
            r#"{{"reference_id": "{A}", "candidate_id": "{B}", "id_kind": "u64", "config": {CONFIG}, "added": [], "removed": [], "changed": [["1", 2], ["2", 2], ["3", 2], ["4", 2]], "n_unchanged": 0, "manifest_changes": {{"k": [null, "v"]}}, "within": false, "verdict": {{"passed": false, "reasons": ["changed_ratio", "hamming", "row_above_max"], "rows": ["1", "2", "3", "4"]}}}}"#
        )
    );
}

#[test]
fn rows_above_the_limit_are_named_even_beyond_the_listed_changes() {
    let scratch = states();
    let nudged = [0.98, -0.2, 0., 0.];
    state(
        &scratch,
        "null",
        &[nudged, AXES[1], AXES[2], AXES[3]],
        "1 2 3 4",
        "",
    );
    state(
        &scratch,
        "c",
        &[nudged, AXES[1], AXES[2], AXES[0]],
        "1 2 3 4",
        "",
    );
    semq(
        &scratch,
        "floor a.semq null.semq --min-nulls 1 --per-row -o floor.json",
    )
    .exits(0);
    let ran = semq(
        &scratch,
        "diff a.semq c.semq --floor floor.json --per-row --limit 1",
    );
    assert!(
        ran.stderr.ends_with("rows above max_hamming: 4\n"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_verdict_outlives_a_closed_pipe() {
    let scratch = states();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = scratch.command(&[
        "semq",
        "diff",
        "a.semq",
        "b.semq",
        "--floor",
        "floor.json",
        "--json",
    ]);
    assert_eq!(
        command.stdout(writer).output().unwrap().status.code(),
        Some(1)
    );
}

#[test]
fn floor_prints_compact_json_and_warns_of_a_repeated_file() {
    let scratch = states();
    let ran = semq(&scratch, "floor a.semq b.semq ./b.semq b.semq");
    let config = CONFIG.replace(' ', "");
    assert_eq!(
        ran.exits(0).trim_end(),
        format!(
            r#"{{"version":"semq-floor/1","config":{config},"id_kind":"u64","reference_id":"{A}","nulls":3,"changed_rows":4,"total_rows":4,"hamming":2}}"#
        )
    );
    assert!(
        ran.stderr
            .starts_with("warning: b.semq and ./b.semq are one file")
    );
}

#[test]
fn what_cannot_be_judged_exits_2_and_names_the_file() {
    let scratch = states();
    state(&scratch, "fewer", &AXES[..3], "1 2 3", "");
    state(&scratch, "orbit", &AXES, "1 2 3 4", "--orbit");
    semq(&scratch, "floor a.semq b.semq --min-nulls 1 -o plain.json").exits(0);
    let mut file = scratch.read("a.semq");
    scratch.write("cut.semq", &file[..100]);
    file[62] ^= 1;
    scratch.write("flipped.semq", file);
    for (line, words) in [
        ("show cut.semq", &["cut.semq", "truncated"][..]),
        ("show absent.semq", &["absent.semq"]),
        ("show rows.npy", &["rows.npy", "not a .semq file"]),
        ("diff a.semq flipped.semq", &["flipped.semq", "damaged"]),
        (
            "diff a.semq orbit.semq",
            &[
                "orbit.semq",
                "quant(dim=4, bins=4)",
                "orbit(dim=4, scale=50)",
            ],
        ),
        (
            "diff b.semq a.semq --floor floor.json",
            &["floor.json", "another reference"],
        ),
        (
            "diff a.semq b.semq --floor rows.txt",
            &["rows.txt", "invalid floor"],
        ),
        (
            "diff a.semq b.semq --floor plain.json --per-row",
            &["plain.json", "max_hamming"],
        ),
        ("diff a.semq b.semq --per-row", &["--floor"]),
        ("floor a.semq b.semq", &["--min-nulls"]),
        (
            "floor a.semq b.semq fewer.semq --min-nulls 2",
            &["fewer.semq", "removes 1"],
        ),
    ] {
        let ran = semq(&scratch, line);
        ran.refuses(words);
        assert!(ran.stdout.is_empty());
    }
}

#[test]
fn version_has_the_keys_of_semq() {
    let scratch = Scratch::new();
    let text = semq(&scratch, "version").exits(0);
    let json: serde_json::Value =
        serde_json::from_str(&semq(&scratch, "version --json").exits(0)).unwrap();
    let keys: Vec<_> = text
        .lines()
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert_eq!(
        keys,
        [
            "sdk_version",
            "core_version",
            "backend",
            "build_id",
            "platform",
            "architecture",
            "runtime"
        ]
    );
    assert!(keys.iter().all(|&key| !json[key].is_null()) && json["backend"]["phase"].is_string());
}
