//! The floor's strict JSON form.

use std::fmt::Display;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::{Config, Error, Floor, Limits, Operator, Result};

const MAX_DEPTH: usize = 64;

#[derive(Deserialize)]
struct Document<'a> {
    version: String,
    #[serde(borrow)]
    config: &'a RawValue,
    id_kind: String,
    reference_id: String,
    nulls: u64,
    changed_rows: u64,
    total_rows: u64,
    hamming: u64,
    #[serde(default, deserialize_with = "not_null")]
    max_hamming: Option<u64>,
    #[serde(default, deserialize_with = "not_null")]
    distinct_nulls: Option<u64>,
}

#[derive(Deserialize)]
struct ConfigDocument {
    operator: String,
    dim: u32,
    rule_revision: u32,
    #[serde(default, deserialize_with = "not_null")]
    scale: Option<u32>,
    #[serde(default, deserialize_with = "not_null")]
    sectors: Option<u32>,
    #[serde(default, deserialize_with = "not_null")]
    bins: Option<u32>,
}

impl Floor {
    /// The JSON form, with no whitespace, byte for byte as SEMQ writes it.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a floor holds only text and integers")
    }

    /// Reads the JSON form. Known keys are read strictly and others are ignored.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        read(str::from_utf8(json.as_ref()).map_err(invalid)?)
    }
}

fn read(text: &str) -> Result<Floor> {
    let document: Document<'_> = object(text)?;
    check_ignored_values(text)?;
    if document.version != "semq-floor/1" {
        return Err(invalid(format_args!(
            "unknown version {:?}",
            document.version
        )));
    }
    let id_kind = document.id_kind.parse().map_err(invalid)?;
    let reference_id = document.reference_id.parse().map_err(invalid)?;
    let limits = Limits {
        nulls: document.nulls,
        changed_rows: document.changed_rows,
        total_rows: document.total_rows,
        hamming: document.hamming,
        max_hamming: document.max_hamming,
        distinct_nulls: document.distinct_nulls,
    };
    Floor::new(
        config(object(document.config.get())?)?,
        id_kind,
        reference_id,
        limits,
    )
}

fn config(document: ConfigDocument) -> Result<Config> {
    let name = document.operator;
    let operator = (Operator::ALL
        .into_iter()
        .find(|operator| operator.name() == name))
    .ok_or_else(|| invalid(format_args!("unknown operator {name:?}")))?;
    let parameters = [document.scale, document.sectors, document.bins];
    match parameters[operator as usize] {
        Some(parameter) if parameters.iter().flatten().count() == 1 => {
            Config::with_revision(operator, document.dim, parameter, document.rule_revision)
        }
        _ => {
            let parameter = operator.parameter_name();
            Err(invalid(format_args!(
                "{name} takes {parameter} and no other parameter"
            )))
        }
    }
}

/// Serde would also take an array of the fields' values.
fn object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    if !text.trim_ascii_start().starts_with('{') {
        return Err(invalid("expected a JSON object"));
    }
    serde_json::from_str(text).map_err(invalid)
}

fn not_null<'a, D: Deserializer<'a>, T: Deserialize<'a>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

/// Serde skips unknown keys without a look at their depth or at lone surrogates.
fn check_ignored_values(mut rest: &str) -> Result<()> {
    let mut depth = 0;
    while let Some(start) = rest.find(['"', '{', '[', '}', ']']) {
        rest = &rest[start..];
        let mut length = 1;
        match rest.as_bytes()[0] {
            b'"' => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                strings
                    .next()
                    .transpose()
                    .map_err(|_| invalid("a string holds a lone surrogate"))?;
                length = strings.byte_offset();
            }
            b'{' | b'[' if depth == MAX_DEPTH => {
                return Err(invalid("nested more than 64 levels deep"));
            }
            b'{' | b'[' => depth += 1,
            _ => depth -= 1,
        }
        rest = &rest[length..];
    }
    Ok(())
}

fn invalid(cause: impl Display) -> Error {
    Error::invalid(format!("invalid floor: {cause}"))
}
