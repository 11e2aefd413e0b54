import datetime

import pytest

from tercet import secs


def test_a_capture_gives_messages_with_their_latency_and_values(repository):
    events = list(secs.Trace(repository / "samples/secs/etcher.pcap"))
    report, reply = (event for event in events if event.message and event.message.stream == 6)
    assert (report.direction, report.values) == ("E->H", {"LotID": "LOT42", "Pressure": 21.5})
    assert (reply.answers, reply.latency, reply.link) == (report.place, 0.00025, 1)
    assert report.time == datetime.datetime(2027, 1, 15, 8, 0, 0, 3500, datetime.timezone.utc)
    assert secs.Message.from_sml(str(report)).body == report.message.body


def test_a_log_gives_values_by_id(repository):
    events = list(secs.Trace(repository / "samples/secs/host.log"))
    assert (events[2].values, events[2].time.tzinfo) == ({301: "LOT42", 302: 21.5}, None)
    assert events[-1].kind == "unanswered"


def test_a_missing_or_damaged_file_is_named(repository, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        secs.Trace(tmp_path / "absent")
    damaged = tmp_path / "damaged"
    damaged.write_bytes((repository / "samples/secs/etcher.pcap").read_bytes() + b"\xff" * 32)
    with pytest.raises(ValueError, match="damaged: byte"):
        list(secs.Trace(damaged))
