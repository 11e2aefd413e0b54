use std::io::{self, Cursor};
use std::sync::mpsc;

use tercet_cloud::*;

use crate::support::*;

#[test]
fn each_frame_arrives_before_the_next_is_sent() {
    let (schema, frame) = scan(700, Coordinates::F32);
    let (receiving, sending) = io::pipe().unwrap();
    let (arrived, arrivals) = mpsc::channel();
    std::thread::scope(|scope| {
        let (schema, frame) = (&schema, &frame);
        scope.spawn(move || {
            let mut writer =
                Writer::stream(io::BufWriter::new(sending), schema.clone(), small()).unwrap();
            for _ in 0..3 {
                writer.write_now(frame).unwrap();
                writer.end_frame().unwrap();
                arrivals
                    .recv_timeout(std::time::Duration::from_secs(60))
                    .unwrap();
            }
            writer.finish().unwrap();
        });
        let mut reader = Reader::new(receiving, &ReadOptions::default()).unwrap();
        let (mut points, mut frames) = (Points::new(schema), 0);
        while let Some(event) = reader.read(&mut points).unwrap() {
            if event == Event::FrameEnd {
                assert_eq!(&points, frame);
                points.clear();
                frames += 1;
                arrived.send(()).unwrap();
            }
        }
        assert_eq!(frames, 3);
    });
}

#[test]
fn a_saved_stream_can_be_queried() {
    let (schema, points) = scan(4000, UTM);
    let mut writer = Writer::stream(Vec::new(), schema.clone(), small()).unwrap();
    writer.write(&points).unwrap();
    let (stream, summary) = writer.finish().unwrap();
    assert_eq!(
        (&stream[0x0c..0x18], &stream[0x4c..0x50]),
        (&[0xff; 12][..], &[0; 4][..])
    );
    let query = within(&[499_970.0, 3_899_970.0, 499_990.0, 3_899_990.0]);
    let (mut reader, file) = (
        open(&stream, query).unwrap(),
        encode(&schema, &points, small()).unwrap(),
    );
    assert_eq!((reader.has_toc(), reader.summary()), (false, &summary));
    assert_eq!(
        drain(&mut reader).unwrap(),
        drain(&mut open(&file, query).unwrap()).unwrap()
    );
}

#[test]
fn blobs_of_any_size_come_back_and_those_by_row_leave_queries() {
    let (schema, points) = scan(500, UTM);
    let mut noise = vec![0; (2 << 20) + 1];
    fastrand::Rng::with_seed(5).fill(&mut noise);
    let blobs = [
        blob("empty", false, Vec::new()),
        blob("noise", false, noise),
        blob("faces", true, vec![3; 3 << 20]),
    ];
    let mut writer = Writer::indexed(Cursor::new(Vec::new()), schema.clone(), small()).unwrap();
    writer.write(&points).unwrap();
    blobs
        .iter()
        .for_each(|blob| writer.write_blob(blob).unwrap());
    let file = writer.finish().unwrap().0.into_inner();
    assert!(file.len() < 3 << 20, "the faces are deflated");
    assert!(
        drain(&mut Reader::new(&file[..], &ReadOptions::default()).unwrap())
            .unwrap()
            .1
            == blobs
    );
    assert!(
        drain(&mut open(&file, Query::default()).unwrap())
            .unwrap()
            .1
            == blobs
    );
    assert!(
        drain(&mut open(&file, within(&[0.0; 4])).unwrap())
            .unwrap()
            .1
            == blobs[..2]
    );

    let mut unordered = Writer::stream(
        Vec::new(),
        schema,
        WriteOptions {
            any_order: true,
            ..small()
        },
    )
    .unwrap();
    assert!(
        unordered
            .write_blob(&blobs[2])
            .unwrap_err()
            .message()
            .contains("order")
    );
}

#[test]
fn a_writer_that_failed_cannot_finish() {
    let (schema, points) = scan(2000, UTM);
    let mut full_disk = [0; 1000];
    let mut writer = Writer::stream(&mut full_disk[..], schema, small()).unwrap();
    assert_eq!(writer.write(&points).unwrap_err().kind(), ErrorKind::Io);
    assert!(
        writer
            .finish()
            .unwrap_err()
            .message()
            .contains("failed earlier")
    );
}
