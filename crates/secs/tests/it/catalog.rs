use tercet_secs::catalog::{Reply, Sender};
use tercet_secs::{Catalog, Message};

fn findings(catalog: &Catalog, sml: &str) -> Vec<String> {
    catalog
        .check(&sml.parse().unwrap())
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn every_request_has_a_reply_from_the_other_side() {
    let catalog = Catalog::standard();
    for (stream, function, request) in catalog
        .iter()
        .filter(|(.., entry)| entry.reply != Reply::None)
    {
        let reply = catalog.get(stream, function + 1).unwrap();
        assert_eq!(reply.reply, Reply::None);
        assert_eq!(
            reply.from == request.from,
            request.from == Sender::Both,
            "S{stream}F{function}"
        );
    }
    let mut streams: Vec<_> = catalog.iter().map(|(stream, ..)| stream).collect();
    streams.dedup();
    assert_eq!(streams, [1, 2, 5, 6, 7, 9, 10]);
}

#[test]
fn vendors_habits_pass() {
    for sml in [
        "S1F2 <L>",
        "S6F0",
        "S5F1 <L <B 0x81> <I2 7> <A>>",
        "S5F3 W <L <B 0x80> <U4>>",
        "S5F5 W <U4 1 2 3>",
        "S6F11 W <L <A '1'> <U8 2> <L <L <U1 3> <L <L <F4 1>> <J 'x'>>>>>",
        "S5F14 <L <A 'x'> <L <BOOLEAN F> <L <U2 32768> <A 'why'>>>>",
    ] {
        assert_eq!(findings(Catalog::standard(), sml), [""; 0], "{sml}");
    }
}

#[test]
fn each_fault_says_what_was_expected() {
    for (sml, expected) in [
        (
            "S1F3 W <U2 1010>",
            "item $: expected a list of SVID, found <U2 [1]>",
        ),
        ("S1F3 W", "expected a list of SVID, found no body"),
        (
            "S1F3 W <L <U4 1 2>>",
            "item $[0]: expected one SVID, found <U4 [2]>",
        ),
        ("S1F1", "expected W, since this message needs a reply"),
        ("S1F1 W <L>", "item $: expected no body, found <L [0]>"),
        (
            "S6F12 W <B 0>",
            "expected no W, since this message gets no reply",
        ),
        (
            "S6F12 <U1 0>",
            "item $: expected ACKC6 as B, found <U1 [1]>",
        ),
        (
            "S9F7 <B 0>",
            "item $: expected MHEAD of length 10, found <B [1]>",
        ),
        (
            "S1F14 <L <B 0> <L <A>>>",
            "item $[1]: expected a list of 2 (MDLN, SOFTREV) or an empty list, found <L [1]>",
        ),
    ] {
        assert_eq!(findings(Catalog::standard(), sml), [expected]);
    }
}

#[test]
fn comments_name_items_past_values_of_any_shape() {
    let names = |sml: &str| {
        let comments = Catalog::standard().comments(&sml.parse::<Message>().unwrap());
        comments
            .iter()
            .map(|comment| format!("{} {}", comment.item, comment.text))
            .collect::<Vec<_>>()
    };
    assert_eq!(names("S1F4 <L <L <U1 1> <U1 2>> <U1 3>>"), ["1 SV", "4 SV"]);
    assert_eq!(names("S2F16 <B 3>"), ["0 EAC: value out of range"]);
    assert_eq!(
        names("S9F5 <B 0 1 0x81 99 0 0 0 0 0 9>"),
        ["0 MHEAD: S1F99 W, device 1, system 9"]
    );
}

#[test]
fn an_override_keeps_what_it_does_not_name() {
    let mut catalog = Catalog::standard().clone();
    catalog.load("items.ERRCODE.formats = 'I2'\nitems.HCACK.codes.64 = 'ours'\nmessages.s1f1.reply = 'optional'").unwrap();
    assert_eq!(
        findings(&catalog, "S5F14 <L <A> <L <BOOLEAN F> <L <U2 32768> <A>>>>").len(),
        1
    );
    assert_eq!(
        (catalog.meaning("HCACK", 64), catalog.meaning("HCACK", 0)),
        (Some("ours"), Some("done"))
    );
    assert!(findings(&catalog, "S1F1").is_empty() && catalog.get(1, 1).unwrap().read_only);
}

#[test]
fn a_faulty_file_is_placed_and_changes_nothing() {
    let deep = format!("messages.S64F1.body = '{}'", "{".repeat(100_000));
    for (line, word) in [
        ("messages.S64F1.body = '{NOPE*}'", "NOPE is not a data item"),
        ("messages.S64F1.body = '{V V*}'", "stands alone"),
        ("messages.S64F1.body = '{V'", "ends"),
        ("messages.S64F1.bdy = 'V'", "bdy"),
        ("messages.S200F1.name = 'x'", "S200F1"),
        ("items.V.formats = 'U3'", "U3"),
        ("items.V.codes.256 = 'x'", "0 to 255"),
        (&deep, "nests at most"),
    ] {
        let mut catalog = Catalog::standard().clone();
        let error = catalog
            .load(&format!("items.HCACK.codes.64 = 'x'\n{line}"))
            .unwrap_err();
        assert!(
            error.line() == 2 && error.message().contains(word),
            "{error}"
        );
        assert_eq!(catalog.meaning("HCACK", 64), None);
    }
}

#[test]
fn findings_stop_at_a_thousand() {
    let request = Message::request(1, 3, tercet_secs::Item::list(vec![0.5_f32; 5000]));
    assert_eq!(Catalog::standard().check(&request).len(), 1000);
}
