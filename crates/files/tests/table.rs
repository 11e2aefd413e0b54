//! Tables as people save them.

use tercet_files::table::{Error, Number, Row, Scratch, Series, Table};

const NAMES: &[&str] = &["id", "x", "y", "z", "embedding"];

/// The header, and each row with its numbers in one spelling.
fn read(text: impl AsRef<[u8]>) -> Result<(String, Vec<String>), Error> {
    let mut table = Table::open(text.as_ref(), NAMES)?;
    let header = table.header().unwrap_or_default().join(" ").to_lowercase();
    let (columns, mut rows) = (table.layout().columns, Vec::new());
    while let Some(block) = table.next_block()? {
        block.for_each_row(|row| {
            row.check_width()?;
            let cell = |column| match row.number::<f64>(column) {
                Ok(number) => Ok(number.to_string()),
                Err(_) => row.text(column).map(|text| format!("<{text}>")),
            };
            let cells: Result<Vec<_>, _> = (0..columns).map(cell).collect();
            cells.map(|cells| rows.push(cells.join(" ")))
        })?;
    }
    Ok((header, rows))
}

#[track_caller]
fn assert_reads(text: impl AsRef<[u8]>, header: &str, rows: &[&str]) {
    let shown = String::from_utf8_lossy(text.as_ref()).into_owned();
    let found = read(text).unwrap();
    assert_eq!(found.0, header, "{shown:?}");
    assert_eq!(found.1, rows, "{shown:?}");
}

#[test]
fn every_spelling_of_one_table_reads_alike() {
    let rows = ["0.5 1234.25 -3", "2 2.5 4"];
    for text in [
        "x,y,z\n0.5,1234.25,-3\n2,2.5,4\n",
        "\u{feff}X,Y,Z\r\n0.5,1234.25,-3\r\n2,2.5,4",
        "x,y,z\r0.5,1234.25,-3\r  \r2,2.5,4\r\r",
        "x;y;z;\n0,5;1234,25;-3;\n2;2,5;4;\n;;;\n",
        "x\ty\tz\n0,5\t1234,25\t-3\n2\t2,5\t4\n",
        "# x y z\n 0,5  1234,25\t-3\n# note\n2 2,5 4 \n",
        "//X, Y, Z\n5e-1, 1234.25, -3\n2, 2.5, 4\n",
        "\"x\",\"y\",\"z\"\n\"0,5\",\"1234,25\",\"-3\"\n\"2\",\"2,5\",\"4\"\n",
        "Survey of 2024, site 3\n\nx|y|z\n0.5|1234.25|-3\n2|2.5|4\n",
        "sep=,\nRows,2,\nBy,me,today\nx,y,z\n0.5,1234.25,-3\n2,2.5,4\n",
        "```csv\nx,y,z\n0.5,1234.25,-3\n2,2.5,4\n```\n",
    ] {
        assert_reads(text, "x y z", &rows);
    }
    let utf16 = "\u{feff}x\ty\tz\r\n0.5\t1234.25\t-3\r\n2\t2.5\t4\r\n".encode_utf16();
    assert_reads(
        utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        "x y z",
        &rows,
    );
    assert_reads("A title\n2\n0.5 1234.25 -3\n2 2.5 4\n", "", &rows);
}

#[test]
fn a_bracketed_vector_is_one_cell() {
    let rows = ["<doc 1> <[0.6,0.8]>", "<#2> <[1,0]>"];
    assert_reads("doc 1\t[0.6,0.8]\n#2\t[1,0]\n", "", &rows);
    assert_reads(
        "id,embedding\ndoc 1,[0.6,0.8]\n#2, \"[1,0]\"\n",
        "id embedding",
        &rows,
    );
    assert_reads("[0.6, 0.8]\n[1, 0]\n", "", &["<[0.6, 0.8]>", "<[1, 0]>"]);
}

#[test]
fn text_cells_keep_their_blanks_quotes_and_line_ends() {
    assert_reads("p1 1 2\np2 3 4\n", "", &["<p1> 1 2", "<p2> 3 4"]);
    assert_reads(
        "id,x\n\"a \"\"b\"\"\nc \",1\n5\" nail,2\n",
        "id x",
        &["<a \"b\"\nc > 1", "<5\" nail> 2"],
    );
}

#[test]
fn numbered_columns_are_a_header_but_a_small_point_is_not() {
    assert_reads(",0,1,2\n7,0.5,0.5,1\n", " 0 1 2", &["7 0.5 0.5 1"]);
    assert_reads("0,1,2\n0.5,0.5,1\n", "", &["0 1 2", "0.5 0.5 1"]);
}

#[test]
fn a_bad_first_row_is_not_taken_for_a_title() {
    assert_reads(
        "id,embedding\na,\nb,[1]\n",
        "id embedding",
        &["<a> <>", "<b> <[1]>"],
    );
    assert_reads(
        "?,?,1\n1,2,3\n4,5,6\n",
        "",
        &["<?> <?> 1", "1 2 3", "4 5 6"],
    );
    assert_reads("1.5\n1,2,3\n4,5,6\n", "", &["1.5 <> <>", "1 2 3", "4 5 6"]);
    assert_reads("x,y\nm,m\n1,2\n", "x y", &["<m> <m>", "1 2"]);
}

#[test]
fn tables_without_rows_are_empty() {
    assert_reads("", "", &[]);
    assert_reads("x,y,z\n", "x y z", &[]);
}

#[test]
fn faults_name_their_line() {
    for (text, message) in [
        ("x,y\r1,2\r3,4\r5,6,7\r", "line 4: 3 values"),
        (
            "id,x\n\"a\nb\",1\n\"c,2\n",
            "line 4: a quote is never closed",
        ),
        ("x\ty\n1,234\t5\n", "line 2: the comma in 1,234"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn rows_survive_block_borders() {
    // Seven bytes a row, so borders fall everywhere in it, also inside the line end.
    let count = 1_200_000;
    let text = "\"1\",2\r\n".repeat(count) + "1,2,3";
    let error = read(text).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("line {}:", count + 1)),
        "{error}"
    );
}

#[test]
fn an_endless_row_is_refused() {
    let endless =
        Table::open(std::io::repeat(b'1'), NAMES).and_then(|mut table| table.next_block());
    assert!(endless.is_err_and(|error| error.to_string().contains("16 MiB")));
}

#[test]
fn any_text_gives_rows_or_an_error_within_its_lines() {
    let pieces = [
        "1", "2,5", "0.5", "x", ",", ";", " ", "\t", "\"", "[", "]", "\n", "\r", "#", "é",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let length = random.usize(..24);
        let text: String = (0..length)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let lines = text.split(['\n', '\r']).count();
        match read(&text) {
            Ok((_, rows)) => assert!(rows.len() <= lines, "{text:?}"),
            Err(Error::Text { line, .. }) => assert!(line as usize <= lines, "{text:?}"),
            Err(error) => panic!("{text:?}: {error}"),
        }
    }
}

#[test]
fn the_quick_way_through_plain_rows_agrees_with_the_usual_one() {
    /// Takes a row of three numbers, and notes the line of any other.
    fn take(row: &Row, series: &mut [Series], odd: &mut Vec<u64>) -> Result<(), Error> {
        let numbers = (0..row.width()).map(|column| Number::parse(row.cell(column), b'.'));
        match numbers.collect::<Option<Vec<_>>>() {
            Some(numbers) if numbers.len() == 3 => {
                (series.iter_mut().zip(numbers)).for_each(|(series, number)| series.push(number))
            }
            _ => odd.push(row.line()),
        }
        Ok(())
    }
    let odd_cells = [
        "",
        " ",
        "#",
        "\"7\"",
        "\"\n1 2 3\n\"",
        "1e-3",
        "nan",
        "-",
        "1.2.3",
        "\0",
        "\r",
        "\n",
        "-0",
        "9007199254740993",
        "0.12345678901234567",
        "1 2",
        "1,2",
        "1\t2",
        "é",
        "[1 2]",
    ];
    let (mut random, mut scratch) = (fastrand::Rng::with_seed(1), Scratch::default());
    for _ in 0..300 {
        let separator = random.choice([",", ", ", " ", "  \t", "\t", ";"]).unwrap();
        let end = random.choice(["\n", "\r\n", " \n ", "\n\n"]).unwrap();
        let (rarity, mut text) = (1 << random.u32(2..11), String::new());
        for row in 0..random.usize(400..900) {
            let cells = [0, 2, 5].map(|decimals| match row > 300 && random.u32(..rarity) == 0 {
                true => random.choice(odd_cells).unwrap().to_owned(),
                false => format!("{:.*}", decimals, f64::from(random.i32(..)) / 977.0),
            });
            text += &(cells.join(separator) + end);
        }
        let mut table = Table::open(text.trim_end().as_bytes(), NAMES).unwrap();
        let [mut quick, mut usual] = [(); 2].map(|()| (vec![Series::default(); 3], Vec::new()));
        while let Ok(Some(block)) = table.next_block_of(5000) {
            let other = |row: &Row, series: &mut [Series]| take(row, series, &mut quick.1);
            (block.read_series(&mut quick.0, &mut scratch, other)).unwrap();
            (block.for_each_row(|row| take(row, &mut usual.0, &mut usual.1))).unwrap();
        }
        assert!(usual.0[0].values.len() > 300);
        assert!(format!("{quick:?}") == format!("{usual:?}"), "{text:?}");
    }
}
