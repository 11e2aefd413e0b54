use serde_json::{Value, json};

use crate::support::{Ran, Scratch, repository, shared};

fn trace(options: &[&str], input: impl AsRef<[u8]>) -> Ran {
    Scratch::new().pipe(&[&["secs", "trace"], options].concat(), input)
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(repository("samples/secs").join(name)).unwrap()
}

fn events(input: impl AsRef<[u8]>) -> Vec<Value> {
    trace(&["--json"], input)
        .exits(0)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_capture_becomes_labelled_sml() {
    let text = trace(&[], sample("etcher.pcap")).exits(0);
    for part in [
        "H->E Select.req",
        "<F4 [1] 21.5> /* VID 302 Pressure */",
        "UNANSWERED S2F17 W",
        "// 14 message(s), 1 unanswered, 0 malformed, 0 byte(s) lost\n",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert!(
        Scratch::new()
            .pipe(&["secs", "check"], text)
            .exits(0)
            .contains("0 faulty")
    );
}

#[test]
fn json_has_the_values_by_name() {
    let events = events(sample("etcher.pcap"));
    let report = events
        .iter()
        .find(|event| event["function"] == 11 && event["stream"] == 6)
        .unwrap();
    assert_eq!(
        report["values"][1],
        json!({"rptid": 100, "vid": 302, "name": "Pressure", "value": 21.5})
    );
    assert_eq!(
        (&report["source"], &report["direction"]),
        (&json!("192.0.2.2:5000"), &json!("E->H"))
    );
}

#[test]
fn the_summary_counts_each_kind_of_request() {
    let table = trace(&["--summary"], sample("host.log")).exits(0);
    let rows: Vec<Vec<_>> = table
        .lines()
        .map(|row| row.split_whitespace().take(6).collect())
        .collect();
    assert_eq!(
        rows[1..3],
        [
            ["S1F1", "1", "0", "1", "-", "-"],
            ["S2F33", "1", "0", "0", "15.000", "15.000"]
        ]
    );
}

#[test]
fn what_holds_no_conversation_is_refused() {
    trace(&[], "nothing happened\n").refuses(&["no HSMS frame or SML message"]);
    trace(&["--port", "80"], sample("etcher.pcap")).refuses(&["links chosen"]);
    trace(&[], b"\x1F\x8B\x08\0").refuses(&["compressed"]);
    let damaged = trace(&[], [sample("etcher.pcap"), vec![0xFF; 32]].concat());
    damaged.refuses(&["damaged after packet"]);
    assert!(damaged.exits(2).contains("S6F11"));
}

#[test]
fn the_public_capture_reads_as_wireshark_has_it() {
    let Some(folder) = shared("secs/interop") else {
        return;
    };
    let frames = events(std::fs::read(folder.join("secsgem_session.pcap")).unwrap());
    let row = |event: &Value| {
        let cell = |key: &str| {
            event
                .get(key)
                .map(Value::to_string)
                .unwrap_or_default()
                .replace("true", "1")
                .replace("false", "0")
        };
        let port = event["source"]
            .as_str()
            .unwrap()
            .rsplit(':')
            .next()
            .unwrap()
            .to_owned();
        [
            cell("packet"),
            port,
            cell("stype"),
            cell("stream"),
            cell("function"),
            cell("wait"),
            cell("system_bytes"),
        ]
        .join("\t")
    };
    let rows: Vec<_> = frames
        .iter()
        .filter(|event| event["event"] == "message" || event["event"] == "control")
        .map(row)
        .collect();
    let expected = std::fs::read_to_string(folder.join("secsgem_session.tshark.tsv")).unwrap();
    assert_eq!(rows, expected.lines().skip(1).collect::<Vec<_>>());
}
