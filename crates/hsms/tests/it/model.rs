//! Model files.

use tercet_hsms::ErrorKind;
use tercet_hsms::gem::{Event, Model};
use tercet_secs::Item;

use crate::support::*;

#[test]
fn values_take_their_usual_or_stated_format() {
    let model = r#"
        id_format = "U2"
        status = [
          { id = 1, name = "a", value = -1 },
          { id = 2, name = "b", value = [1, 2], format = "u1" },
          { id = "TEXT", name = "c", value = 0.5, format = "F8" },
          { id = "<U1 4>", name = "d", value = '<L <A "x">>' },
          { id = 5, name = "e", value = true },
          { id = 6, name = "f", value = 255, format = "U1" },
        ]
        command = [{ name = "GO", then = { add = { f = 2 } } }]"#;
    let (host, _tool) =
        pair(Model::from_toml(&format!("\u{FEFF}{}", model.replace('\n', "\r\n"))).unwrap());
    host.command("GO", &[]).unwrap();
    let values = item(r#"<L <I4 -1> <U1 1 2> <F8 0.5> <L <A "x">> <BOOLEAN T> <U1 1>>"#);
    assert_eq!(ask(&host, "S1F3 W <L>"), values);
    let names = ask(&host, "S1F11 W <L>");
    assert_eq!(
        [&names[0][0], &names[2][0], &names[3][0]],
        [&Item::u2(1), &"TEXT".into(), &Item::u1(4)]
    );
}

#[test]
fn scripts_reply_abort_report_wait_and_pass() {
    let model = r#"
        pass = ["S2F41"]
        reply = [
          { to = "S1F3 <L <U4 7>>", with = "S1F4 <L <U1 9>>", then = { send = ['S10F1 <L <B 0> <A "asked">>'] } },
          { to = "S64F1", with = "S64F0" },
          { to = "S64F3", with = "S9F11" },
          { to = "S64F5", with = "S64F6", delay = 1000 },
          { to = "S64F7" },
          { to = "S64F9", with = "S64F10 <U1 1>", delay = 0.01 },
        ]"#;
    let (host, tool) = pair(Model::from_toml(model).unwrap());
    let start = |text| host.wait(host.inner().link().start(&sml(text))).unwrap();
    let (delayed, silent) = (start("S64F5 W"), start("S64F7 W"));
    assert_eq!(ask(&host, "S1F3 W <L <U1 7>>"), item("<L <U1 9>>"));
    assert_eq!(next!(host, Event::Terminal(text) => text), "asked");
    assert_eq!(ask(&host, "S1F3 W <L <U1 8>>"), item("<L <L>>"));
    assert_eq!(
        host.wait(start("S64F1 W")).unwrap_err().kind(),
        ErrorKind::Aborted
    );
    assert_eq!(
        host.wait(start("S64F3 W")).unwrap_err().kind(),
        ErrorKind::Reported(11)
    );
    assert_eq!(ask(&host, "S64F9 W"), Item::u1(1));

    let passed = start("S2F41 W <L>");
    tool.reply(next!(tool, Event::Message(message) => message), Item::u1(5))
        .unwrap();
    assert_eq!(host.wait(passed).unwrap().body, Some(Item::u1(5)));
    host.close();
    for unanswered in [delayed, silent] {
        assert_eq!(host.wait(unanswered).unwrap_err().kind(), ErrorKind::Closed);
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        ("stauts = []", "unknown field"),
        ("control = 'on'", "host-offline"),
        ("status = [{ id = 1, name = 'a' }]", "a needs a value"),
        (
            "status = [{ id = -1, name = 'a', value = 1 }]",
            "does not fit U4",
        ),
        (
            "status = [{ id = 1, name = 'a', value = 256, format = 'U1' }]",
            "does not fit",
        ),
        (
            "status = [{ id = 1, name = 'a', value = 1, format = 'U3' }]",
            "no format",
        ),
        (
            "status = [{ id = 1, name = 'a', value = '<U1 256>' }]",
            "256",
        ),
        (
            "constant = [{ id = 1, name = 'a', value = 9, max = 5 }]",
            "between",
        ),
        (
            "event = [{ id = 1, name = 'a' }, { id = 1, name = 'b' }]",
            "a second event",
        ),
        (
            "event = [{ id = 1, name = 'a', variables = ['x'] }]",
            "no variable x",
        ),
        (
            "command = [{ name = 'a', then = { raise = [3] } }]",
            "no alarm 3",
        ),
        ("timer = [{ every = 0, then = {} }]", "seconds"),
        ("reply = [{ to = 'S1F1', with = 'S1F4' }]", "expected S1F2"),
        ("reply = [{ to = 'S1F2' }]", "odd"),
    ];
    for (text, words) in cases {
        let error = Model::from_toml(&format!("# first\n{text}")).unwrap_err();
        assert_says(&error.message(), &[words]);
        assert_eq!(error.line(), 2, "{text}");
    }
}
