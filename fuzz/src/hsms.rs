use std::time::{Duration, Instant};

use tercet_hsms::Config;
use tercet_hsms::machine::{Event, Machine};
use tercet_hsms::trace::{Trace, Writer};
use tercet_secs::sml::Style;
use tercet_secs::{Catalog, Frame, Message};

/// The input is a byte of choices, then what a peer sends. How TCP cuts that up changes nothing.
pub fn frames(input: &[u8]) {
    let Some((&choices, stream)) = input.split_first() else {
        return;
    };
    let piece = 1 + usize::from(choices >> 2);
    assert_eq!(
        converse(choices, stream.chunks(piece)),
        converse(choices, [stream].into_iter())
    );
}

/// The events and the output of a machine that receives `pieces` and then waits for an hour.
fn converse<'a>(choices: u8, pieces: impl Iterator<Item = &'a [u8]>) -> (Vec<String>, Vec<u8>) {
    let now = Instant::now();
    let config = Config {
        max_frame: 1000,
        ..[Config::host, Config::equipment][usize::from(choices & 1)]()
    };
    let (mut machine, mut peer) = (
        Machine::active(config.clone(), now).unwrap(),
        Machine::passive(config, now).unwrap(),
    );
    let mut open = 0;
    if choices & 2 == 0 {
        peer.receive(machine.output(), now);
        machine.receive(peer.output(), now);
        for function in [1, 3] {
            let request = Message::request(1, function, None);
            machine.request(&request, (), now).unwrap();
            open += 1;
        }
    } else {
        machine = peer;
    }
    pieces.for_each(|piece| machine.receive(piece, now));
    machine.tick(now + Duration::from_secs(3600));

    let events: Vec<_> = std::iter::from_fn(|| machine.poll_event()).collect();
    let replies = events
        .iter()
        .filter(|event| matches!(event, Event::Reply(..)));
    assert_eq!(replies.count(), open, "each request ends exactly once");
    let mut unread = machine.output();
    while !unread.is_empty() {
        let frame = Frame::decode(unread, usize::MAX).unwrap().unwrap();
        unread = &unread[frame.encoded_len()..];
    }
    let events = events.iter().map(|event| match event {
        // The text quotes as many bytes as had arrived.
        Event::Closed(error) | Event::Reply((), Err(error)) => format!("{:?}", error.kind()),
        _ => format!("{event:?}"),
    });
    (events.collect(), machine.output().to_vec())
}

/// Whatever a trace yields can be written in each form, as text.
pub fn capture_or_log(file: &[u8]) {
    let Ok(trace) = Trace::new(file, Catalog::standard()) else {
        return;
    };
    let mut writer = Writer::new(Catalog::standard(), Style::default());
    for event in trace.flatten() {
        let mut text = Vec::new();
        writer.sml(&event, &mut text);
        writer.line(&event, &mut text);
        assert!(!text.contains(&0x1B), "a file must not steer the terminal");
        writer.json(&event, &mut text);
        String::from_utf8(text).unwrap();
    }
}
