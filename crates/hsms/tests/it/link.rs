//! The driver, on loopback sockets.

use std::time::{Duration, Instant};

use tercet_hsms::blocking::Link;
use tercet_hsms::{Config, ErrorKind, Event};
use tercet_secs::{Item, Message, SessionType::*};

use crate::support::*;

#[test]
fn a_port_alone_means_loopback() {
    for address in ["0", ":0"] {
        let link = Link::listen(address, tool_config()).unwrap();
        assert!(link.local_address().unwrap().ip().is_loopback());
    }
    let error = Link::connect("127.0.0.1", host_config()).err().unwrap();
    assert_says(&error, &["needs a port"]);
}

#[test]
fn a_link_that_is_down_says_why() {
    let (host, tool) = links();
    let taken = Link::listen(tool.local_address().unwrap(), tool_config());
    assert_eq!(taken.err().unwrap().kind(), ErrorKind::Connect);
    drop(host);
    next!(tool, Event::Closed(cause) => cause);
    assert_says(
        &tool.request(&sml("S1F1 W")).unwrap_err(),
        &["down", "Separate.req"],
    );
    tool.close();
    assert_says(&tool.selected().unwrap_err(), &["has been closed"]);
    assert!(tool.recv().is_none());
}

#[test]
fn reconnection_waits_for_t5() {
    let (listener, address) = listener();
    let t5 = Duration::from_millis(200);
    let _host = Link::dial(
        address,
        Config {
            t5,
            ..host_config()
        },
    )
    .unwrap();
    let first = Raw::accept(&listener);
    let dropped = Instant::now();
    drop(first);
    Raw::accept(&listener);
    assert!(dropped.elapsed() >= t5);
}

#[test]
fn link_tests_are_answered_while_the_application_is_away() {
    let (host, tool) = links();
    for _ in 0..20 {
        host.linktest().unwrap();
        tool.linktest().unwrap();
    }
}

#[test]
fn a_dropped_request_is_aborted() {
    let (host, tool) = links();
    let reply = host.start(&sml("S1F1 W")).unwrap();
    drop(next_message(&tool));
    assert_eq!(host.wait(reply).unwrap_err().kind(), ErrorKind::Aborted);
}

#[test]
fn a_reply_never_goes_to_a_later_connection() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let mut first = Raw::select(tool.local_address());
    first.write(&data(&sml("S1F1 W"), 2));
    let stale = next_message(&tool);
    drop(first);
    next!(tool, Event::Closed(cause) => cause);
    let mut second = Raw::select(tool.local_address());
    assert_eq!(
        tool.reply(stale, item("<L>")).unwrap_err().kind(),
        ErrorKind::Closed
    );
    second.write(&control(LinktestReq, 2));
    second.expect("Linktest.rsp");
}

#[test]
fn silent_connections_neither_block_nor_displace_a_peer() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let crowd = || {
        (0..40)
            .map(|_| Raw::connect(tool.local_address()))
            .collect::<Vec<_>>()
    };
    let mut before = crowd();
    let mut real = Raw::select(tool.local_address());
    let mut after = crowd();
    before[0].expect_end();
    after[0].expect_end();
    real.write(&control(LinktestReq, 2));
    real.expect("Linktest.rsp");
}

#[test]
fn a_full_queue_makes_the_peer_wait_and_loses_nothing() {
    let tool = Link::listen(
        ANY_PORT,
        Config {
            max_queue: 10_000,
            ..tool_config()
        },
    )
    .unwrap();
    let host = Link::connect(tool.local_address().unwrap(), host_config()).unwrap();
    let message = |number| Message::new(64, 1, Item::u4(vec![number; 10_000]));
    std::thread::scope(|scope| {
        scope.spawn(|| (0..500).for_each(|number| host.send(&message(number)).unwrap()));
        for number in 0..500 {
            assert_eq!(next_message(&tool).body, message(number).body);
        }
    });
}

#[test]
fn a_flood_of_warnings_is_counted_and_not_kept() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let mut raw = Raw::select(tool.local_address());
    raw.write(&data(&sml("S1F2"), 5).repeat(5000));
    for _ in 0..2 {
        raw.write(&control(LinktestReq, 2));
        raw.expect("Linktest.rsp");
    }
    let summary = next!(tool, Event::Warning(error) if error.kind() == ErrorKind::Limit => error);
    assert_says(&summary, &["4000 more"]);
}

#[test]
fn closing_sends_what_is_queued_first() {
    let (host, tool) = links();
    let large = Message::request(7, 3, Item::binary(vec![7; 8 << 20]));
    drop(host.start(&large).unwrap());
    drop(host);
    assert_eq!(next_message(&tool).body, large.body);
}

#[test]
fn threads_share_a_link_and_wait_for_room() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let config = Config {
        max_open: 2,
        ..host_config()
    };
    let host = &Link::connect(tool.local_address().unwrap(), config).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4_u32 {
            scope.spawn(move || {
                for number in 0..50 {
                    let request = Message::request(2, 25, Item::u4([thread, number]));
                    assert_eq!(host.request(&request).unwrap().body, request.body);
                }
            });
        }
        for _ in 0..200 {
            let mut request = next_message(&tool);
            let body = request.take_body();
            tool.reply(request, body).unwrap();
        }
    });
}

#[test]
fn the_end_of_the_runtime_fails_open_requests() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let runtime = tercet_hsms::blocking::Runtime::new().unwrap();
    let host = tercet_hsms::Link::connect(tool.local_address().unwrap(), host_config());
    let host = runtime.wait(host).unwrap();
    let reply = runtime.wait(host.start(&sml("S1F1 W"))).unwrap();
    drop(runtime);
    assert_eq!(tool.wait(reply).unwrap_err().kind(), ErrorKind::Closed);
}

/// With no link tests, nothing but the request itself can set the driver's timer.
#[test]
fn t3_runs_for_a_request_that_was_written_at_once() {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let t3 = std::time::Duration::from_millis(50);
    let host = Link::connect(
        tool.local_address().unwrap(),
        Config {
            t3,
            ..host_config()
        },
    )
    .unwrap();
    for _ in 0..2 {
        let request = sml("S1F1 W");
        let reply = host.inner().request(&request);
        let ended = host.wait(async { tokio::time::timeout(PATIENCE / 2, reply).await });
        assert_says(&ended.unwrap().unwrap_err(), &["T3 ran out"]);
    }
}
