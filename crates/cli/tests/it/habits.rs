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

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let scratch = Scratch::new();
    let mut command = scratch.command(&["completions", "zsh"]);
    let output = command.stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
