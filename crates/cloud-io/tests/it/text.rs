use tercet_cloud::{Coordinates, ErrorKind, Points, Schema, Type, Values};

use crate::formats::*;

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
    assert!(
        read(CSV.replace(",300", ","), "csv").1.columns[1]
            .get_f64(1)
            .is_nan()
    );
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
