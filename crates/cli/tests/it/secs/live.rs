//! `equipment`, `send` and `host`, against one another on loopback.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Child, ChildStderr};

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

/// Timers that a loaded machine cannot run into.
const PATIENT: [&str; 6] = ["--t6", "60", "--t7", "60", "--t8", "60"];

/// A command that runs until it is dropped.
struct Running {
    child: Child,
    notes: BufReader<ChildStderr>,
}

impl Running {
    fn start(scratch: &Scratch, arguments: &[&str]) -> Self {
        let mut child = scratch
            .command(&[&["secs"], arguments, &PATIENT].concat())
            .spawn()
            .unwrap();
        let notes = BufReader::new(child.stderr.take().unwrap());
        Self { child, notes }
    }

    /// The rest of the next line on standard error that starts so.
    fn note(&mut self, start: &str) -> String {
        let mut lines = self.notes.by_ref().lines();
        let found = lines.find_map(|line| Some(line.unwrap().strip_prefix(start)?.to_owned()));
        found.unwrap_or_else(|| panic!("no {start:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

struct Tool {
    scratch: Scratch,
    running: Running,
    address: String,
}

impl Tool {
    fn start(arguments: &[&str], model: Option<&str>) -> Self {
        let scratch = Scratch::new();
        let mut arguments = [&["equipment", "--listen", "0"], arguments].concat();
        if let Some(model) = model {
            scratch.write("model.toml", model);
            arguments.extend(["--model", "model.toml"]);
        }
        let mut running = Running::start(&scratch, &arguments);
        let address = running.note("listening on ");
        Self {
            scratch,
            running,
            address,
        }
    }

    fn stock() -> Self {
        Self::start(&[], None)
    }

    /// The stock tool with a quick heartbeat.
    fn lively() -> Self {
        let stock = Scratch::new()
            .run(&["secs", "equipment", "--print-model"])
            .exits(0);
        Self::start(
            &["--quiet"],
            Some(&stock.replace("every = 1", "every = 0.02")),
        )
    }

    fn call(&self, verb: &str, arguments: &[&str], input: &str) -> Ran {
        let arguments = [&["secs", verb, &self.address], arguments, &PATIENT].concat();
        self.scratch.pipe(&arguments, input)
    }

    fn send(&self, input: &str) -> Ran {
        self.call("send", &[], input)
    }

    /// The tool's log up to the end of the first session.
    fn log(&mut self) -> String {
        let lines = BufReader::new(self.running.child.stdout.as_mut().unwrap()).lines();
        let lines = lines
            .map(Result::unwrap)
            .take_while(|line| !line.contains("Separate.req"));
        lines.map(|line| line + "\n").collect()
    }
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in {text}");
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_pasted_log_entry_goes_out_unchanged_and_is_answered() {
    let mut tool = Tool::stock();
    assert!(tool.address.starts_with("127.0.0.1:"));
    let logged = "\u{FEFF}2027-01-02 10:00:00.123 [SEND] S1F3 W\r\n<L [2]\r\n  <U2 10>\r\n  <I8 11>\r\n>\r\n.\r\n";
    let ran = tool.send(logged);
    assert_has(&ran.exits(0), &["S1F4", "25>", "\"OX-7\""]);
    assert_eq!(ran.stderr, "");
    let log = tool.log();
    assert_has(&log, &["H->E S1F3 W", "E->H S1F4"]);
    let hex = tool
        .scratch
        .pipe(&["secs", "encode", "--hex"], log)
        .exits(0);
    assert_has(
        &hex.replace([' ', '\n'], ""),
        &["0102a902000a6108000000000000000b"],
    );
}

#[test]
fn json_goes_in_and_comes_out() {
    let ran = Tool::stock().call(
        "send",
        &["--json"],
        r#"{"stream":1,"function":1,"wait":true}"#,
    );
    assert_eq!(
        json_lines(&ran.exits(0))[0]["body"],
        json!({"L": [{"A": "TERCET"}, {"A": "1.0"}]})
    );
}

#[test]
fn an_abort_a_report_or_a_timeout_exits_1_with_the_cause() {
    let tool = Tool::start(&[], Some("reply = [{ to = 'S64F1' }]"));
    let cases = [
        ("S99F1 W. S1F1 W.", "does not know stream 99"),
        ("S1F3 W <U2 1010>.", "expected a list of SVID"),
        ("S99F1. S1F17 W.", "S9F3"),
        ("S1F15 W. S1F1 W.", "off-line"),
    ];
    for (input, cause) in cases {
        let ran = tool.send(input);
        assert!(!ran.exits(1).contains("S1F2"));
        assert_has(&ran.stderr, &[cause]);
    }
    let ran = tool.call("send", &["--keep-going"], "S1F1 W. S1F17 W. S1F1 W.");
    assert_has(&ran.exits(1), &["S1F0", "S1F2"]);

    let ran = tool.call(
        "send",
        &["--t3", "0.05", "--no-establish"],
        "S1F13 <L>. S64F1 W.",
    );
    ran.exits(1);
    assert_has(&ran.stderr, &["T3 ran out", "S64F1"]);
    let ran = tool.call("send", &["--device-id", "4"], "S1F1 W.");
    ran.exits(1);
    assert_has(&ran.stderr, &["device id mismatch"]);
}

#[test]
fn a_peer_that_never_selects_exits_1() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let ran = Scratch::new().pipe(&["secs", "send", &address, "--t6", "0.2"], "S1F1 W.");
    ran.exits(1);
    assert_has(&ran.stderr, &["T6 ran out"]);
}

#[test]
fn a_fault_in_the_file_sends_nothing() {
    let tool = Tool::stock();
    let set = "S2F15 W <L <L <U4 20> <U4 7>>>.";
    tool.send(&format!("{set}\nS1F3 W <L [2] <U4 1>>."))
        .refuses(&["line 2"]);
    tool.send("S1F2 <L>.").refuses(&["odd function"]);
    tool.send(&format!("2027-01-02T10:00:00.000000Z ?->? {set}"))
        .refuses(&["who sent S2F15"]);
    tool.send(r#"{"direction":"H->E","stream":1,"function":15}"#)
        .refuses(&["without --json"]);
    assert_has(&tool.send("S2F13 W <L <U4 20>>.").exits(0), &["50>"]);
}

#[test]
fn a_replay_changes_a_tool_only_with_consent() {
    let mut recorded = Tool::stock();
    let session =
        "S2F15 W <L <L <U4 20> <U4 7>>>. S2F41 W <L <A 'FAULT'> <L>>. S2F13 W <L <U4 20>>.";
    recorded.send(session).exits(0);
    let log = recorded.log();
    assert_has(&log, &["E->H S5F1"]);

    let tool = Tool::stock();
    tool.send(&log)
        .refuses(&["2 of 4", "Set constants: S2F15", "S2F41", "--yes"]);
    assert_has(
        &tool.call("send", &["--read-only"], &log).exits(0),
        &["50>"],
    );
    let replies = tool.call("send", &["--yes", "--json"], &log).exits(0);
    let functions: Vec<_> = json_lines(&replies)
        .iter()
        .map(|reply| reply["function"].clone())
        .collect();
    assert_eq!(functions, [14, 16, 42, 14]);
    assert_has(&replies, &[r#"{"U4":[7]}"#]);
}

#[test]
fn a_capture_replays_through_trace() {
    let tool = Tool::stock();
    let capture = crate::support::repository("samples/secs/etcher.pcap");
    let trace = tool
        .scratch
        .run(&["secs", "trace", capture.to_str().unwrap()])
        .exits(0);
    tool.send(&trace).refuses(&["S2F33", "--yes"]);
    let replies = json_lines(&tool.call("send", &["--yes", "--json"], &trace).exits(0));
    let functions: Vec<_> = replies.iter().map(|reply| &reply["function"]).collect();
    assert_eq!(functions, [14, 12, 34, 36, 42, 18]);
}

#[test]
fn a_subscription_names_values_and_removes_only_its_own_reports() {
    let tool = Tool::lively();
    tool.send("S2F33 W <L <U1 0> <L <L <U1 1> <L <U1 11>>>>>. S2F35 W <L <U1 0> <L <L <U1 54> <L <U1 1>>>>>.").exits(0);
    let state = || {
        let replies = json_lines(
            &tool
                .call("send", &["--json"], "S6F15 W <U1 54>. S1F3 W <L <U1 3>>.")
                .exits(0),
        );
        (
            replies[0]["body"]["L"][2].clone(),
            replies[1]["body"].clone(),
        )
    };
    let before = state();
    let ran = tool.call(
        "host",
        &["--subscribe", "heartbeat=Wafers,13", "--count", "2"],
        "",
    );
    let events = json_lines(&ran.exits(0));
    assert_eq!(
        (events.len(), &events[0]["kind"], &events[0]["name"]),
        (2, &json!("event"), &json!("Heartbeat"))
    );
    assert_eq!(
        events[1]["values"],
        json!({"1[0]": "OX-7", "Wafers": 25, "Temperature": 21.5})
    );
    assert_eq!(state(), before);

    let ran = tool.call("host", &["--subscribe", "--reset", "--count", "1"], "");
    assert!(json_lines(&ran.exits(0))[0]["values"]["Uptime"].is_u64());
    assert_eq!(state().0, json!({"L": []}));
    tool.call("host", &["--subscribe", "Nothing"], "")
        .refuses(&["no event Nothing"]);
}

#[cfg(unix)]
#[test]
fn a_signal_or_a_closed_pipe_ends_a_subscription_in_good_order() {
    let tool = Tool::lively();
    for signal in [Some("-INT"), Some("-TERM"), None] {
        let mut host = Running::start(&tool.scratch, &["host", &tool.address, "--subscribe"]);
        host.note("subscribed to 8 of 8");
        match signal {
            Some(signal) => {
                let kill = format!("kill {signal} {}", host.child.id());
                assert!(
                    std::process::Command::new("sh")
                        .args(["-c", &kill])
                        .status()
                        .unwrap()
                        .success()
                );
                std::io::copy(host.child.stdout.as_mut().unwrap(), &mut std::io::sink()).unwrap();
            }
            None => drop(host.child.stdout.take()),
        }
        assert!(host.child.wait().unwrap().success());
        let left = tool.call("send", &["--json"], "S6F15 W <U1 54>.").exits(0);
        assert_eq!(json_lines(&left)[0]["body"]["L"][2], json!({"L": []}));
    }
}

#[test]
fn the_console_takes_commands_and_sml() {
    let tool = Tool::stock();
    let script = "status wafers\nset Limit 60\nconstants\nsubscribe ProcessStarted\n\
        command START LotID=\"A 7\"\ns1f3\n<L\n <U4 12>\n>\n.\nS1F1\nevents\nrecipes OX-7\n";
    let shown = tool.call("host", &[], script).exits(0);
    assert_has(
        &shown,
        &[
            "Wafers",
            "60> C",
            "event 50 ProcessStarted: LotID=<A [3] \"A 7\">",
            "RUNNING",
            "S1F2",
            "STEP 1",
        ],
    );

    let ran = tool.call("host", &[], "fly\nset Limit\nset Limit 9000\nlinktest\n");
    assert_has(&ran.exits(1), &["done"]);
    assert_has(&ran.stderr, &["no command fly", "usage:", "out of range"]);
}

#[test]
fn a_tool_can_connect_to_a_host_that_listens() {
    let scratch = Scratch::new();
    scratch.write("ask.sml", "S1F1 W.");
    let mut host = Running::start(&scratch, &["send", "0", "ask.sml", "--passive"]);
    let address = host.note("listening on ");
    let _tool = Running::start(
        &scratch,
        &["equipment", "--connect", &address, "--t5", "600"],
    );
    let mut replies = String::new();
    host.child
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut replies)
        .unwrap();
    assert_has(&replies, &["S1F2", "TERCET"]);
}

#[test]
fn an_operator_works_the_tool_from_its_console() {
    let arguments = ["secs", "equipment", "--listen", "0", "--console"];
    let ran = Scratch::new().pipe(
        &arguments,
        "set Wafers 3\nget wafers\nlocal\nget ControlState\nfire 50\n",
    );
    assert_has(&ran.exits(1), &["3>", "4>"]);
    assert_has(&ran.stderr, &["has not enabled 50"]);
}

#[test]
fn a_bad_model_or_setting_is_refused() {
    let scratch = Scratch::new();
    scratch.write("model.toml", "\n[[status]]\nid = 1\nnme = 'x'\n");
    let equipment = |arguments: &[&str]| {
        scratch.run(&[&["secs", "equipment", "--listen", "0"], arguments].concat())
    };
    equipment(&["--model", "model.toml"]).refuses(&["model.toml", "line 4", "nme"]);
    equipment(&["--t3", "0"]).refuses(&["T3"]);
    equipment(&["--device-id", "40000"]).refuses(&["32767"]);
}
