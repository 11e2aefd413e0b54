//! Every command that writes, when it is killed halfway, the disk fills or the reader leaves.
//!
//! A limit on file size stops a write at an exact byte: with SIGXFSZ, which gives the process no
//! more chance to clean up than SIGKILL, or with an error as from a full disk.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use crate::support::{Scratch, repository};

const SIGXFSZ: i32 = 25;

/// Arguments that end in the option for the output.
fn writers() -> Vec<String> {
    let mut lines: Vec<String> = [
        "semq encode samples/semq/reference.npy -o",
        "semq concat state.semq -o",
        "semq decode state.semq -o",
        "semq floor state.semq state.semq --min-nulls 1 -o",
        "semq diff state.semq state.semq --html",
        "semq gate state.semq state.semq --null samples/semq/null-1.npy --min-nulls 1 --html",
        "cloud encode scan.sec -o",
        "cloud query scan.sec --radius 500030,4100030,210,9 --to las -o",
        "cloud decode scan.sec --salvage --to las -o",
        "cloud preview scan.sec -o",
        "secs encode --hsms samples/secs/dialogue.sml -o",
        "secs decode --hsms frames.bin -o",
        "secs trace samples/secs/etcher.pcap -o",
    ]
    .map(String::from)
    .into();
    let formats =
        "las laz ply-ascii ply-binary pcd-ascii pcd-binary pcd-compressed csv pts npy kitti";
    let export = |format| format!("cloud decode scan.sec --accept-loss --to {format} -o");
    lines.extend(formats.split(' ').map(export));
    lines
}

fn inputs() -> Scratch {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(repository("samples"), scratch.path("samples")).unwrap();
    fs::create_dir(scratch.path("out")).unwrap();
    for line in [
        "semq encode samples/semq/reference.npy -o state.semq",
        "cloud encode samples/cloud/scan.laz -o all.sec",
        "cloud query all.sec --box 500020,4100020,500040,4100040 -o scan.sec",
        "secs encode --hsms samples/secs/dialogue.sml -o frames.bin",
    ] {
        scratch.run(&words(line)).exits(0);
    }
    scratch
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Runs `line` on an old file, with room for half of its output, and checks that nothing changed.
fn with_half_the_room(scratch: &Scratch, line: &str, on_signal: &str) -> Output {
    let line = format!("{line} out/file");
    scratch.run(&words(&line)).exits(0);
    let room = scratch.read("out/file").len() / 2;
    scratch.write("out/file", "old");
    let script =
        format!("trap {on_signal} XFSZ; exec prlimit --core=0 --fsize={room} \"$0\" {line}");
    let output = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_tercet")])
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert_eq!(scratch.read("out/file"), b"old", "{line}");
    assert_eq!(
        fs::read_dir(scratch.path("out")).unwrap().count(),
        1,
        "{line}"
    );
    output
}

#[test]
fn a_killed_writer_leaves_the_old_file_and_nothing_else() {
    let scratch = inputs();
    for line in writers() {
        let output = with_half_the_room(&scratch, &line, "-");
        assert_eq!(output.status.signal(), Some(SIGXFSZ), "{line}");
    }
}

#[test]
fn running_out_of_room_names_the_output_and_leaves_the_old_file() {
    let scratch = inputs();
    for line in writers() {
        let output = with_half_the_room(&scratch, &line, "''");
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{line}: {message}");
        let error = message.lines().last().unwrap();
        assert!(
            error.starts_with("error: out/file: ") && error.contains("too large"),
            "{line}: {message}"
        );
    }
}

/// The writers with standard output as their output, and the commands that only print.
fn printers() -> impl Iterator<Item = String> {
    let lines = [
        "semq show state.semq --json",
        "semq diff state.semq state.semq",
        "semq version",
        "cloud show scan.sec",
        "cloud verify scan.sec",
        "secs catalog",
        "secs check samples/secs/dialogue.sml",
        "completions zsh",
    ];
    let writers = writers().into_iter().filter(|line| line.ends_with("-o"));
    writers
        .map(|line| line + " -")
        .chain(lines.map(String::from))
}

#[test]
fn a_full_standard_output_is_an_error() {
    let scratch = inputs();
    for line in printers() {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = scratch
            .command(&words(&line))
            .stdout(full)
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{line}: {message}");
        assert!(
            message.contains("error: standard output: No space left"),
            "{line}: {message}"
        );
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let scratch = inputs();
    for line in printers() {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scratch
            .command(&words(&line))
            .stdout(writer)
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{line}: {message}");
        assert!(!message.contains("pipe"), "{line}: {message}");
    }
}
