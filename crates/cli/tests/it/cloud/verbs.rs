use std::io::{Read, Write};

use serde_json::Value;

use crate::support::{Ran, Scratch, repository, shared};

const CORNER: &str = "500020,4100020,500060,4100060";

fn cloud(scratch: &Scratch, line: &str) -> Ran {
    scratch.run(
        &["cloud"]
            .into_iter()
            .chain(line.split(' '))
            .collect::<Vec<_>>(),
    )
}

/// A folder with the sample as scan.laz, scan.sec and scan.las.
fn with_sample() -> Scratch {
    let scratch = Scratch::new();
    std::fs::copy(
        repository("samples/cloud/scan.laz"),
        scratch.path("scan.laz"),
    )
    .unwrap();
    cloud(&scratch, "encode scan.laz -o scan.sec").exits(0);
    cloud(&scratch, "decode scan.sec -o scan.las").exits(0);
    scratch
}

fn show(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&cloud(scratch, &format!("show {file} --json")).exits(0)).unwrap()
}

#[test]
fn las_goes_through_pipes_and_back_byte_for_byte() {
    let scratch = with_sample();
    let las = scratch.read("scan.las");
    let stream = scratch
        .pipe(
            &[
                "cloud", "encode", "-", "-o", "-", "--curve", "morton", "--window", "30000",
            ],
            &las,
        )
        .stdout;
    assert!(
        scratch
            .pipe(&["cloud", "decode", "-", "-o", "-"], &stream)
            .stdout
            == las
    );
    let shown: Value = serde_json::from_str(
        &scratch
            .pipe(&["cloud", "show", "-", "--json"], &stream)
            .exits(0),
    )
    .unwrap();
    assert_eq!(
        (&shown["indexed"], &shown["curve"], &shown["windows"]),
        (&false.into(), &"morton".into(), &4.into())
    );
    assert!(scratch.read("scan.sec").len() < scratch.read("scan.laz").len());
}

#[test]
fn show_accounts_for_every_byte() {
    let scratch = with_sample();
    let shown = show(&scratch, "scan.sec");
    let parts = ["columns", "overhead"]
        .into_iter()
        .flat_map(|list| shown[list].as_array().unwrap())
        .chain([&shown["geometry"]]);
    assert_eq!(
        parts
            .map(|part| part["bytes"].as_u64().unwrap())
            .sum::<u64>(),
        scratch.read("scan.sec").len() as u64
    );
    let text = cloud(&scratch, "show scan.sec").exits(0);
    assert!(
        text.contains("gps_time")
            && text.contains("bits/point")
            && text.contains("4100000 to 4100120"),
        "{text}"
    );
}

#[test]
fn each_kind_of_query_selects_and_bad_ones_are_explained() {
    let scratch = with_sample();
    let count = |condition: &str| {
        cloud(&scratch, &format!("query scan.sec {condition} -o part.sec")).exits(0);
        show(&scratch, "part.sec")["points"].as_u64().unwrap()
    };
    let all = show(&scratch, "scan.sec")["points"].as_u64().unwrap();
    assert_eq!(count("--box -1e9,-1e9,-inf,1e9,1e9,inf"), all);
    assert_eq!(count("--time 400000,400000.00001"), 1);
    assert!(
        count(&format!("--box {CORNER} --time 0,400000.5")) < count(&format!("--box {CORNER}"))
    );
    for region in [
        "--radius 500060,4100060,212,10",
        "--frustum 500000,4100000,260,500060,4100060,210,20,1.5,1,500",
    ] {
        assert!((1..all / 2).contains(&count(region)));
    }
    cloud(&scratch, "query scan.sec --box 1,2,3 -o part.las").refuses(&["XMIN", "3 numbers"]);
    cloud(&scratch, "query scan.sec --box 9,0,1,1 -o part.las").refuses(&["minima first"]);
    cloud(&scratch, "query scan.sec -o part.las").refuses(&["--box"]);
    cloud(
        &scratch,
        &format!("query scan.las --box {CORNER} -o part.las"),
    )
    .refuses(&["scan.las", "not a .sec file"]);
}

#[test]
fn damage_fails_verify_stops_decode_and_is_salvaged() {
    let scratch = with_sample();
    assert!(
        cloud(&scratch, "verify scan.sec")
            .exits(0)
            .contains("intact")
    );
    let mut file = scratch.read("scan.sec");
    file[5000] ^= 4;
    scratch.write("bad.sec", &file);
    assert!(
        cloud(&scratch, "verify scan.sec bad.sec")
            .exits(1)
            .contains("bad.sec: chunk 0 at byte")
    );
    let verdict: Value =
        serde_json::from_str(&cloud(&scratch, "verify bad.sec --json").exits(1)).unwrap();
    assert_eq!(verdict["chunk"], 0);
    cloud(&scratch, "verify missing.sec").refuses(&["missing.sec"]);
    cloud(&scratch, "decode bad.sec -o out.las").refuses(&["chunk 0", "--salvage"]);
    assert!(!scratch.path("out.las").exists());
    let salvaged = cloud(&scratch, "decode bad.sec --salvage -o out.las");
    assert!(
        salvaged.status == 0 && salvaged.stderr.contains("lost chunk 0"),
        "{}",
        salvaged.stderr
    );
    cloud(&scratch, "encode out.las -o out.sec").exits(0);
    assert!(salvaged.stderr.contains(&format!(
        "recovered {} of",
        show(&scratch, "out.sec")["points"]
    )));
}

#[test]
fn a_folder_of_tiles_is_encoded_one_by_one_or_merged_and_queried() {
    let scratch = with_sample();
    std::fs::create_dir(scratch.path("tiles")).unwrap();
    cloud(
        &scratch,
        "query scan.sec --box 0,0,1e9,4100050 -o tiles/south.LAS",
    )
    .exits(0);
    cloud(
        &scratch,
        "query scan.sec --box 0,4100050.001,1e9,1e9 -o tiles/upper.laz",
    )
    .exits(0);
    cloud(&scratch, "encode tiles -o secs/").exits(0);
    cloud(&scratch, "encode tiles -o merged.sec").exits(0);
    let answer =
        |input: &str| cloud(&scratch, &format!("query {input} --box {CORNER} -o -")).stdout;
    let expected = answer("scan.sec");
    assert!(
        expected.len() > 100_000 && answer("secs") == expected && answer("merged.sec") == expected
    );

    scratch.write("tiles/broken.las", "LASF");
    cloud(&scratch, "encode tiles -o again/").refuses(&["broken.las", "1 of 3"]);
    assert!(scratch.path("again/upper.sec").exists());
    cloud(&scratch, "encode scan.las scan.laz -o secs").refuses(&["would both become"]);
}

#[test]
fn a_frame_is_sent_while_the_input_is_still_open() {
    let scratch = with_sample();
    let las = scratch.read("scan.las");
    let mut sender = scratch
        .command(&["cloud", "encode", "-", "-o", "-", "--frame", "100"])
        .spawn()
        .unwrap();
    let mut receiver = scratch
        .command(&["cloud", "decode", "-", "-o", "-"])
        .stdin(sender.stdout.take().unwrap())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        sender.stdin.take().unwrap(),
        receiver.stdout.take().unwrap(),
    );
    for frame in [&las[..375 + 3600], &las[375 + 3600..][..3600]] {
        input.write_all(frame).unwrap();
        let mut arrived = vec![0; frame.len()];
        output.read_exact(&mut arrived).unwrap();
        assert!(arrived == frame);
    }
    drop(input);
    assert_eq!(
        [sender, receiver].map(|mut child| child.wait().unwrap().code()),
        [Some(2); 2],
        "both see the cut"
    );
}

#[test]
fn curvature_is_stored_and_offered_as_normals() {
    let scratch = with_sample();
    cloud(
        &scratch,
        &format!("query scan.sec --box {CORNER} -o part.las"),
    )
    .exits(0);
    cloud(&scratch, "encode part.las --curvature -o part.sec").exits(0);
    assert!(cloud(&scratch, "decode part.sec -o -").stdout == scratch.read("part.las"));
    cloud(&scratch, "decode part.sec --normals -o normals.sec").exits(0);
    let columns = cloud(&scratch, "show normals.sec").exits(0);
    assert!(columns.contains("nz ") && !columns.contains("tensor_xx"));
    cloud(&scratch, "encode part.las --curvature 2 -o part.sec").refuses(&["3 to 256"]);
    cloud(&scratch, "decode scan.sec --normals -o out.las").refuses(&["no curvature"]);
}

#[test]
fn a_cloud_is_drawn_alike_from_each_format() {
    let scratch = with_sample();
    cloud(&scratch, "preview scan.las -o las.png").exits(0);
    cloud(&scratch, "preview scan.sec -o sec.png").exits(0);
    let picture = scratch.read("sec.png");
    assert!(picture.starts_with(b"\x89PNG") && picture == scratch.read("las.png"));
}

#[test]
fn mistakes_are_named() {
    let scratch = with_sample();
    cloud(&scratch, "encode scan.las -o out.laz").refuses(&["use decode"]);
    cloud(&scratch, "encode scan.sec -o scan.sec").refuses(&["also an input"]);
    cloud(&scratch, "encode scan.las -o out.sec --precision -1").refuses(&["positive"]);
    cloud(&scratch, "decode scan.sec -o out.doc").refuses(&["out.doc", "las, laz"]);
    cloud(&scratch, "decode scan.sec -o out.las --columns colour").refuses(&["colour", "red"]);
}

#[test]
fn a_file_of_no_points_goes_through_every_verb() {
    let scratch = with_sample();
    cloud(&scratch, "query scan.sec --box 0,0,1,1 -o none.las").exits(0);
    let public = shared("cloud/data/small/no-points.las").map(|path| std::fs::read(path).unwrap());
    for las in [scratch.read("none.las")].into_iter().chain(public) {
        scratch.write("none.las", &las);
        for line in [
            "encode none.las -o none.sec",
            "show none.sec",
            "verify none.sec",
            "query none.sec --radius 0,0,0,9 -o q.laz",
            "decode none.sec --salvage -o s.las",
            "decode none.sec -o back.las",
        ] {
            cloud(&scratch, line).exits(0);
        }
        assert!(scratch.read("back.las") == las && scratch.read("s.las") == las);
    }
}
