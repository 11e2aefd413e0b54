//! Faults and wishes that users have reported to other implementations' public trackers.

use std::time::Duration;

use tercet_hsms::blocking::{Host, Link};
use tercet_hsms::gem::{self, Model};
use tercet_hsms::machine::{Event, State};
use tercet_hsms::{Config, ErrorKind, Timer};
use tercet_secs::{Encoding, Header, Item, Message, SessionType::*};

use crate::support::*;

fn header(stream: u8, function: u8, system_bytes: u32) -> Header {
    Header {
        byte2: 0x80 | stream,
        byte3: function,
        system_bytes,
        ..Header::default()
    }
}

/// The message that a body makes when it arrives, after checking that it leaves unchanged.
fn carried(body: &str) -> Message {
    let mut side = Simulated::selected(Config::host());
    side.receive(&frame(header(10, 1, 1), &bytes(body)));
    let message = side.primaries().remove(0);
    side.machine.send(&sml(&message.to_string())).unwrap();
    assert_eq!(side.frames()[0].1, bytes(body));
    message
}

#[test]
fn long_status_replies_arrive_whole() {
    let tool = tool(Model::default());
    let mut raw = Raw::select(tool.local_address());
    raw.establish();
    for (count, start) in [
        (255, "01FF"),
        (256, "020100"),
        (65_535, "02FFFF"),
        (65_536, "03010000"),
    ] {
        raw.write(&data(
            &Message::request(1, 3, Item::list(vec![10_u8; count])),
            5,
        ));
        let body = raw.expect("S1F4").1;
        assert!(body.starts_with(&bytes(start)));
        assert_eq!(
            Item::decode(&body).unwrap(),
            Item::list(vec![25_u32; count])
        );
    }
}

#[test]
fn events_cut_at_random_points_keep_their_order() {
    let event = |n: u32| {
        sml(&format!(
            "S6F11 W <L <U4 {n}> <U2 50> <L <A \"{}\">>>",
            "x".repeat(n as usize)
        ))
    };
    let sent: Vec<_> = (0..1000)
        .map(|n| Message {
            system_bytes: n,
            ..event(n)
        })
        .collect();
    let stream: Vec<_> = sent
        .iter()
        .flat_map(|event| data(event, event.system_bytes))
        .collect();
    let mut side = Simulated::selected(Config::host());
    let (mut rest, mut random) = (&stream[..], fastrand::Rng::with_seed(2));
    while !rest.is_empty() {
        let longest = if random.bool() { 20 } else { 3000 };
        side.receive(
            rest.split_off(..random.usize(..longest).min(rest.len()))
                .unwrap(),
        );
    }
    assert_eq!(side.primaries(), sent);
}

#[test]
fn data_may_share_a_write_with_the_selection() {
    let tool = tool(Model::default());
    let mut raw = Raw::connect(tool.local_address());
    raw.write(&[control(SelectReq, 1), data(&sml("S1F13 W <L>"), 2)].concat());
    raw.expect("Select.rsp status 0");
    raw.expect("S1F13 W");
    raw.expect("S1F14");
}

#[test]
fn one_bad_body_does_not_spoil_the_next_message() {
    let tool = tool(Model::default());
    let mut raw = Raw::select(tool.local_address());
    raw.establish();
    let bad = header(1, 3, 7);
    raw.write(&[frame(bad, &bytes("0102A50105")), data(&sml("S1F1 W"), 8)].concat());
    assert_eq!(
        raw.expect("S9F7").1,
        [&[0x21, 10], &bad.to_bytes()[..]].concat()
    );
    raw.expect("S1F2");
    raw.write(&bytes("00000009"));
    raw.expect_end();
    let mut raw = Raw::connect(tool.local_address());
    raw.write(b"GET / HTTP/1.1\r\n\r\n");
    raw.expect_end();
}

#[test]
fn empty_reads_between_single_bytes_change_nothing() {
    let mut side = Simulated::selected(Config::host());
    for byte in data(&sml("S10F1 <L <B 0> <A \"hi\">>"), 0) {
        side.receive(&[]);
        side.receive(&[byte]);
    }
    assert_eq!(side.primaries(), [sml("S10F1 <L <B 0> <A \"hi\">>")]);
}

#[test]
fn the_length_is_right_for_every_size_of_body() {
    let mut side = Simulated::selected(Config::host());
    for size in (3997..=4200).chain([4 << 20]) {
        let body = Item::binary(vec![1; size]);
        side.machine
            .send(&Message::new(7, 3, body.clone()))
            .unwrap();
        let written = side.written();
        assert_eq!(
            written[..4],
            (body.encoded_len().unwrap() as u32 + 10).to_be_bytes()
        );
        assert_eq!(written[14..], body.encode().unwrap());
    }
}

#[test]
fn a_number_can_be_logged() {
    let message = carried("0101B1040000007B");
    assert_says(&format!("{message:?}"), &["U4", "123"]);
}

#[test]
fn chinese_text_keeps_its_bytes() {
    let body = carried("4104D6D0CEC4").body.unwrap();
    let gbk = Encoding::for_label(b"gbk").unwrap();
    assert_eq!(body.as_leaf().unwrap().text(Some(gbk)).unwrap(), "中文");
}

#[test]
fn unicode_text_reaches_the_terminal() {
    assert_eq!(carried("4103E4B8AD").body, Some("中".into()));
    let (host, tool) = pair(Model::default());
    host.terminal("中").unwrap();
    assert_eq!(next!(tool, gem::Event::Terminal(text) => text), "中");
}

#[test]
fn format_22_may_have_an_odd_length() {
    assert_eq!(
        carried("49050002E3838F").body.unwrap().text().unwrap(),
        "ハ"
    );
}

#[test]
fn an_error_code_may_be_unsigned() {
    let code = carried("A9028000").body.unwrap();
    assert_eq!(code.as_int(), Some(32768));
    let reply = sml(&format!(
        "S5F14 <L <A \"x\"> <L <BOOLEAN F> <L {code} <A \"y\">>>>"
    ));
    let mut catalog = tercet_secs::Catalog::standard().clone();
    assert_eq!(catalog.check(&reply), []);
    catalog
        .load("items.ERRCODE = { formats = \"I2\" }")
        .unwrap();
    assert_eq!(catalog.check(&reply).len(), 1);
}

#[test]
fn constants_read_back_in_their_own_format() {
    let (host, _tool) = pair(Model::default());
    let set = "S2F15 W <L <L <U1 20> <I2 60>> <L <U2 21> <A \"CVD-2\">>>";
    assert_eq!(ask(&host, set), item("<B 0>"));
    assert_eq!(
        ask(&host, "S2F13 W <L <U4 20> <U4 21>>"),
        item("<L <U4 60> <A \"CVD-2\">>")
    );
}

#[test]
fn a_broken_socket_fails_the_request_and_restarts_communication() {
    let (listener, address) = listener();
    let host = Host::new(async { gem::Host::new(tercet_hsms::Link::dial(address, redialling())?) })
        .unwrap();
    let mut raw = Raw::accept(&listener);
    raw.establish();
    host.communicating().unwrap();
    let reply = host
        .wait(host.inner().link().start(&sml("S1F1 W")))
        .unwrap();
    raw.expect("S1F1 W");
    drop(raw);
    assert_eq!(host.wait(reply).unwrap_err().kind(), ErrorKind::Closed);
    assert!(!host.inner().is_communicating());
    Raw::accept(&listener).expect("S1F13 W");
}

#[test]
fn a_handler_may_send_and_wait() {
    let tool = tool(Model::default());
    let host = Link::dial(tool.local_address().unwrap(), host_config()).unwrap();
    next!(host, tercet_hsms::Event::Selected(_) => host.request(&sml("S1F13 W <L>")).unwrap());
    let unanswered = next_message(&host);
    assert_eq!(
        host.request(&sml("S1F17 W")).unwrap().body,
        Some(item("<B 2>"))
    );
    assert_eq!(unanswered.function, 13);
}

#[test]
fn both_sides_may_establish_communication_at_once() {
    let (host, tool) = pair(Model::default());
    host.identify().unwrap();
    tool.request(&sml("S1F1 W")).unwrap();
    assert!(host.inner().is_communicating() && tool.inner().is_communicating());
    host.close();
    let events: Vec<_> = std::iter::from_fn(|| host.recv()).collect();
    assert!(
        matches!(events[..], [gem::Event::Communicating, gem::Event::Lost(_)]),
        "{events:?}"
    );
    assert!(matches!(tool.recv(), Some(gem::Event::Communicating)));
    assert!(matches!(tool.recv(), Some(gem::Event::Lost(_))));
}

#[test]
fn replies_in_reverse_order_find_their_requests_and_a_late_one_is_logged() {
    let mut host = Simulated::selected(Config {
        linktest: None,
        ..Config::host()
    });
    let sent: Vec<_> = (0..100)
        .map(|token| (token, host.request("S2F25 W <B>", token)))
        .collect();
    let reply = |(token, header): (u32, Header)| {
        data(&Message::new(2, 26, Item::u4(token)), header.system_bytes)
    };
    for &(token, header) in sent[1..].iter().rev() {
        host.receive(&reply((token, header)));
        let [Event::Reply(got, Ok(message))] = &host.events()[..] else {
            panic!()
        };
        assert_eq!((*got, &message.body), (token, &Some(Item::u4(token))));
    }
    host.pass(45.0);
    assert_says(&host.error(), &["T3", "S2F25 W", "answered others"]);
    host.receive(&reply(sent[0]));
    assert_says(&host.error(), &["dropped S2F26", "after T3"]);
}

#[test]
fn a_device_id_mismatch_is_named() {
    let tool = Link::listen(
        ANY_PORT,
        Config {
            device_id: 1,
            ..tool_config()
        },
    )
    .unwrap();
    let host = Link::connect(tool.local_address().unwrap(), host_config()).unwrap();
    let error = host.request(&sml("S1F1 W")).unwrap_err();
    assert_says(
        &error,
        &["S9F1", "device id mismatch", "uses 1 and was sent 0"],
    );

    let mut ignored = Simulated::selected(Config {
        device_id: 1,
        linktest: None,
        ..Config::host()
    });
    ignored.receive(&data(&sml("S1F13 W <L>"), 1));
    ignored.request("S1F1 W", 0);
    ignored.pass(45.0);
    assert_says(&ignored.error(), &["T3", "device id mismatch"]);
}

#[test]
fn an_ignored_event_brings_s9f9_with_its_header() {
    let mut tool = Simulated::selected(Config {
        linktest: None,
        ..Config::equipment()
    });
    let sent = tool.request("S6F11 W <L>", 0);
    tool.pass(45.0);
    let (report, body) = tool.frames().remove(0);
    assert_eq!(
        (report.to_string().as_str(), &body[2..]),
        ("S9F9", &sent.to_bytes()[..])
    );
    assert_ne!(report.system_bytes, sent.system_bytes);
    assert_eq!(tool.machine.state(), State::Selected);
}

#[test]
fn link_tests_resume_after_a_reconnection() {
    let (listener, address) = listener();
    let linktest = Some(Duration::from_millis(20));
    let _host = Link::dial(
        address,
        Config {
            linktest,
            ..redialling()
        },
    )
    .unwrap();
    for _ in 0..2 {
        Raw::accept(&listener).expect("Linktest.req");
    }
    let mut silent = Simulated::selected(Config::host());
    silent.pass(30.0);
    silent.pass(5.0);
    assert_eq!(silent.error().kind(), ErrorKind::Timeout(Timer::T6));
}

#[test]
fn one_port_serves_a_hundred_connections_in_turn() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    for round in 0..100 {
        let mut raw = Raw::select(tool.local_address());
        if round % 2 == 0 {
            raw.write(&control(SeparateReq, 2));
        }
        raw.0.shutdown(std::net::Shutdown::Write).unwrap();
        raw.expect_end();
    }
}

#[test]
fn each_role_accepts_s1f13_with_a_whole_reply() {
    let host = Host::new(async {
        gem::Host::new(tercet_hsms::Link::listen(ANY_PORT, host_config()).await?)
    })
    .unwrap();
    let tool = tool(Model::default());
    let identity = item("<L <B 0> <L <A \"TERCET\"> <A \"1.0\">>>")
        .encode()
        .unwrap();
    for (address, reply) in [
        (host.local_address(), bytes("01022101000100")),
        (tool.local_address(), identity),
    ] {
        let mut raw = Raw::select(address);
        raw.expect("S1F13 W");
        raw.write(&data(&sml("S1F13 W <L>"), 1));
        assert_eq!(raw.expect("S1F14").1, reply);
    }
}

#[test]
fn a_peer_that_is_not_hsms_is_suspected_of_it() {
    for (answer, hint) in [(&[][..], "silent"), (&[5], "sent 05")] {
        let mut host = Simulated::active(Config::host());
        host.receive(answer);
        host.pass(5.0);
        assert_says(&host.error(), &["T6", "may not speak HSMS", "SECS-I", hint]);
    }
}

#[test]
fn links_are_independent_and_a_second_client_is_turned_away() {
    let pairs: Vec<_> = (0..20).map(|_| pair(Model::default())).collect();
    for (number, (_, tool)) in (0_u32..).zip(&pairs) {
        tool.set("Wafers", number).unwrap();
    }
    let second = Link::connect(pairs[1].1.local_address().unwrap(), host_config());
    assert_says(&second.err().unwrap(), &["status 3"]);
    pairs[0].0.close();
    for (number, (host, _)) in (0..).zip(&pairs).skip(1) {
        assert_eq!(host.status(&[10.into()]).unwrap(), [Item::u4(number)]);
    }
}

#[test]
fn a_bare_id_in_place_of_a_list_is_diagnosed() {
    let (host, _tool) = pair(Model::default());
    let error = host.request(&sml("S1F3 W <U2 1010>.")).unwrap_err();
    assert_says(&error, &["S9F7", "expected a list of SVID"]);

    let (listener, address) = listener();
    let t3 = Duration::from_millis(10);
    let impatient = Link::dial(
        address,
        Config {
            t3,
            ..host_config()
        },
    )
    .unwrap();
    let _silent = Raw::accept(&listener);
    impatient.selected().unwrap();
    let error = impatient.request(&sml("S1F3 W <U2 1010>.")).unwrap_err();
    assert_says(&error, &["T3", "expected a list of SVID"]);
}
