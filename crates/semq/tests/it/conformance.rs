//! Runs conformance/semq/cases.jsonl at every SIMD level.

use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tercet_semq::*;

const CASES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../conformance/semq/cases.jsonl"
);

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(text(value)).unwrap()
}

fn joined(rows: &Value) -> Vec<u8> {
    list(rows).iter().flat_map(bytes).collect()
}

fn floats(rows: &Value) -> Vec<f32> {
    joined(rows)
        .as_chunks()
        .0
        .iter()
        .map(|&word| f32::from_be_bytes(word))
        .collect()
}

fn config(value: &Value) -> Result<Config> {
    let operator = Operator::ALL
        .into_iter()
        .find(|known| value["operator"] == known.name())
        .unwrap();
    let number = |key: &str| value[key].as_u64().unwrap() as u32;
    Config::new(operator, number("dim"), number(operator.parameter_name()))
}

fn ids(case: &Value) -> Ids {
    let texts = list(&case["ids"]).iter().map(text);
    match text(&case["id_kind"]) {
        "u64" => texts
            .map(|id| id.parse().unwrap())
            .collect::<Vec<u64>>()
            .into(),
        _ => texts.collect(),
    }
}

fn manifest(case: &Value) -> Manifest {
    list(&case["manifest"])
        .iter()
        .map(|pair| (text(&pair[0]), text(&pair[1])))
        .collect()
}

fn describe(state: &Encoding) -> Value {
    let file = state.to_bytes();
    assert_eq!(file.len(), state.file_size());
    json!({
        "n": state.len(),
        "rows": state.iter().map(|(_, row)| hex::encode(row)).collect::<Vec<_>>(),
        "content_digest": state.content_digest(),
        "state_id": state.state_id(),
        "file_sha256": hex::encode(Sha256::digest(&file)),
        "file": hex::encode(file),
    })
}

fn describe_error(error: &Error) -> Value {
    let mut found =
        json!({"class": error.kind().name(), "row": error.row(), "field": error.field()});
    match error.kind() {
        ErrorKind::Format(section) => found["section"] = json!(section as u8),
        ErrorKind::Integrity(which) => found["which"] = json!(which.name()),
        _ => {}
    }
    found
}

fn decode(case: &Value, engine: &Engine) -> Result<Value> {
    let config = config(&case["config"])?;
    let ids: Vec<u64> = (0..list(&case["rows"]).len() as u64).collect();
    let state = Encoding::from_rows(config, &joined(&case["rows"]), &ids[..], &Manifest::new())?;
    let codec = Codec::new(config)?.with_engine(engine.clone());
    let (decoded, expected) = (codec.decode(&state)?, floats(&case["expect"]["vectors"]));
    assert_eq!(decoded.len(), expected.len());
    let (ulps, dust) = if config.operator() == Operator::Phase {
        (4, 1e-15)
    } else {
        (1, 0.0)
    };
    for (ours, theirs) in decoded.into_iter().zip(expected) {
        let near =
            ours.to_bits().abs_diff(theirs.to_bits()) <= ulps || (ours - theirs).abs() <= dust;
        assert!(near, "{}: {ours} against {theirs}", case["id"]);
    }
    let symbols: Vec<_> = codec
        .unpack(&state)?
        .chunks(config.units_per_row())
        .map(hex::encode)
        .collect();
    Ok(json!({"symbols": symbols, "vectors": case["expect"]["vectors"]}))
}

fn run(case: &Value, engine: &Engine) -> Result<Value> {
    let load = |file: &Value| Encoding::load_with(&bytes(file), engine);
    let load_all = |files: &Value| list(files).iter().map(load).collect::<Result<Vec<_>>>();
    let diff = || load(&case["reference"])?.diff_with(&load(&case["candidate"])?, engine);
    let checks = Checks {
        per_row: case["per_row"] == true,
    };
    Ok(match text(&case["kind"]) {
        "config" => {
            let config = Config::from_bytes(&bytes(&case["bytes"]))?;
            assert_eq!(config.to_bytes()[..], bytes(&case["bytes"]));
            json!({
                "config": config,
                "units_per_row": config.units_per_row(),
                "bytes_per_vector": config.bytes_per_vector(),
                "max_magnitude": config.max_magnitude().map(|x| hex::encode(x.to_be_bytes())),
            })
        }
        "encode" => {
            let codec = Codec::new(config(&case["config"])?)?.with_engine(engine.clone());
            describe(&codec.encode(&floats(&case["vectors"]), &ids(case), &manifest(case))?)
        }
        "construct" => {
            let (config, rows) = (config(&case["config"])?, joined(&case["rows"]));
            describe(&Encoding::from_rows_with(
                config,
                &rows,
                ids(case).as_slice(),
                &manifest(case),
                engine,
            )?)
        }
        "decode" => decode(case, engine)?,
        "load" => {
            let (in_memory, in_place) = (
                load(&case["file"]),
                StateFile::open(bytes(&case["file"]), engine),
            );
            assert_eq!(
                in_memory
                    .as_ref()
                    .map(State::header)
                    .map_err(describe_error),
                in_place.as_ref().map(State::header).map_err(describe_error),
            );
            describe(&in_memory?)
        }
        "concat" => {
            let parts = load_all(&case["parts"])?;
            describe(&parts[0].concat_with(&parts[1..], engine)?)
        }
        "diff" => {
            let diff = diff()?;
            let units = diff.changed().map(|(id, _)| {
                let units = diff.units(id).unwrap().into_iter();
                (
                    id.to_string(),
                    units
                        .map(|unit| json!([unit.unit, unit.reference, unit.candidate]))
                        .collect(),
                )
            });
            json!({"report": *diff, "summary": diff.to_string(), "units": Value::Object(units.collect())})
        }
        "measure" => {
            let states = load_all(&case["states"])?;
            let state = |index: &Value| &states[index.as_u64().unwrap() as usize];
            let nulls = list(&case["nulls"])
                .iter()
                .map(|pair| state(&pair[0]).diff_with(state(&pair[1]), engine));
            json!({"floor": Floor::measure(nulls.collect::<Result<Vec<_>>>()?, checks)?.to_json()})
        }
        "gate" => {
            let (diff, floor) = (diff()?, Floor::from_json(text(&case["floor"]))?);
            json!({"verdict": diff.evaluate(&floor, checks)?, "within": diff.within(&floor)?})
        }
        "floor_json" => {
            let json = case["text"]
                .as_str()
                .map_or_else(|| bytes(&case["hex"]), Vec::from);
            json!({"floor": Floor::from_json(json)?.to_json()})
        }
        kind => panic!("unknown kind {kind}"),
    })
}

#[test]
fn every_case_passes_at_every_level() {
    let cases = std::fs::read_to_string(CASES).unwrap();
    let cases: Vec<Value> = cases
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(cases.len() > 800);
    for simd in SimdLevel::available() {
        let mut failures = Vec::new();
        for case in &cases {
            let (found, expected) = match run(case, &Engine::new().with_simd(simd)) {
                Ok(found) => (found, &case["expect"]),
                Err(error) => (describe_error(&error), &case["error"]),
            };
            // Which of two overlapping parts is blamed is left open.
            let is_open = |key: &str| case["id"] == "concat/overlap" && key != "class";
            let agrees = expected.as_object().is_some_and(|expected| {
                expected
                    .iter()
                    .all(|(key, value)| is_open(key) || found[key] == *value)
            });
            if !agrees {
                failures.push(format!("{}: {:.300}", case["id"], found.to_string()));
            }
        }
        assert!(
            failures.is_empty(),
            "at {}:\n{}",
            simd.name(),
            failures.join("\n")
        );
        // Written directly, since the test harness hides `eprintln!` for a passing test.
        writeln!(
            std::io::stderr().lock(),
            "semq: {} cases pass at {}",
            cases.len(),
            simd.name()
        )
        .unwrap();
    }
}
