//! What every group of verbs has in common.

use crate::support::Scratch;

#[test]
fn a_usage_error_exits_2_with_nothing_on_standard_output() {
    let ran = Scratch::new().run(&["nonsense"]);
    ran.refuses(&["nonsense"]);
    assert!(ran.stdout.is_empty());
}

#[test]
fn completions_name_the_command() {
    let script = Scratch::new().run(&["completions", "bash"]).exits(0);
    assert!(script.contains("_tercet()"));
}
