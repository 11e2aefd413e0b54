//! The protocol on a simulated clock.

use tercet_hsms::machine::{Event, State};
use tercet_hsms::{Config, ErrorKind, Timer};
use tercet_secs::{Header, Item, Message, SessionType::*};

use crate::support::*;

#[test]
fn a_session_has_the_standard_bytes() {
    let mut host = Simulated::active(Config::host());
    let mut tool = Simulated::passive(Config::equipment());
    let select = host.written();
    assert_eq!(select, bytes("0000000A FFFF 0000 0001 00000001"));
    tool.receive(&select);
    let selected = tool.written();
    assert_eq!(selected, bytes("0000000A FFFF 0000 0002 00000001"));
    host.receive(&selected);

    host.machine.request(&sml("S1F1 W"), 7, host.now).unwrap();
    let request = host.written();
    assert_eq!(request, bytes("0000000A 0000 8101 0000 00000002"));
    tool.receive(&request);
    let [Event::Selected, Event::Primary(header, _)] = tool.events()[..] else {
        panic!()
    };
    tool.machine.reply(header, Some(&item("<L>"))).unwrap();
    let reply = tool.written();
    assert_eq!(reply, bytes("0000000C 0000 0102 0000 00000002 0100"));
    host.receive(&reply);
    assert!(matches!(
        host.events()[..],
        [Event::Selected, Event::Reply(7, Ok(_))]
    ));

    host.machine.separate();
    tool.receive(&host.written());
    assert_says(&tool.error(), &["Separate.req"]);
    assert_eq!(tool.written(), b"");
}

#[test]
fn control_frames_get_the_standard_answers() {
    // Selected or not; the frame's header; the answer's header; the state afterwards.
    let cases = [
        (
            false,
            "0007 0000 0001 00000009",
            "0007 0000 0002 00000009",
            State::Selected,
        ),
        (
            true,
            "FFFF 0000 0001 00000009",
            "FFFF 0001 0002 00000009",
            State::Selected,
        ),
        (
            true,
            "FFFF 0000 0005 00000009",
            "FFFF 0000 0006 00000009",
            State::Selected,
        ),
        (
            true,
            "FFFF 0000 0003 00000009",
            "FFFF 0000 0004 00000009",
            State::Closed,
        ),
        (
            false,
            "FFFF 0000 0003 00000009",
            "FFFF 0001 0004 00000009",
            State::NotSelected,
        ),
        (
            true,
            "0002 0000 0008 00000009",
            "0002 0801 0007 00000009",
            State::Selected,
        ),
        (
            true,
            "0000 8101 0500 00000009",
            "0000 0502 0007 00000009",
            State::Selected,
        ),
        (
            true,
            "FFFF 0000 0006 00000009",
            "FFFF 0603 0007 00000009",
            State::Selected,
        ),
        (
            false,
            "FFFF 0000 0002 00000009",
            "FFFF 0203 0007 00000009",
            State::NotSelected,
        ),
        (
            false,
            "0000 8101 0000 00000009",
            "0000 0004 0007 00000009",
            State::NotSelected,
        ),
    ];
    for (selected, header, answer, state) in cases {
        let start = if selected {
            Simulated::selected
        } else {
            Simulated::passive
        };
        let mut side = start(Config::equipment());
        side.receive(&bytes(&format!("0000000A {header}")));
        assert_eq!(
            side.written(),
            bytes(&format!("0000000A {answer}")),
            "{header}"
        );
        assert_eq!(side.machine.state(), state, "{header}");
    }
}

#[test]
fn both_sides_may_select_at_once() {
    let mut a = Simulated::active(Config::host());
    let mut b = Simulated::active(Config::equipment());
    for _ in 0..2 {
        let (from_a, from_b) = (a.written(), b.written());
        a.receive(&from_b);
        b.receive(&from_a);
    }
    a.pass(20.0);
    assert!(matches!(a.events()[..], [Event::Selected]));
    assert!(matches!(b.events()[..], [Event::Selected]));
}

#[test]
fn a_refused_selection_gives_the_status() {
    let mut host = Simulated::active(Config::host());
    let mut tool = Simulated::passive(Config::equipment());
    tool.machine.set_occupied(true);
    tool.receive(&host.written());
    host.receive(&tool.written());
    assert_says(&host.error(), &["status 3", "another connection"]);
    assert_eq!(tool.machine.state(), State::Closed);
}

#[test]
fn each_timer_runs_out_on_time() {
    let mut asking = Simulated::selected(Config {
        linktest: None,
        ..Config::host()
    });
    asking.request("S1F1 W", 0);
    let mut halfway = Simulated::selected(Config::host());
    halfway.receive(&[0]);
    let cases = [
        (asking, 45.0, Timer::T3, State::Selected),
        (
            Simulated::active(Config::host()),
            5.0,
            Timer::T6,
            State::Closed,
        ),
        (
            Simulated::passive(Config::host()),
            10.0,
            Timer::T7,
            State::Closed,
        ),
        (halfway, 5.0, Timer::T8, State::Closed),
    ];
    for (mut side, seconds, timer, state) in cases {
        side.pass(seconds - 0.25);
        assert!(side.events().is_empty(), "{timer:?}");
        assert_eq!(
            side.machine
                .deadline()
                .map(|time| (time - side.now).as_millis()),
            Some(250)
        );
        side.pass(0.25);
        let error = side.error();
        assert_eq!(
            (error.kind(), side.machine.state()),
            (ErrorKind::Timeout(timer), state)
        );
        assert_says(&error, &[&format!("{timer:?} ran out")]);
    }
}

#[test]
fn t8_restarts_with_each_byte_and_rests_between_frames_and_in_a_pause() {
    let mut side = Simulated::selected(Config {
        linktest: None,
        ..Config::host()
    });
    for byte in data(&sml("S1F1 W"), 1) {
        side.pass(4.0);
        side.receive(&[byte]);
    }
    side.pass(1000.0);
    side.receive(&[0]);
    side.machine.set_paused(true, side.now);
    side.pass(1000.0);
    side.machine.set_paused(false, side.now);
    side.pass(4.0);
    assert_eq!(side.primaries().len(), 1);
}

#[test]
fn a_link_test_follows_silence_and_its_answer_keeps_the_link() {
    let mut side = Simulated::selected(Config::host());
    for _ in 0..3 {
        side.pass(29.0);
        assert_eq!(side.written(), b"");
        side.pass(1.0);
        let [(request, _)] = side.frames()[..] else {
            panic!()
        };
        assert_eq!(request.to_string(), "Linktest.req");
        side.receive(&control(LinktestRsp, request.system_bytes));
    }
    assert!(side.events().is_empty());
}

#[test]
fn a_request_with_our_system_bytes_is_not_a_reply() {
    let mut side = Simulated::selected(Config::host());
    let ours = side.request("S1F1 W", 1);
    side.receive(&data(&sml("S1F1 W"), ours.system_bytes));
    let timeout = Message::new(9, 9, Item::binary(ours.to_bytes()));
    side.receive(&data(&timeout, ours.system_bytes));
    assert_eq!(side.primaries().len(), 2);
}

#[test]
fn every_other_end_of_a_request_is_an_error_at_once() {
    let report = |function| {
        move |ours: Header| {
            data(
                &Message::new(9, function, Item::binary(ours.to_bytes())),
                99,
            )
        }
    };
    let reply = |text: &'static str| move |ours: Header| data(&sml(text), ours.system_bytes);
    let reject = |ours| {
        frame(
            Header {
                byte2: 0,
                byte3: 4,
                stype: 7,
                ..ours
            },
            &[],
        )
    };
    let garbled = |ours| {
        frame(
            Header {
                byte2: 1,
                byte3: 4,
                ..ours
            },
            &[1, 2],
        )
    };
    let cases: [(&dyn Fn(Header) -> Vec<u8>, _, _); 7] = [
        (&report(5), ErrorKind::Reported(5), "function 3"),
        (&report(7), ErrorKind::Reported(7), "body"),
        (&reply("S1F0"), ErrorKind::Aborted, "off-line"),
        (&reply("S2F4"), ErrorKind::Protocol, "S2F4"),
        (&reject, ErrorKind::Rejected(4), "not selected"),
        (&garbled, ErrorKind::Protocol, "bad body"),
        (
            &|_| control(SeparateReq, 5),
            ErrorKind::Closed,
            "Separate.req",
        ),
    ];
    for (answer, kind, words) in cases {
        let mut side = Simulated::selected(Config::host());
        let ours = side.request("S1F3 W <L>", 1);
        side.receive(&answer(ours));
        let Event::Reply(1, Err(error)) = side.events().remove(0) else {
            panic!("{words}")
        };
        assert_eq!(error.kind(), kind);
        assert_says(&error, &[words]);
    }
}

#[test]
fn a_report_is_never_answered_with_another() {
    let mut side = Simulated::selected(Config {
        device_id: 3,
        ..Config::equipment()
    });
    side.receive(&frame(
        Header {
            byte2: 9,
            byte3: 1,
            ..Header::default()
        },
        &[0xFF],
    ));
    assert_eq!(side.written(), b"");
}

#[test]
fn a_frame_over_the_limit_is_reported_and_passed_over() {
    let mut side = Simulated::selected(Config {
        max_frame: 100,
        ..Config::equipment()
    });
    let long = Message::request(7, 3, Item::binary(vec![0; 200]));
    for chunk in [data(&long, 1), data(&sml("S1F1 W"), 2)].concat().chunks(7) {
        side.receive(chunk);
    }
    assert_eq!(side.names(), ["S9F11"]);
    assert!(matches!(
        side.events()[..],
        [Event::Warning(_), Event::Primary(..)]
    ));
    assert_eq!(
        side.machine.send(&long).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert_eq!(side.written(), b"");
}

#[test]
fn a_peer_that_does_not_read_cannot_grow_the_output() {
    let config = Config {
        max_frame: 1000,
        ..Config::equipment()
    };
    let mut flooded = Simulated::selected(config.clone());
    let flood = control(LinktestReq, 1).repeat(1000);
    for _ in 0..200 {
        flooded.receive(&flood);
        assert!(flooded.machine.output().len() < 3 << 20);
    }
    assert_says(&flooded.error(), &["does not read"]);

    let mut stuck = Simulated::selected(config);
    stuck.machine.send(&sml("S1F1")).unwrap();
    stuck.machine.advance(0, stuck.now);
    stuck.pass(45.0);
    assert_says(&stuck.error(), &["took no bytes"]);
}

#[test]
fn settings_out_of_range_are_refused() {
    let now = std::time::Instant::now();
    let bad = [
        Config {
            device_id: 0x8000,
            ..Config::host()
        },
        Config {
            t3: std::time::Duration::MAX,
            ..Config::host()
        },
        Config {
            linktest: Some(std::time::Duration::ZERO),
            ..Config::host()
        },
        Config {
            max_open: 0,
            ..Config::host()
        },
    ];
    for config in bad {
        assert!(tercet_hsms::machine::Machine::<()>::passive(config, now).is_err());
    }
}

#[test]
fn damaged_streams_end_each_request_once_however_they_are_cut() {
    let mut random = fastrand::Rng::with_seed(1);
    let clean = [
        data(
            &sml("S6F11 W <L <U4 1> <U2 50> <L <L <U1 1> <L <F4 1.5>>>>>"),
            4,
        ),
        data(&sml("S1F2 <L>"), 1),
        control(LinktestReq, 5),
        data(&sml("S9F5 <B 0 0 0x81 1 0 0 0 0 0 2>"), 6),
        control(RejectReq, 3),
        control(SelectReq, 7),
    ]
    .concat();
    let mut streams: Vec<_> = cut_and_flipped(&clean).collect();
    for _ in 0..3000 {
        let mut stream = clean.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..stream.len());
            stream[at] = if random.bool() {
                random.u8(..)
            } else {
                random.u8(..12)
            };
        }
        streams.push(stream);
    }
    for stream in streams {
        let outcome = |cut: usize| {
            let mut side = Simulated::selected(Config {
                max_frame: 60,
                ..Config::equipment()
            });
            (0..3).for_each(|token| _ = side.request("S1F1 W", token));
            stream.chunks(cut).for_each(|chunk| side.receive(chunk));
            side.pass(100.0);
            let ended = side.events().into_iter().filter_map(|event| match event {
                Event::Reply(token, reply) => Some((token, reply.map_err(|error| error.kind()))),
                _ => None,
            });
            (ended.collect::<Vec<_>>(), side.written())
        };
        let whole = outcome(usize::MAX);
        assert_eq!(whole.0.len(), 3);
        assert_eq!(whole, outcome(random.usize(1..40)));
    }
}

#[test]
fn large_leaves_pass_whole_however_they_are_cut() {
    use tercet_secs::{LARGE, list};
    let leaf = |length| Item::binary((0..length).map(|n| (n % 251) as u8).collect::<Vec<_>>());
    // One leaf that is shared on both sides, two that are only sent so, and small frames between.
    let bodies = [
        list![],
        list!["R", leaf(LARGE), 7],
        list![],
        list![leaf(LARGE), leaf(LARGE + 1)],
        list![],
    ];
    for cut in [13, 4099, LARGE + 40, usize::MAX] {
        let [mut sender, mut receiver] = [(); 2].map(|()| Simulated::selected(Config::host()));
        let mut pass = |sender: &mut Simulated| {
            let count = sender.machine.output().len().min(cut);
            receiver.receive(&sender.machine.output()[..count]);
            sender.machine.advance(count, sender.now);
            count > 0
        };
        for body in &bodies {
            sender
                .machine
                .send(&Message::new(7, 3, body.clone()))
                .unwrap();
            pass(&mut sender);
        }
        while pass(&mut sender) {}
        let received = receiver
            .primaries()
            .into_iter()
            .filter_map(|message| message.body);
        assert!(received.eq(bodies.clone()), "{cut}");
    }
}
