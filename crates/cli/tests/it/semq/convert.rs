use super::{AXES, npy, semq, state};
use crate::support::Scratch;

#[test]
fn the_defaults_are_quant_4_and_row_numbers() {
    let scratch = Scratch::new();
    scratch.write("v.npy", npy(&AXES));
    semq(&scratch, "encode v.npy -o default.semq").exits(0);
    state(&scratch, "spelled", &AXES, "0 1 2 3", "--quant 4");
    assert_eq!(scratch.read("default.semq"), scratch.read("spelled.semq"));
    for (options, shown) in [
        ("--orbit", "scale=50"),
        ("--orbit 9", "scale=9"),
        ("--phase 8", "sectors=8"),
        ("--id-kind utf8", "utf8"),
    ] {
        semq(&scratch, &format!("encode v.npy -o other.semq {options}")).exits(0);
        assert!(semq(&scratch, "show other.semq").exits(0).contains(shown));
    }
}

#[test]
fn vectors_and_states_pass_through_pipes() {
    let scratch = Scratch::new();
    state(&scratch, "a", &AXES, "0 1 2 3", "");
    let piped = scratch.pipe(&["semq", "encode", "-", "-o", "-"], npy(&AXES));
    assert_eq!(piped.stdout, scratch.read("a.semq"));
    let decoded = scratch.pipe(&["semq", "decode", "-", "-o", "-"], piped.stdout);
    assert_eq!(
        decoded.stdout,
        npy(&AXES.map(|row| row.map(|x| 0.125 + 0.75 * x)))
    );
    scratch
        .pipe(&["semq", "encode", "-", "-o", "-"], &npy(&AXES)[..150])
        .refuses(&["standard input", "truncated"]);
}

#[test]
fn bad_input_is_named_and_the_old_output_stays() {
    let scratch = Scratch::new();
    scratch.write("out.semq", "old");
    let good = npy(&AXES[..2]);
    let mut float64 = npy(&[[0., 1.875, 0., 0.]; 2]);
    float64[23] = b'8';
    let shape = float64.windows(2).position(|bytes| bytes == b"4)");
    float64[shape.unwrap()] = b'2';
    for (vectors, ids, words) in [
        (
            npy(&[AXES[0], [0., f32::NAN, 0., 0.]]),
            "a\nb",
            &["v.npy", "row 1", "\"b\"", "coordinate 1 is NaN"][..],
        ),
        (
            npy(&[AXES[0], [3., 4., 0., 0.]]),
            "a\nb",
            &["v.npy", "row 1", "\"b\"", "5"],
        ),
        (
            float64,
            "a\nb",
            &["v.npy", "float64", "2 of 2", "--normalize"],
        ),
        (
            good.clone(),
            "a\na",
            &["ids.txt", "row 1", "\"a\"", "duplicate", "row 0"],
        ),
        (
            good.clone(),
            "id\na\nb",
            &["v.npy", "2 vectors", "ids.txt has 3 ids", "heading"],
        ),
        (good[..150].to_vec(), "a\nb", &["v.npy", "truncated"]),
    ] {
        scratch.write("v.npy", vectors);
        scratch.write("ids.txt", ids);
        semq(&scratch, "encode v.npy --ids ids.txt -o out.semq").refuses(words);
        assert_eq!(scratch.read("out.semq"), b"old");
    }
    scratch.write("v.npy", good);
    semq(&scratch, "encode v.npy --ids ids.txt -o ids.txt").refuses(&["also an input"]);
    semq(&scratch, "encode v.npy -o out.semq --quant 65").refuses(&["2 to 64"]);
    semq(&scratch, "encode v.npy -o out.semq --quant 4 --orbit").refuses(&["--orbit"]);
    semq(&scratch, "encode v.npy -o out.semq --manifest k").refuses(&["KEY=VALUE"]);
}

#[test]
fn concat_gives_the_whole_and_names_a_part_that_does_not_fit() {
    let scratch = Scratch::new();
    state(&scratch, "whole", &AXES, "d a c b", "");
    state(&scratch, "one", &AXES[..2], "d a", "");
    state(&scratch, "two", &AXES[2..], "c b", "");
    state(&scratch, "noted", &AXES[2..], "c b", "--manifest k=v");
    semq(&scratch, "concat one.semq two.semq -o out.semq").exits(0);
    semq(&scratch, "concat one.semq whole.semq -o out.semq").refuses(&[
        "whole.semq",
        "\"a\"",
        "duplicate",
    ]);
    semq(&scratch, "concat one.semq noted.semq -o out.semq").refuses(&[
        "noted.semq",
        "manifest",
        "\"k\"",
    ]);
    assert_eq!(scratch.read("out.semq"), scratch.read("whole.semq"));
}
