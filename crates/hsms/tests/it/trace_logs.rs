use tercet_secs::list;

use crate::trace_support::{events, messages, outline, sml};

const SAMPLE: &str = include_str!("../../../../samples/secs/host.log");

#[test]
fn a_host_log_becomes_a_conversation_however_it_was_saved() {
    let expected = [
        "H->E S2F33 W",
        "E->H S2F34 for 2",
        "E->H S6F11 W",
        "H->E S6F12 for 12",
        "H->E S1F1 W",
        "unanswered S1F1 W",
    ];
    assert_eq!(outline(SAMPLE.as_bytes()), expected);
    let text = sml(SAMPLE.as_bytes());
    for part in [
        "2027-03-04T08:15:00.135000 E->H S2F34",
        "system 17",
        "after 15.000 ms",
        "21.5> /* VID 302 */",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(sml(SAMPLE.replace('\n', "\r").as_bytes()), text);
    assert_eq!(
        sml(SAMPLE
            .replace("'S", "\x1B[1;32m'S")
            .replace('\n', "\x1B[0m\n")
            .as_bytes()),
        text
    );
    let windows = format!("\u{FEFF}{}", SAMPLE.replace('\n', "\r\n"));
    assert_eq!(sml(windows.as_bytes()), text);
    assert_eq!(
        sml(&windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()),
        text
    );
}

#[test]
fn each_loggers_style_is_read() {
    for log in [
        "10:00:00.000 --> [0x0000002A] 'S1F3' W\n  <L [1]\n    <U1 [1] 7>\n  >\n.\n10:00:00.250 <-- [0x0000002A] 'S1F4'\n  <L [0]\n  >\n.\n",
        "2027-03-04 10:00:00,000 > 'header': {session_id:0x0000, system:0x0000002a}\nS1F3 W\n  <L [1]\n    <U1 7 >\n  > .\n2027-03-04 10:00:00,250 < 'header': {system:0x0000002a}\nS1F4\n  <L> .\n",
        "[2027/03/04 23:59:59.900] Ask: 'S1F3' W /* Header=[00 00 81 03 00 00 00 00 00 2A] */\n<L [...]\n<U1 [1] 7 >\n>\n<Event id='1'/>\n[2027/03/05 00:00:00.150] S1F4 /* Header=[00 00 01 04 00 00 00 00 00 2A] */\n<L>",
        "03/04/2027 11:59:59.900 PM HOST -> EQP S1F3 W <L <U1 7>>.\n03/05/2027 12:00:00.150 AM HOST <- EQP S1F4 <L>.",
        "10:00:00.000 [tx] S1F3 W\n10:00:00.000 [tx] <L\n10:00:00.000 [tx]   <U1 7>\n10:00:00.001 [db] busy\n10:00:00.001 [tx] >\n10:00:00.001 [tx] .\n10:00:00.250 [rx] S1F4\n10:00:00.250 [rx] <L>\n",
        "10:00:00.000 Sending S1F3 W\nS1F3 W\n<L <U1 7>>\n.\n10:00:00.100 waiting for S1F4\n10:00:00.250 Received S1F4\nS1F4\n<L>\n.",
    ] {
        let read = events(log.as_bytes());
        let shown: Vec<_> = read
            .iter()
            .map(|event| (event.direction(), event.what.name()))
            .collect();
        assert_eq!(shown, [("H->E", "message"), ("E->H", "message")], "{log}");
        assert_eq!(
            read[1].answers.unwrap().latency.unwrap().as_millis(),
            250,
            "{log}"
        );
        assert_eq!(messages(log.as_bytes())[0].body, Some(list![7_u8]), "{log}");
    }
}

#[test]
fn without_system_bytes_replies_come_in_order_and_within_t3() {
    let log = "08:00:00 S1F17 W.\n08:01:00 S1F17 W.\n08:01:01 S1F17 W.\n08:01:02 S1F18 <B 0>.\n08:01:03 S1F18 <B 2>.";
    assert_eq!(
        outline(log.as_bytes())[3..],
        ["E->H S1F18 for 2", "E->H S1F18 for 3", "unanswered S1F17 W"]
    );
}

#[test]
fn a_reply_shows_who_asked_and_nothing_else_is_guessed() {
    let log = "S1F1 W. S1F2 <L <A 'ETCH-9'> <A '1'>>.\nS64F1 <L>.";
    assert_eq!(
        outline(log.as_bytes()),
        ["H->E S1F1 W", "E->H S1F2 for 1", "?->? S64F1"]
    );
}

#[test]
fn a_header_in_a_string_or_a_remark_is_no_message() {
    let log = "08:00:00 no reply to S1F3 W.\n08:00:01 handler ready: S6F11\n08:00:02 S10F3\n<L <B 0>\n  <A 'send S1F15 W.'>\n>.";
    assert_eq!(outline(log.as_bytes()), ["H->E S10F3"]);
}

#[test]
fn a_broken_message_is_reported_and_the_next_is_read() {
    let log =
        "start\n08:00:00 S1F3 W\n<L\n  <U1 256>\n>.\n08:00:01 S1F4 <L <A 'cut\n08:00:02 S1F15 W.";
    assert_eq!(
        outline(log.as_bytes())[..3],
        ["malformed S1F3 W", "malformed S1F4", "H->E S1F15 W"]
    );
    assert!(sml(log.as_bytes()).contains("line 4: U1 takes whole numbers"));
}

#[test]
fn a_word_in_a_messages_name_does_not_turn_it_round() {
    let log =
        "Alarm Report Send: S5F1 <L <B 0> <U1 1> <A>>.\nHost Command Send: S2F41 <L <A> <L>>.";
    assert_eq!(outline(log.as_bytes()), ["E->H S5F1", "H->E S2F41"]);
}

#[test]
fn a_long_message_is_read_whole() {
    let log = format!(
        "S1F4\n<L\n{}>\n{}",
        "  <U4 1>\n".repeat(50_000),
        "idle\n".repeat(50_000)
    );
    assert_eq!(
        messages(log.as_bytes())[0].body.as_ref().unwrap().len(),
        50_000
    );
}

#[test]
fn a_line_of_many_messages_is_given_out_as_it_is_parsed() {
    let log = "S1F2 <L <A 'ETCH-9'> <A '1'>>. ".repeat(5000);
    let mut trace =
        tercet_hsms::trace::Trace::new(log.as_bytes(), tercet_secs::Catalog::standard()).unwrap();
    trace.next().unwrap().unwrap();
    assert!(trace.needs_input(), "no more are queued");
    assert_eq!(trace.count(), 4999);
}
