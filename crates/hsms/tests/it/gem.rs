//! A host and an equipment together.

use std::time::Duration;

use tercet_hsms::blocking::{Equipment, Host};
use tercet_hsms::gem::{ControlState, Event, Model};
use tercet_hsms::{Config, ErrorKind};
use tercet_secs::{Catalog, Format, Item, Message, list};

use crate::support::*;

#[test]
fn the_stock_tool_answers_as_the_standard_says() {
    let (host, _tool) = pair(Model::default());
    let dialogue = r#"
        S1F1 W | <L <A "TERCET"> <A "1.0">>
        S1F3 W <L <U1 10> <A "11"> <U4 999> <U4 20>> | <L <U4 25> <A "OX-7"> <L> <L>>
        S1F11 W <L <I2 13> <U2 999>> | <L <L <U4 13> <A "Temperature"> <A "C">> <L <U2 999> <A> <A>>>
        S1F21 W <L <U4 30>> | <L <L <U4 30> <A "Pressure"> <A "Pa">>>
        S1F23 W <L <U4 53>> | <L <L <U4 53> <A "RecipeSelected"> <L <U4 11>>>>
        S2F29 W <L <U4 20>> | <L <L <U4 20> <A "Limit"> <U4 0> <U4 500> <U4 50> <A "C">>>
        S2F15 W <L <L <U4 20> <U4 7>> <L <U4 10> <U4 1>>> | <B 1>
        S2F15 W <L <L <U4 20> <U4 501>>> | <B 3>
        S2F15 W <L <L <U4 20> <F4 1.5>>> | <B 3>
        S2F13 W <L> | <L <U4 50> <A "ETCH-9">>
        S2F25 W <B 1 2> | <B 1 2>
        S2F31 W <A "20271399000000"> | <B 1>
        S2F33 W <L <U1 0> <L <L <U1 1> <L <U1 10>>> <L <U1 2> <L <U2 999>>>>> | <B 4>
        S2F33 W <L <U1 0> <L <L <U1 1> <L <U1 10> <U1 30>>>>> | <B 0>
        S2F33 W <L <U1 0> <L <L <U4 1> <L <U1 10>>>>> | <B 3>
        S2F35 W <L <U1 0> <L <L <U1 99> <L <U1 1>>>>> | <B 4>
        S2F35 W <L <U1 0> <L <L <U1 50> <L <U1 2>>>>> | <B 5>
        S2F35 W <L <U1 0> <L <L <U1 50> <L <U1 1>>>>> | <B 0>
        S2F35 W <L <U1 0> <L <L <U1 50> <L <U1 1>>>>> | <B 3>
        S6F15 W <U1 50> | <L <U4 1> <U4 50> <L <L <U1 1> <L <U4 25> <F4 1.5>>>>>
        S6F19 W <U1 1> | <L <U4 25> <F4 1.5>>
        S2F33 W <L <U1 0> <L <L <U1 1> <L>>>> | <B 0>
        S6F15 W <U1 50> | <L <U4 2> <U4 50> <L>>
        S2F37 W <L <BOOLEAN T> <L <U1 50> <U1 99>>> | <B 1>
        S1F3 W <L <U1 3>> | <L <L>>
        S2F41 W <L <A "FLY"> <L>> | <L <B 1> <L>>
        S2F41 W <L <A "START"> <L <L <A "X"> <U1 1>>>> | <L <B 3> <L <L <A "X"> <B 1>>>>
        S2F49 W <L <U1 0> <A> <A "start"> <L>> | <L <B 4> <L>>
        S2F23 W <L <U1 1> <A "000000"> <U1 1> <U1 1> <L <U1 10>>> | <B 3>
        S2F23 W <L <U1 1> <A "000001"> <U1 1> <U1 1> <L <U1 99>>> | <B 4>
        S5F3 W <L <B 0> <U4 99>> | <B 1>
        S5F5 W <U4 25> | <L <L <B 2> <U4 25> <A "door open">>>
        S5F3 W <L <B 0> <U4>> | <B 0>
        S5F7 W | <L>
        S7F5 W <A "none"> | <L>
        S7F17 W <L <A "none">> | <B 4>
        S10F5 W <L <B 0> <L <A "a"> <A "b">>> | <B 0>"#;
    for line in dialogue.trim().lines() {
        let (request, expected) = line.split_once('|').unwrap();
        let reply = host.request(&sml(request)).unwrap();
        assert_eq!(reply.body, Some(item(expected)), "{line}");
        assert_eq!(Catalog::standard().check(&reply), [], "{line}");
    }
    for (request, function) in [
        ("S99F1 W", 3),
        ("S1F99 W", 5),
        ("S64F3 W", 5),
        ("S2F41 W <L>", 7),
    ] {
        let error = host.request(&sml(request)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Reported(function));
    }
}

#[test]
fn nothing_is_served_before_s1f13() {
    let tool = tool(Model::default());
    let mut raw = Raw::select(tool.local_address());
    raw.expect("S1F13 W");
    raw.write(&data(&sml("S1F1 W"), 1));
    raw.expect("S1F0");
}

#[test]
fn a_denied_s1f13_is_the_error_of_connect() {
    let (listener, address) = listener();
    let host = std::thread::spawn(move || Host::connect(address, host_config()).err().unwrap());
    let mut raw = Raw::accept(&listener);
    let request = raw.expect("S1F13 W").0;
    raw.write(&data(&sml("S1F14 <L <B 1> <L>>"), request.system_bytes));
    assert_says(&host.join().unwrap(), &["COMMACK 1", "denied"]);
}

#[test]
fn the_control_state_decides_what_is_served() {
    let (host, tool) = pair(Model::default());
    host.subscribe("EquipmentOffline", &[]).unwrap();
    host.offline().unwrap();
    assert_eq!(next_report(&host).get("ControlState"), Some(&Item::u1(3)));
    assert_eq!(host.identify().unwrap_err().kind(), ErrorKind::Aborted);
    host.online().unwrap();
    tool.set_control(ControlState::Local).unwrap();
    assert_says(&host.command("START", &[]).unwrap_err(), &["HCACK 2"]);
    tool.set_control(ControlState::EquipmentOffline).unwrap();
    assert_eq!(host.online().unwrap_err().kind(), ErrorKind::Refused(1));
    tool.set_control(ControlState::AttemptOnline).unwrap();
    assert_eq!(tool.inner().control(), ControlState::Local);
}

#[test]
fn commands_events_and_alarms_go_by_name() {
    let (host, tool) = pair(Model::default());
    assert!(!tool.fire("ProcessStarted").unwrap());
    host.subscribe("processstarted", &[]).unwrap();
    assert_eq!(host.command("START", &[("LOTID", "A7".into())]).unwrap(), 4);
    let report = next_report(&host);
    let labels: Vec<_> = report.values.iter().map(|value| &*value.label).collect();
    assert_eq!(labels, ["LotID", "Recipe", "Pressure"]);
    assert_eq!(
        (report.name.as_deref(), report.get("LotID")),
        (Some("ProcessStarted"), Some(&"A7".into()))
    );
    let told = next!(tool, Event::Command { name, parameters } => (name, parameters));
    assert_eq!(told, ("START".into(), vec![("LotID".into(), "A7".into())]));

    tool.set("Pressure", 2).unwrap();
    assert!(tool.fire(50).unwrap());
    assert_eq!(next_report(&host).get("Pressure"), Some(&Item::f4(2.0)));

    tool.set_alarm("Door", true).unwrap();
    let alarm = next!(host, Event::Alarm(alarm) => alarm);
    assert_eq!(
        (alarm.set, alarm.category, alarm.text.as_str()),
        (true, 2, "door open")
    );
    assert_eq!(host.alarms().unwrap(), [alarm]);
    tool.terminal("help").unwrap();
    assert_eq!(next!(host, Event::Terminal(text) => text), "help");

    assert_says(
        &host.status(&["Wafer".into()]).unwrap_err(),
        &["no variable Wafer"],
    );
    assert_says(
        &host.subscribe("Nothing", &[]).unwrap_err(),
        &["no event Nothing"],
    );
    assert_says(
        &host.subscribe(50, &["Presure".into()]).unwrap_err(),
        &["DRACK 4", "Presure"],
    );
    assert_says(&tool.set("Wafers", -1).unwrap_err(), &["Wafers is U4"]);
}

#[test]
fn constants_recipes_and_the_clock() {
    let (host, tool) = pair(Model::default());
    host.set_constants(&[("Limit".into(), 60.into())]).unwrap();
    assert_eq!(
        next!(tool, Event::Constant { value, .. } => value),
        Item::u4(60)
    );
    assert_eq!(host.constants(&["Limit".into()]).unwrap(), [Item::u4(60)]);

    let body = Item::binary(vec![3; 100_000]);
    host.put_recipe("NEW", body.clone()).unwrap();
    assert_eq!(host.recipe("NEW").unwrap(), body);
    host.delete_recipe("OX-7").unwrap();
    assert_eq!(host.recipes().unwrap(), ["NEW"]);
    assert_says(&host.recipe("OX-7").unwrap_err(), &["no recipe"]);

    for (time, day) in [
        ("2031020304050607", "20310203"),
        ("320304050607", "20320304"),
    ] {
        host.set_clock(Some(time)).unwrap();
        assert_eq!(&host.clock().unwrap()[..8], day);
    }
}

#[test]
fn a_trace_sends_its_samples_labelled() {
    let (host, _tool) = pair(Model::default());
    host.start_trace(7, &["Wafers".into()], Duration::from_millis(10), 3)
        .unwrap();
    for number in 1..=3 {
        let sample = next!(host, Event::Sample(sample) => sample);
        assert_eq!((sample.trace, sample.number), (7.into(), number));
        assert_eq!(
            (&*sample.values[0].label, &sample.values[0].item),
            ("Wafers", &Item::u4(25))
        );
    }
    host.stop_trace(7).unwrap();
}

#[test]
fn a_subscription_leaves_other_reports_as_it_found_them() {
    let (host, tool) = pair(Model::default());
    ask(&host, "S2F33 W <L <U1 0> <L <L <U1 1> <L <U1 10>>>>>");
    ask(&host, "S2F35 W <L <U1 0> <L <L <U1 50> <L <U1 1>>>>>");
    ask(&host, "S2F37 W <L <BOOLEAN T> <L <U1 50>>>");
    let state = || {
        (
            ask(&host, "S6F15 W <U1 50>")[2].clone(),
            tool.get("EventsEnabled").unwrap(),
        )
    };
    let before = state();
    host.subscribe(50, &[30.into()]).unwrap();
    host.subscribe(52, &[]).unwrap();
    tool.fire(50).unwrap();
    assert_eq!(next_report(&host).values.len(), 2);
    host.unsubscribe().unwrap();
    assert_eq!(state(), before);
    assert_eq!(ask(&host, "S6F15 W <U1 52>")[2], list![]);
    host.reset_reports().unwrap();
    assert_eq!(state(), (list![], list![]));
}

#[test]
fn a_subscription_passes_over_report_ids_in_use() {
    let (host, _tool) = pair(Model::default());
    host.inner().set_id_format(Format::U1).unwrap();
    let taken = (64..128_u8)
        .filter(|id| id % 32 != 0)
        .map(|id| list![id, list![10_u8]]);
    host.request(&Message::request(2, 33, list![0_u8, Item::list(taken)]))
        .unwrap();
    host.subscribe(50, &[]).unwrap();
    let ours = ask(&host, "S6F15 W <U1 50>")[2][0][0].clone();
    assert!([Item::u1(64), Item::u1(96)].contains(&ours));
}

#[test]
fn a_subscription_returns_when_the_tool_restarts() {
    let host = Host::new(async {
        tercet_hsms::gem::Host::new(tercet_hsms::Link::listen(ANY_PORT, host_config()).await?)
    })
    .unwrap();
    let address = host.local_address().unwrap();
    let start = || {
        let text = Model::STOCK_TOML.replace("every = 1", "every = 0.01");
        let model = Model::from_toml(&text.replace("\"remote\"", "\"host-offline\"")).unwrap();
        let link = tercet_hsms::Link::connect(address, tool_config());
        Equipment::new(async { tercet_hsms::gem::Equipment::new(link.await?, model) }).unwrap()
    };
    let first = start();
    host.communicating().unwrap();
    host.online().unwrap();
    host.subscribe("Heartbeat", &[]).unwrap();
    drop(first);
    next!(host, Event::Lost(cause) => cause);
    let _second = start();
    assert!(next_report(&host).get("Uptime").is_some());
}

#[test]
fn an_event_with_no_host_is_an_error() {
    let tool = tool(Model::from_toml("event = [{ id = 1, name = 'E', enabled = true }]").unwrap());
    assert_says(&tool.fire("E").unwrap_err(), &["event 1 was not sent"]);
}

#[test]
fn a_slow_host_loses_no_event() {
    let tool = tool(Model::default());
    let config = Config {
        max_queue: 1000,
        ..host_config()
    };
    let host = Host::connect(tool.local_address().unwrap(), config).unwrap();
    host.subscribe("ProcessCompleted", &[]).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| (0..200).for_each(|_| _ = host.command("STOP", &[]).unwrap()));
        for number in 2..202 {
            assert_eq!(
                next_report(&host).get("Wafers"),
                Some(&Item::u4(25 * number))
            );
        }
    });
}

#[test]
fn a_short_request_cannot_ask_for_a_huge_reply() {
    let (host, tool) = pair(Model::default());
    tool.set("Recipe", "x".repeat(1 << 20)).unwrap();
    let request = Message::request(1, 3, Item::list(vec![11_u8; 100_000]));
    assert_eq!(
        host.request(&request).unwrap_err().kind(),
        ErrorKind::Reported(11)
    );
}

#[test]
fn any_body_gets_an_answer() {
    fn body(random: &mut fastrand::Rng, depth: u32) -> Item {
        let texts = ["", "START", "LotID", "000001", "2027010203040506", "é"];
        match random.u8(..if depth == 0 { 6 } else { 12 }) {
            0 => texts[random.usize(..texts.len())].into(),
            1 => random.bool().into(),
            2 => Item::binary([random.u8(..)]),
            3 => Item::f8([f64::NAN, 1e300, -1.0][random.usize(..3)]),
            4 | 5 => [0_u64, 1, 10, 20, 25, 50, u64::MAX][random.usize(..7)].into(),
            _ => (0..[0, 1, 2, 2, 2, 5][random.usize(..6)])
                .map(|_| body(random, depth - 1))
                .collect(),
        }
    }
    let (host, tool) = pair(Model::default());
    let mut random = fastrand::Rng::with_seed(3);
    let kinds = Catalog::standard()
        .iter()
        .filter(|&(s, f, _)| f % 2 == 1 && s != 9 && (s, f) != (1, 15));
    let kinds: Vec<_> = kinds.collect();
    for _ in 0..20 {
        let requests = kinds
            .iter()
            .map(|&(s, f, _)| Message::request(s, f, body(&mut random, 4)));
        let started: Vec<_> = requests
            .map(|request| host.wait(host.inner().link().start(&request)))
            .collect();
        for reply in started {
            let outcome = host.wait(reply.unwrap()).map_err(|error| error.kind());
            assert!(
                matches!(outcome, Ok(_) | Err(ErrorKind::Reported(5 | 7))),
                "{outcome:?}"
            );
        }
        tool.recv_timeout(Duration::ZERO);
    }
}

#[test]
fn the_deepest_list_in_place_of_a_report_id_is_an_error() {
    let deep = "<L ".repeat(253) + &">".repeat(253);
    let scripts = format!(
        r#"event = [{{ id = 1, name = "E" }}]
        status = [{{ id = 2, name = "V", value = 0 }}]
        reply = [
          {{ to = "S2F35", with = "S2F36 <B 3>" }},
          {{ to = "S6F15", with = "S6F16 <L <U1 0> <U1 1> <L <L {deep} <L>>>>" }},
        ]"#
    );
    let (host, _tool) = pair(Model::from_toml(&scripts).unwrap());
    assert_says(
        &host.subscribe(1, &[2.into()]).unwrap_err(),
        &["does not say which"],
    );
}

#[test]
fn large_reports_of_stream_9_are_counted_and_not_kept() {
    let (host, tool) = pair(Model::default());
    let report = Message::new(9, 7, Item::binary(vec![0; 1 << 20]));
    (0..10).for_each(|_| tool.send(&report).unwrap());
    tool.terminal("all sent").unwrap();
    let summary = next!(host, Event::Warning(error) if error.kind() == ErrorKind::Limit => error);
    assert_says(&summary, &["9 more"]);
}

#[test]
fn a_report_of_too_many_values_is_left_to_the_application() {
    let (host, tool) = pair(Model::default());
    let values = Item::list(vec![list![]; 1_000_001]);
    tool.send(&Message::new(6, 11, list![1, 50, list![list![7, values]]]))
        .unwrap();
    assert_eq!(next!(host, Event::Message(message) => message).function, 11);
}

#[test]
fn a_granted_recipe_that_never_comes_brings_s9f13() {
    let tool = tool(Model::from_toml("conversation_timeout = 0.5").unwrap());
    let mut host = Raw::select(tool.local_address());
    host.establish();
    let requests = [
        "S7F1 W <L <A 'SENT'> <U4 1>>",
        "S7F3 W <L <A 'SENT'> <B 0>>",
        "S7F1 W <L <A 'LATE'> <U4 1>>",
    ];
    host.write(&requests.map(|text| data(&sml(text), 1)).concat());
    for reply in ["S7F2", "S7F4", "S7F2"] {
        assert_eq!(host.expect(reply).1, bytes("21 01 00"));
    }
    assert_eq!(
        Item::decode(&host.expect("S9F13").1),
        Ok(list!["S07F03", "LATE"])
    );
}
