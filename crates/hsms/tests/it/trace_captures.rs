use fastrand::Rng;
use tercet_hsms::trace::{Trace, Writer};
use tercet_secs::sml::{Options, Reader, Style};
use tercet_secs::{Catalog, Item, Message, SessionType, list};

use crate::trace_support::*;

fn session() -> Vec<Vec<u8>> {
    let mut tcp = Tcp::new(40000);
    let mut packets = tcp.open();
    packets.push(tcp.packet(HOST, ACK, &control(SessionType::SelectReq)));
    packets.push(tcp.packet(TOOL, ACK, &control(SessionType::SelectRsp)));
    // Both sides use the same system bytes, and the replies come in the other order.
    packets.extend(tcp.talk(
        "
        H 5 S1F1 W
        E 5 S1F1 W
        H 6 S1F99 W
        H 7 S2F17 W
        H 8 S1F17 W
        E 8 S1F0
        E 9 S9F5 <B 0 0 0x81 99 0 0 0 0 0 6>
        H 5 S1F2 <L>
        E 5 S1F2 <L <A 'ETCH-9'> <A '1'>>",
    ));
    packets.extend([tcp.packet(HOST, FIN, &[]), tcp.packet(TOOL, FIN, &[])]);
    packets
}

#[test]
fn replies_aborts_and_reports_are_paired_with_their_requests() {
    let expected = [
        "opened",
        "H->E Select.req",
        "E->H Select.rsp status 0 for 3",
        "H->E S1F1 W",
        "E->H S1F1 W",
        "H->E S1F99 W",
        "H->E S2F17 W",
        "H->E S1F17 W",
        "E->H S1F0 for 9",
        "E->H S9F5 for 7",
        "H->E S1F2 for 6",
        "E->H S1F2 for 5",
        "unanswered S2F17 W",
        "closed",
    ];
    assert_eq!(outline(&pcap(&session())), expected);
    let last = "2027-01-15T08:00:00.012000Z E->H S1F2 /* On-line data; link 1, device 0, system 5, packet 13; answers S1F1 W of packet 5 after 8.000 ms */";
    assert!(
        sml(&pcap(&session())).contains(last),
        "{}",
        sml(&pcap(&session()))
    );
}

#[test]
fn every_file_layout_and_link_layer_reads_the_same() {
    let expected = sml(&pcap(&session()));
    assert_eq!(sml(&pcapng(&session())), expected);
    let tagged = [&[0; 12][..], &[0x81, 0, 0, 5, 8, 0]].concat();
    let (cooked, cooked2) = (
        [&[0; 14][..], &[8, 0]].concat(),
        [&[8, 0][..], &[0; 18]].concat(),
    );
    for (link_type, header) in [
        (0, vec![2, 0, 0, 0]),
        (1, tagged),
        (113, cooked),
        (276, cooked2),
    ] {
        // Ethernet pads short packets.
        let packets: Vec<_> = session()
            .into_iter()
            .map(|ip| [header.clone(), ip, vec![0; 6]].concat())
            .collect();
        assert_eq!(sml(&pcap_of(link_type, &packets)), expected, "{link_type}");
    }
    let over_ipv6 = |ip: Vec<u8>| {
        [
            &[0x60, 0, 0, 0, 0, ip.len() as u8 - 20, 6, 64][..],
            &[0; 15],
            &ip[15..16],
            &[0; 15],
            &ip[19..],
        ]
        .concat()
    };
    assert_eq!(
        outline(&pcap(
            &session().into_iter().map(over_ipv6).collect::<Vec<_>>()
        )),
        outline(&pcap(&session()))
    );
    let radio = pcap_of(127, &session());
    let error = Trace::new(&radio[..], Catalog::standard())
        .unwrap()
        .next()
        .unwrap()
        .unwrap_err();
    assert!(error.to_string().contains("link type 127"));
}

#[test]
fn the_output_reads_back_as_sml_and_as_a_log() {
    let (capture, text) = (pcap(&session()), sml(&pcap(&session())));
    let entries: Vec<_> = Reader::new(&text, &Options::default())
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        entries
            .iter()
            .filter(|entry| entry.name().ends_with("H->E"))
            .count(),
        5
    );
    assert_eq!(messages(text.as_bytes()), messages(&capture));
}

fn reports(count: u32) -> Vec<Message> {
    let report = |number| Message {
        system_bytes: number,
        ..Message::request(
            6,
            11,
            list![
                number,
                10_u32,
                list![list![1_u8, Item::list(0..number % 40)]]
            ],
        )
    };
    (0..count).map(report).collect()
}

#[test]
fn segments_cut_repeated_and_shuffled_give_the_same_messages() {
    let sent = reports(1000);
    let stream: Vec<u8> = sent.iter().flat_map(frame).collect();
    for seed in 0..8 {
        let (mut rng, mut tcp) = (Rng::with_seed(seed), Tcp::new(40000));
        let opening = tcp.open();
        let (mut packets, mut start, first) = (Vec::new(), 0, tcp.next[HOST]);
        while start < stream.len() {
            let end = stream
                .len()
                .min(start + rng.usize(1..[4, 300][seed as usize / 2 % 2]));
            // Some segments repeat bytes of the ones before them.
            let from = start.saturating_sub([0, 0, 0, 20][rng.usize(..4)]);
            tcp.next[HOST] = first.wrapping_add(from as u32);
            packets.extend(vec![
                tcp.packet(HOST, ACK, &stream[from..end]);
                1 + usize::from(rng.u8(..8) == 0)
            ]);
            start = end;
        }
        packets.chunks_mut(6).for_each(|nearby| rng.shuffle(nearby));
        let packets = if seed % 2 == 0 {
            [opening, packets].concat()
        } else {
            packets
        };
        assert!(messages(&pcap(&packets)) == sent, "seed {seed}");
    }
}

#[test]
fn a_reply_that_overtakes_its_request_still_follows_it() {
    let mut tcp = Tcp::new(40000);
    let mut packets = [tcp.open(), tcp.talk("H 1 S1F17 W\nE 1 S1F18 <B 0>")].concat();
    packets.swap(2, 3);
    assert_eq!(
        outline(&pcap(&packets)),
        ["opened", "H->E S1F17 W", "E->H S1F18 for 4"]
    );
}

#[test]
fn a_capture_may_start_at_any_byte() {
    let sent = &reports(40)[37..];
    let stream: Vec<u8> = sent.iter().flat_map(frame).collect();
    for start in 1..frame(&sent[0]).len() {
        let mut tcp = Tcp::new(40000);
        let packets: Vec<_> = stream[start..]
            .chunks(50)
            .map(|piece| tcp.packet(TOOL, ACK, piece))
            .collect();
        assert_eq!(messages(&pcap(&packets)), sent[1..]);
        assert_eq!(
            outline(&pcap(&packets))[1],
            format!("lost {}", frame(&sent[0]).len() - start)
        );
    }
}

#[test]
fn a_missing_segment_costs_only_its_message() {
    let (sent, mut tcp) = (reports(3000), Tcp::new(40000));
    let mut packets = tcp.open();
    for report in &sent {
        packets.extend(
            frame(report)
                .chunks(100)
                .map(|piece| tcp.packet(TOOL, ACK, piece)),
        );
        if report.system_bytes == 39 {
            packets.remove(packets.len() - 2);
        }
        packets.push(tcp.packet(HOST, ACK, &frame(&report.reply(Item::binary([0])))));
    }
    let lines = outline(&pcap(&packets));
    let lost = format!("lost {}", frame(&sent[39]).len());
    let unusual: Vec<_> = lines
        .iter()
        .filter(|line| !line.contains(" W") && !line.contains(" for "))
        .collect();
    assert_eq!(
        (lines.len(), unusual),
        (
            6001,
            vec![&"opened".to_owned(), &"H->E S6F12".to_owned(), &lost]
        )
    );
}

#[test]
fn a_bad_body_spoils_only_its_own_frame() {
    let mut tcp = Tcp::new(40000);
    let mut packets = [tcp.open(), tcp.talk("H 1 S1F17 W\nE 1 S1F18 <B 0>")].concat();
    packets.push(tcp.packet(
        HOST,
        ACK,
        b"\0\0\0\x0F\0\0\x81\x03\0\0\0\0\0\x02\x01\x02\xA5\x01\x05",
    ));
    packets.extend(tcp.talk("E 9 S9F7 <B 0 0 0x81 3 0 0 0 0 0 2>"));
    packets.push(tcp.packet(HOST, ACK, &[0xFF; 20]));
    packets.extend(tcp.talk("H 3 S1F15 W"));
    assert_eq!(
        outline(&pcap(&packets))[3..],
        [
            "malformed S1F3 W",
            "E->H S9F7 for 5",
            "lost 20",
            "H->E S1F15 W",
            "unanswered S1F15 W"
        ]
    );
}

#[test]
fn other_protocols_are_not_taken_for_hsms() {
    let (mut rng, mut tcp) = (Rng::with_seed(1), Tcp::new(443));
    // Small big-endian integers, as in NFS, come closest to a frame's header.
    let mut noise = |index: usize| -> Vec<u8> {
        let word = |_| {
            if index.is_multiple_of(2) {
                rng.u32(..)
            } else {
                [0, 10, rng.u32(..600)][rng.usize(..3)] | 0x100 & rng.u32(..)
            }
        };
        (0..300).map(word).flat_map(u32::to_be_bytes).collect()
    };
    let packets: Vec<_> = (0..200)
        .map(|index| tcp.packet(index / 2 % 2, ACK, &noise(index)))
        .collect();
    assert_eq!(outline(&pcap(&packets)), [""; 0]);
}

#[test]
fn values_are_labelled_by_the_definition_in_force() {
    let report = "E 9 S6F11 <L <U1 0> <U2 50> <L <L <U4 1> <L <L <U1 0>> <A 'x'>>>>>";
    let (mut first, mut second) = (Tcp::new(40000), Tcp::new(40001));
    let mut packets = first.open();
    packets.extend(first.talk(&format!(
        "{report}
        H 1 S2F33 W <L <U1 0> <L <L <U1 1> <L <U2 301> <A 'LOT'>>>>>
        E 1 S2F34 <B 0>
        H 2 S2F33 W <L <U1 0> <L <L <U1 1> <L <U2 7> <U2 8>>>>>
        E 2 S2F34 <B 3>
        {report}
        E 3 S1F12 <L <L <U4 301> <A 'Slots'> <A>>>
        E 4 S1F24 <L <L <U4 50> <A 'Loaded'> <L>>>"
    )));
    packets.extend(second.open());
    packets.extend(second.talk(&format!(
        "{report}
        H 5 S1F3 W <L <U2 301>>
        E 5 S1F4 <L <U1 2>>
        H 6 S2F33 W <L <U1 0> <L>>
        E 6 S2F34 <B 0>
        {report}"
    )));
    let text = sml(&pcap(&packets));
    let lines: Vec<_> = text
        .lines()
        .filter(|line| line.contains("E->H S6F11"))
        .collect();
    let expected = [
        ["/* V */", "\"x\"> /* V */"],
        ["/* VID 301 */", "\"x\"> /* VID LOT */"],
        ["/* VID 301 Slots */", "/* CEID Loaded */"],
        ["/* V */", "\"x\"> /* V */"],
    ];
    assert_eq!(lines.len(), expected.len());
    for (line, labels) in lines.iter().zip(expected) {
        assert!(labels.iter().all(|label| line.contains(label)), "{line}");
    }
    assert!(text.contains("<U1 [1] 2> /* VID 301 Slots */"), "{text}");
}

#[test]
fn a_reused_port_is_a_new_link_and_a_late_repeat_is_not() {
    let mut again = Tcp {
        next: [5, 5],
        ..Tcp::new(40000)
    };
    let packets = [
        session(),
        vec![session()[4].clone()],
        again.open(),
        again.talk("H 1 S1F15"),
    ]
    .concat();
    assert_eq!(
        outline(&pcap(&packets))[13..],
        ["closed", "opened", "H->E S1F15"]
    );
}

#[test]
fn a_file_cut_short_gives_what_it_has_and_says_so() {
    for file in [pcap(&session()), pcapng(&session())] {
        let lines = outline(&file[..file.len() - 5]);
        assert_eq!((lines.len(), lines[13].as_str()), (14, "malformed"));
    }
}

fn sound_files() -> [Vec<u8>; 4] {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples/secs");
    let sample = |name| std::fs::read(samples.join(name)).unwrap();
    [
        pcap(&session()),
        pcapng(&session()),
        sample("etcher.pcap"),
        sample("host.log"),
    ]
}

/// Whatever the file holds, what is written of it is SML, and JSON.
fn check_output(file: &[u8]) {
    let Ok(trace) = Trace::new(file, Catalog::standard()) else {
        return;
    };
    let mut writer = Writer::new(Catalog::standard(), Style::default());
    let (mut text, mut line) = (Vec::new(), Vec::new());
    for event in trace.flatten() {
        writer.sml(&event, &mut text);
        line.clear();
        writer.json(&event, &mut line);
        serde_json::from_slice::<serde::de::IgnoredAny>(&line).unwrap();
    }
    text.extend(b"S1F1.");
    let mut entries = Reader::new(&text, &Options::default());
    assert!(
        entries.all(|entry| entry.is_ok()),
        "{}",
        text.escape_ascii()
    );
}

#[test]
fn files_cut_and_flipped_at_every_place() {
    for file in sound_files() {
        crate::support::cut_and_flipped(&file).for_each(|file| check_output(&file));
    }
}

#[test]
fn damage_never_panics() {
    let (files, mut rng) = (sound_files(), Rng::with_seed(2));
    for round in 0..8000 {
        let mut file: Vec<u8> = files[round % 4].clone();
        for _ in 0..rng.usize(1..6) {
            let (at, from) = (rng.usize(..file.len()), rng.usize(..file.len() - 8));
            match rng.u8(..8) {
                0 => drop(file.splice(at..at, file[from..from + rng.usize(..8)].to_vec())),
                1 => file[at] = [0, 0xFF, 0x80][rng.usize(..3)],
                2 | 3 => file[at] = file[from],
                _ => file[at] ^= 1 << rng.u8(..8),
            }
        }
        check_output(&file);
    }
}

#[test]
fn a_link_with_too_many_open_requests_does_not_cost_another_its_answers() {
    let (mut flooded, mut sound) = (Tcp::new(40000), Tcp::new(40001));
    let mut packets = [flooded.open(), sound.open()].concat();
    let requests = (0..1 << 17).flat_map(|system_bytes| {
        frame(&Message {
            system_bytes,
            ..Message::request(2, 17, None)
        })
    });
    let requests: Vec<_> = requests.collect();
    packets.extend(
        requests
            .chunks(14_000)
            .map(|bytes| flooded.packet(HOST, ACK, bytes)),
    );
    packets.extend(sound.talk("H 1 S1F17 W\nH 2 S1F17 W\nE 1 S1F18 <B 0>\nE 2 S1F18 <B 0>"));
    let lines = outline(&pcap(&packets));
    let count = |start| lines.iter().filter(|line| line.starts_with(start)).count();
    assert_eq!(
        ["E->H S1F18 for", "unanswered S1F17", "unanswered S2F17"].map(count),
        [2, 0, 1 << 17]
    );
}

#[test]
fn a_request_after_a_reset_is_unanswered_when_the_port_is_used_again() {
    const RST: u8 = 0x04;
    let mut tcp = Tcp::new(40000);
    let mut packets = tcp.open();
    packets.extend(tcp.talk("H 1 S1F17 W"));
    packets.push(tcp.packet(TOOL, RST, &[]));
    packets.extend(tcp.talk("H 2 S2F17 W"));
    packets.extend(tcp.open());
    assert!(outline(&pcap(&packets)).contains(&"unanswered S2F17 W".into()));
}
