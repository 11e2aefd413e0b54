use tercet_semq::{Codec, Config, Encoding, Engine, Ids, Manifest};
use tercet_semq_io::{EncodeOptions, Input, Result, encode};

use crate::support::file;

fn read(text: &str) -> Result<Encoding> {
    encode(
        &Input::from(&file(text)),
        &EncodeOptions::default(),
        &Engine::new(),
    )?
    .finish()
}

#[test]
fn text_as_people_save_it_gives_one_state() {
    let codec = Codec::new(Config::quant(2, 4).unwrap()).unwrap();
    let ids = Ids::from_iter(["a", "b"]);
    let expected = codec
        .encode(&[0.6, 0.8, -1.0, 0.0], &ids, &Manifest::new())
        .unwrap();
    for text in [
        "id,d0,d1\na,0.6,0.8\nb,-1,0",
        "\u{feff}Export of 3 May\r\n\r\nID;D0;D1\r\na;0,6;0,8\r\n;;\r\nb;-1;0\r\n",
        "d1|score|Id|d0\n0.8|0.3|a|0.6\n0|0.4|b|-1\n",
        "name\tx\ty\na\t6e-1\t8E-1\nb\t-1.0\t+0\n",
        r#"{"id":"a","v":["0.6","0.8"]} {"id":"b","v":[-1,0]} // two"#,
        "a 0.6 0.8\nb -1 0\n",
        ",id,embedding\n0,a,\"[0.6, 0.8]\"\n1,b,\"[-1, 0]\"\n",
        "id,body,embedding\na,\"one,\ntwo\",[0.6,0.8]\nb,[1] three,[-1,0]\n",
        "a\t[0.6,0.8]\nb\t[-1,0]\n\\.\n",
        "{\"id\":\"a\",\"v\":[0.6,0.8]}\n{\"v\":[-1,0],\"id\":\"\\u0062\"}",
        "\u{feff}\r\n { \"ID\" : \"a\" , \"v\" : [ 0.6 , 0.8 ] }\r\n\r\n{\"ID\":\"b\",\"v\":\"[-1,0]\"}\r\n",
        "{\"id\":\"a\",\"v\":[0.6,0.8],\"m\":{\"k\":[\"]\",{}]}}\r{\"id\":\"b\",\"v\":[-1,0]}\r",
        r#"[{"id":"a","v":[0.6,0.8]},{"id":"b","v":[-1,0]}]"#,
        "\u{feff} [\r\n {\r\n \"id\": \"a\",\r\n \"v\": [\r\n 0.6,\r\n 0.8\r\n ]\r\n },\r\n {\"id\":\"b\",\"v\":[-1,0]}\r\n]\r\n",
    ] {
        assert_eq!(
            read(text).map_err(|error| error.to_string()),
            Ok(expected.clone()),
            "{text}"
        );
    }
}

#[test]
fn what_is_wrong_is_named_with_its_place() {
    let first = "{\"id\":1,\"v\":[0.6,0.8]}\n";
    let deep = format!("{{\"id\":2,\"m\":{}", "[".repeat(100_000));
    for (second, words) in [
        ("{\"id\":2,\"v\":[0.6,0.", "line 2: the record is cut short"),
        (
            "{\"id\":2,\"v\":[0.6,0.8x]}",
            "line 2: coordinate 1 is not a number",
        ),
        (
            "{\"id\":2,\"v\":[0.6-0.8]}",
            "line 2: coordinate 0 is not a number",
        ),
        (
            "{\"id\":2,\"v\":[NaN,1]}",
            "row 1 (id 2): coordinate 0 is NaN",
        ),
        ("{\"id\":2}", "row 1 (id 2): the vector is null"),
        ("{\"v\":[1,0]}", "line 2: the record has no \"id\""),
        ("{\"id\":2.5,\"v\":[1,0]}", "line 2: the id 2.5"),
        ("{\"id\":2,\"v\":[1,0],\"v\":[0,1]}", "\"v\" twice"),
        ("{\"id\":1,\"v\":[1,0]}", "row 1 (id 1): duplicate"),
        (&deep, "nested more than 64"),
    ] {
        let message = read(&format!("{first}{second}")).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    for (text, words) in [
        (
            "id,d0,d1\na,1,0\nb,1\nc,0,1",
            "(id \"b\"): coordinate 1 is null",
        ),
        ("id,d0,d1\na,1,0\nb,1,0,0\nc,0,1", "line 3: 4 values"),
        (
            "id,d0,d1\na,1,0\nb,1,x\nc,0,1",
            "line 3: column 3 holds \"x\"",
        ),
        ("id,d0,d1\na,1,0\n,1,0\nc,0,1", "line 3: the id is missing"),
        (
            "id,v\na,[0.1 0.2 ... 0.3]\n",
            "coordinate 2 is not a number",
        ),
        (
            "id,a0,a1,b0,b1\nx,1,0,0,1\n",
            "--vector-column from \"a*\", \"b*\"",
        ),
        ("id,d0,d1\n", "no vectors"),
        (
            "{\n\"v\": [1,0]\n}",
            "line 1: records must have a line each",
        ),
        (
            r#"{"data":[{"v":[1,0]},{"v":[0,1]}]}"#,
            "in the array \"data\"",
        ),
        ("[[1,0],\n[0,1]", "row 2, line 2: the record is cut short"),
        ("[[1,0] [0,1]]", "row 1, line 1: expected a comma or ]"),
        (
            "[[1,0],[0,x]]",
            "row 1, line 1: coordinate 1 is not a number",
        ),
        ("[[1,0]]\n[[0,1]]", "line 2: more follows the array"),
        ("\0\u{1}\u{2}", "--from"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_json_array_of_many_blocks_is_read_whole_or_refused() {
    let record = |id| {
        format!(
            r#"{{"id":{id},"text":"}}\"{{]{:300}","m":{{}},"v":[0.6,0.8]}}"#,
            ""
        )
    };
    let records: Vec<_> = (0..5000).map(record).collect();
    let array = format!("[\n{}\n]", records.join(",\n"));
    assert_eq!(read(&array).unwrap(), read(&records.join("\n")).unwrap());
    let refusal = |text: &str| read(text).unwrap_err().to_string();
    assert!(refusal(&array[..array.len() - 1]).contains("row 5000, line 5002: the record is cut"));
    let joined = format!("{array}{array}");
    assert!(refusal(&joined).contains("row 5000, line 5002: more follows"));
}
