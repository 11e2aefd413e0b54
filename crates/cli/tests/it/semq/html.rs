use super::{AXES, samples, semq, state};
use crate::support::Scratch;

#[test]
fn a_gate_writes_its_page_whether_it_passes_or_fails() {
    let scratch = samples();
    for (candidate, status, verdict) in [("rebuild", 0, "PASS:"), ("swapped", 1, "Rows swapped")] {
        let line = format!(
            "gate reference.npy {candidate}.npy --html r.html --null null-1.npy null-2.npy null-3.npy"
        );
        semq(&scratch, &line).exits(status);
        let page = String::from_utf8(scratch.read("r.html")).unwrap();
        assert!(
            page.contains(verdict) && page.contains("average null") && page.contains("Worst rows")
        );
        assert_eq!(page.matches("<svg").count(), 3);
        semq(&scratch, &line.replace("r.html", "null-2.npy")).refuses(&["also an input"]);
    }
}

#[test]
fn ids_manifests_and_file_names_stay_text() {
    let scratch = Scratch::new();
    state(
        &scratch,
        "<img>",
        &AXES,
        "<script>1</script> \"onload=' &lt;\u{202e}\x1b <img>",
        "",
    );
    state(
        &scratch,
        "b",
        &AXES,
        "\"onload=' <script>1</script> &lt;\u{202e}\x1b <iframe>",
        "--manifest encoder=<img>",
    );
    let text = semq(&scratch, "diff <img>.semq b.semq --explain --html r.html").exits(0);
    assert!(text.contains("Rows swapped") && !text.contains('\x1b'));
    let page = String::from_utf8(scratch.read("r.html")).unwrap();
    for hostile in [
        "<script", "<img", "<iframe", "\"onload", "&lt;", "\u{202e}", "\x1b",
    ] {
        assert!(!page.contains(hostile), "{hostile}");
    }
    assert!(page.contains("&#60;script&#62;1") && page.contains("&#60;iframe"));
}
