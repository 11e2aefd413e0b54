use tercet_cloud::{Error, ErrorKind};
use tercet_cloud_io::{Input, Job, Output};

use crate::las_file::*;
use crate::support::*;

fn sample(minor: u8, format: u8) -> LasFile {
    LasFile {
        vlrs: vec![
            ("LASF_Spec", 4, descriptor("range", 3, Some(0.1))),
            ("LASF_Projection", 34735, vec![1; 24]),
        ],
        evlrs: vec![("vendor", 1, vec![5; 20])],
        ..LasFile::new(minor, format, 3, 40)
    }
}

#[test]
fn a_cut_file_is_refused_and_the_old_output_stays() {
    let folder = Folder::new();
    folder.write("a.las", sample(2, 3).bytes());
    folder.write("out.sec", "old");
    for file in [folder.read("a.las"), folder.chain(&["a.las", "a.laz"])] {
        // The chunk table's last bytes are the range coder's padding.
        for len in (4..file.len() - 4).step_by(7) {
            folder.write("cut.las", &file[..len]);
            let error = folder
                .run(Job::default(), &["cut.las"], "out.sec")
                .unwrap_err();
            assert!(
                error.offset().is_some() && error.to_string().contains("cut.las"),
                "{len}: {error}"
            );
        }
    }
    assert_eq!(folder.read("out.sec"), b"old");
}

#[test]
fn points_that_the_header_does_not_count_are_kept_and_mentioned() {
    let (folder, mut file) = (Folder::new(), sample(2, 3).bytes());
    set(&mut file, 107, 0u32);
    folder.write("a.las", &file);
    let report = folder.run(Job::default(), &["a.las"], "a.sec").unwrap();
    assert!(report.notes[0].contains("1480 bytes follow the 0 points"));
    assert_eq!(folder.chain(&["a.sec", "b.las"]), file);
}

#[test]
fn mutated_files_are_refused_or_come_back() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(2));
    let convert = |input: Input, format: &str, job: Job| {
        let mut bytes = Vec::new();
        job.convert(
            [input],
            Output::stream("out", &mut bytes).with_format(format.parse().ok()),
        )
        .map(|_| bytes)
    };
    let piped = |bytes: &[u8]| Input::stream("in", std::io::Cursor::new(bytes.to_vec()));
    for (minor, format) in [(3, 5), (4, 10)] {
        folder.write("a.las", sample(minor, format).bytes());
        for file in [folder.read("a.las"), folder.chain(&["a.las", "a.laz"])] {
            for _ in 0..150 {
                let mut mutated = file.clone();
                for _ in 0..random.usize(1..4) {
                    let place = [
                        random.usize(90..260),
                        random.usize(..900),
                        file.len() - random.usize(1..120),
                    ][random.usize(..3)];
                    mutated[place] = [0, 0xff, random.u8(..)][random.usize(..3)];
                }

                let Ok(sec) = convert(Input::memory("bad", mutated.clone()), "sec", Job::default())
                else {
                    continue;
                };
                let las = convert(piped(&sec), "las", Job::default()).unwrap();
                assert!(las == mutated || mutated[104] >= 64);
                let mut narrow = query(&[1000.0, 2000.0, 1005.0, 2001.0]);
                narrow.read.columns = random.bool().then(|| vec!["intensity".into()]);
                convert(piped(&sec), "laz", narrow).unwrap();
            }
        }
    }
}

#[test]
fn salvage_gives_the_very_file_or_one_with_a_true_header() {
    let (folder, source) = (
        Folder::new(),
        LasFile {
            records: LasFile::new(4, 6, 3, 900).records,
            ..sample(4, 6)
        },
    );
    folder.write("a.las", source.bytes());
    let mut job = Job::default();
    job.write.chunk_points = 300;
    folder.run(job, &["a.las"], "a.sec").unwrap();
    let chunks = Input::path(folder.path("a.sec"))
        .open_indexed(&Default::default())
        .unwrap()
        .chunks()
        .to_vec();
    let (file, last) = (folder.read("a.sec"), &chunks[chunks.len() - 1]);
    let salvage = |damaged: &[u8]| {
        folder.write("bad.sec", damaged);
        let (_, losses) = Job::default()
            .salvage(
                Input::path(folder.path("bad.sec")),
                Output::path(folder.path("b.las")),
            )
            .unwrap();
        (folder.read("b.las"), losses)
    };

    let (whole, losses) = salvage(&[&[0; 200], &file[200..file.len() - 9]].concat());
    assert!(whole == source.bytes() && losses.is_complete());

    let (part, losses) = salvage(&file[..last.bytes.end as usize - 1]);
    assert_eq!(
        (records(&part).len() as u32, losses.total_points),
        (900 - last.points, Some(900))
    );
    assert_eq!(part[235..247], [0; 12], "the lost EVLR is not announced");
    assert_true_header(&part);
}

#[test]
fn a_cancelled_job_leaves_no_file_and_an_input_is_never_replaced() {
    let folder = Folder::new();
    folder.write("a.las", sample(2, 0).bytes());
    let cancel = |_| Err(Error::new(ErrorKind::Cancelled, "stopped"));
    let job = Job {
        progress: Some(&cancel),
        ..Job::default()
    };
    assert_eq!(
        folder.run(job, &["a.las"], "a.sec").unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    assert!(!folder.path("a.sec").exists());
    assert!(
        folder
            .run(Job::default(), &["a.las"], "a.las")
            .unwrap_err()
            .message()
            .contains("also an input")
    );
}
