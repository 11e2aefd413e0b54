use std::io::Read;

use tercet_cloud::{Coordinates, Error, ErrorKind, Points, Schema, Type, Values};
use tercet_cloud_io::{Format, Input, Job, Output, Progress};

use crate::formats::*;
use crate::support::load;

const CSV: &str =
    "id,X,Y,Z,Intensity\n1,289814.15,4320978.60,-0.50,0\n2,289814.64,4320978.84,170.00,300\n";
const PTS: &str = "2\n3.980972 -2.006119 -0.010080 -1035 97 59 38\n-25.050461 -2.689682 -0.124985 -1164 32 19 11\n";

#[test]
fn tidy_text_comes_back_byte_for_byte() {
    let european = format!(
        "Site 7\r\n{}",
        CSV.replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n")
    );
    for (file, format) in [
        (CSV, "csv"),
        (&european, "csv"),
        (PTS, "pts"),
        ("1 2 3\n4 5 6\n", "xyz"),
        ("", "xyz"),
        ("0\n", "pts"),
    ] {
        assert_eq!(text(&chain(file, &[format, "sec", format])), file);
    }
}

#[test]
fn text_is_read_as_people_save_it() {
    let (schema, points) = read(CSV, "csv");
    assert_eq!(points.position(&schema, 0), [289_814.15, 4_320_978.6, -0.5]);
    assert_eq!(points.columns[1], Values::from(vec![0u16, 300]));
    for saved in [
        format!("\u{feff}{}", CSV.replace('\n', "\r\n")),
        format!("Survey of 2 May\n\n{}\n,,,,\n", CSV.replace(',', " , ")),
        CSV.replace(',', "\t").replace('.', ",").to_lowercase(),
        CSV.replace(',', "   ")
            .replace("X   Y   Z", "Easting Northing Elevation"),
        CSV.replace("X,Y,Z", "X (m),Y (m),Z (m)")
            .replace(",300\n", ",\"300\""),
        CSV.replace('\n', "\r"),
        format!("//{}", CSV.replacen('\n', "\n2\n", 1)),
    ] {
        assert_eq!(read(&saved, "csv").1, points, "{saved:?}");
    }
}

#[test]
fn a_late_value_decides_the_type() {
    let file = "1 2 3 4 5 6\n".repeat(400_000) + "1 2 3 0.5 -7 9007199254740993\n";
    let (schema, points) = read(&file, "xyz");
    assert_eq!(
        schema
            .columns
            .iter()
            .map(|column| column.kind)
            .collect::<Vec<_>>(),
        [Type::F64, Type::I16, Type::I64]
    );
    assert_eq!(
        (
            points.columns[0].get_f64(0),
            points.columns[0].get_f64(400_000)
        ),
        (4.0, 0.5)
    );
    assert_eq!(
        points.columns[2].as_slice::<i64>().unwrap()[400_000],
        (1 << 53) + 1
    );
    assert!(
        read_error(file + "1 2\n", "xyz")
            .message()
            .starts_with("line 400002: column 3")
    );
}

#[test]
fn random_doubles_and_wide_integers_come_back() {
    let (mut schema, mut points) = noise(5000, &[Type::U64, Type::I64, Type::F64]);
    schema.coordinates = Coordinates::F64;
    points.xyz = points.xyz.map(|axis| axis.to_f64().into());
    for format in ["xyz", "csv"] {
        let (found, again) = read(write(&schema, &points, format).unwrap(), format);
        assert!(
            found.columns == schema.columns && again == points,
            "{format}"
        );
    }
}

#[test]
fn a_grid_is_written_with_its_own_decimals() {
    let schema = Schema::new(
        Coordinates::Grid {
            scale: [0.01, 0.001, 0.25],
            offset: [500_000.0, 0.0, 0.0],
        },
        Vec::new(),
    );
    let points = Points {
        xyz: [35, -7, 2].map(|index: i32| vec![index].into()),
        columns: Vec::new(),
    };
    assert_eq!(
        text(&write(&schema, &points, "xyz").unwrap()),
        "500000.35 -0.007 0.50\n"
    );
}

#[test]
fn pts_has_scans_and_fixed_columns() {
    let (schema, points) = read(PTS.repeat(2), "pts");
    assert_eq!(
        (names(&schema), points.len()),
        (vec!["intensity", "red", "green", "blue"], 4)
    );
    assert!(
        read_error(PTS.replacen('2', "3", 1), "pts")
            .message()
            .contains("declares 3 points, and has 2")
    );
    let error = convert_with(Default::default(), CSV, "csv", "pts").unwrap_err();
    assert!(
        error.kind() == ErrorKind::Lossy && error.message().contains("no place for id"),
        "{error}"
    );
    assert!(
        text(&convert_with(accepting_loss(), CSV, "csv", "pts").unwrap()).ends_with(" 170 300\n")
    );
}

#[test]
fn an_empty_cell_is_nan_and_a_missing_one_an_error() {
    for cell in [",", ",NA", ",#N/A"] {
        let (_, points) = read(CSV.replace(",300", cell), "csv");
        assert!(points.columns[1].get_f64(1).is_nan());
    }
    assert!(
        read_error(CSV.replace(",300", ""), "csv")
            .message()
            .starts_with("line 3: column 5 is empty")
    );
    assert!(
        read_error(CSV.replace("300", "tree"), "csv")
            .message()
            .contains("\"tree\"")
    );
}

#[test]
fn a_spreadsheet_error_is_no_comment() {
    for cell in ["#N/A", "#DIV/0!", "#NAME?"] {
        let error = read_error(format!("x,y,z\n1,2,3\n{cell},5,6\n"), "csv");
        assert!(error.message().starts_with("line 3: column 1"), "{error}");
    }
}

#[test]
fn a_name_is_never_a_formula() {
    assert!(
        text(&chain("x y z =cmd()\n1 2 3 4\n", &["xyz", "csv"])).starts_with("x,y,z,'=cmd()\n")
    );
}

#[test]
fn damage_never_panics() {
    mutate(CSV.as_bytes(), "csv");
    mutate(PTS.as_bytes(), "pts");
}

const SURVEY: &str =
    "1,5000.25,4000.50,100.5,IP\nCP2,5001.25,4001.50,101.5,oak, 12 in\n3,5002.25,4002.50,102.5\n";

/// The CSV file that `file` becomes when losses are accepted, and the notes.
fn with_loss(file: &str, format: &str) -> (String, Vec<String>) {
    let mut bytes = Vec::new();
    let output = Output::memory(&mut bytes).with_format(Some(Format::Csv));
    let report = accepting_loss().convert([input(file, format)], output);
    (text(&bytes), report.unwrap().notes)
}

#[test]
fn a_column_of_words_is_left_out_only_with_consent() {
    let file = format!("Name,N,E,Z,Code\n{SURVEY}");
    let error = read_error(&file, "csv");
    assert_eq!(error.kind(), ErrorKind::Lossy);
    assert!(
        error
            .message()
            .starts_with("line 3: column 1 holds \"CP2\""),
        "{error}"
    );
    assert!(error.message().ends_with("the column \"Name\""), "{error}");
    let (csv, notes) = with_loss(&file, "csv");
    assert!(csv.starts_with("N,E,Z\n5000.25,4000.50,100.5\n"), "{csv}");
    assert!(notes.len() == 2 && notes[1].starts_with("the column \"Code\" was left out"));
}

#[test]
fn a_late_word_is_refused_or_takes_its_whole_column() {
    // The word comes after the first round of blocks.
    let file =
        "1.5 2.5 3.5 4.000000000000000000000000000000001\n".repeat(360_000) + "1.5 2.5 3.5 oak\n";
    assert_eq!(read_error(&file, "xyz").kind(), ErrorKind::Lossy);
    let (csv, notes) = with_loss(&file, "xyz");
    assert!(csv == "x,y,z\n".to_owned() + &"1.5,2.5,3.5\n".repeat(360_001));
    assert!(notes[0].starts_with("column 4 was left out (line 360001"));
}

#[test]
fn a_list_of_numbered_points_is_never_guessed_at() {
    let numbered = SURVEY.replace("CP2", "2");
    for file in [SURVEY, &numbered] {
        let error = convert_with(accepting_loss(), file, "csv", "csv").unwrap_err();
        assert!(error.message().contains("pnezd or penzd"), "{error}");
    }
    let plain = "1 5000.25 4000.5 100.5\n2 5001.25 4001.5 101.5\n";
    assert!(with_loss(plain, "xyz").1[0].contains("pnezd or penzd"));
    for (format, position) in [
        ("pnezd", [4000.5, 5000.25, 100.5]),
        ("penzd", [5000.25, 4000.5, 100.5]),
    ] {
        let (schema, points) = read(plain, format);
        assert_eq!(
            (names(&schema), points.position(&schema, 0)),
            (vec!["point"], position)
        );
    }
    let (csv, notes) = with_loss(&numbered, "pnezd");
    assert!(
        csv.starts_with("point,northing,easting,elevation\n1,5000.25,4000.50,100.5\n"),
        "{csv}"
    );
    assert!(notes.len() == 1 && notes[0].contains("\"description\""));
}

#[test]
fn reading_ahead_reports_progress_and_can_be_cancelled() {
    let cancel =
        |Progress { points, .. }| Err(Error::new(ErrorKind::Cancelled, points.to_string()));
    let job = Job {
        progress: Some(&cancel),
        ..Job::default()
    };
    let endless = Input::stream("endless", Repeated(b"1.25 2.25 3.25 4\n", 0));
    let error = job
        .open(&mut endless.with_format(Some(Format::Xyz)))
        .err()
        .unwrap();
    assert!(error.kind() == ErrorKind::Cancelled && error.message() != "0");
}

#[test]
fn types_widen_over_more_rows_than_wait_in_memory() {
    const ROWS: usize = 3_000_000;
    let rows = Repeated(b"1 2 3 4\n", 0)
        .take(8 * ROWS as u64)
        .chain(&b"5 6 7 -300\n"[..]);
    let (_, points) = load(Input::stream("long", rows).with_format(Some(Format::Xyz))).unwrap();
    assert!(points.columns[0] == [vec![4i16; ROWS], vec![-300]].concat().into());
    assert!(points.xyz[2] == [vec![3f64; ROWS], vec![7.0]].concat().into());
}

/// A line without end, and how much of it has been read.
struct Repeated(&'static [u8], usize);

impl Read for Repeated {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = (&self.0[self.1..]).read(buffer)?;
        self.1 = (self.1 + length) % self.0.len();
        Ok(length)
    }
}
