//! Which of a table's columns hold the ids and the vectors.

use crate::{Error, Result};

const NAMES_SHOWN: usize = 12;

/// What a column could be, by its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Id,
    Vector,
    Other,
}

pub(crate) struct Column {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub(crate) enum IdChoice {
    Named(String),
    /// The only candidate.
    Any,
    /// The only candidate whose name says that it is one: there is a list to fall back on.
    Evident,
    None,
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub id: IdChoice,
    pub vector: Option<String>,
}

/// Whether the last word of `name` is one that ids go by: `id`, `doc_id`, `chunkId`, `uuid`.
pub(crate) fn is_named_as_id(name: &str) -> bool {
    let word = name.rsplit(['_', '-', '.', ' ']).next().unwrap_or(name);
    let is_camel_case = (word.strip_suffix("Id").or(word.strip_suffix("ID")))
        .is_some_and(|stem| stem.ends_with(char::is_lowercase));
    let words = ["id", "ids", "uuid", "key", "keys", "pk", "docid", "rowid"];
    is_camel_case || words.contains(&word.to_lowercase().as_str())
}

impl Choice {
    /// The indices of the column of ids, if there is one, and of the vectors.
    pub fn pick(&self, columns: &[Column]) -> Result<(Option<usize>, usize)> {
        let vectors = Picker::new(columns, Role::Vector);
        let vector = match &self.vector {
            Some(name) => vectors.named(name)?,
            None => vectors.only()?.ok_or_else(|| {
                let all = vectors.list(0..columns.len());
                Error::invalid(format!(
                    "no column holds vectors of floats; there are {all}"
                ))
            })?,
        };
        let mut ids = Picker::new(columns, Role::Id);
        let evident = (0..columns.len()).filter(|&index| {
            columns[index].role != Role::Vector && is_named_as_id(&columns[index].name)
        });
        let (evident, unusable): (Vec<_>, Vec<_>) =
            evident.partition(|index| ids.candidates.contains(index));
        let id = match (&self.id, &unusable[..]) {
            (IdChoice::None, _) => None,
            (IdChoice::Named(name), _) => Some(ids.named(name)?),
            (_, &[index, ..]) if evident.is_empty() => return Err(ids.wrong_type(index)),
            (IdChoice::Any, _) if evident.is_empty() => ids.only()?,
            _ => {
                ids.candidates = evident;
                ids.only()?
            }
        };
        Ok((id, vector))
    }
}

struct Picker<'a> {
    columns: &'a [Column],
    candidates: Vec<usize>,
    role: Role,
}

impl<'a> Picker<'a> {
    fn new(columns: &'a [Column], role: Role) -> Self {
        let candidates = (0..columns.len()).filter(|&index| columns[index].role == role);
        Self {
            columns,
            candidates: candidates.collect(),
            role,
        }
    }

    /// What the column is for, its option and the types that suit it.
    fn words(&self) -> [&str; 3] {
        match self.role {
            Role::Id => ["ids", "--id-column", "integers, text or UUIDs"],
            _ => ["vectors", "--vector-column", "vectors of floats"],
        }
    }

    fn only(&self) -> Result<Option<usize>> {
        if self.candidates.len() < 2 {
            return Ok(self.candidates.first().copied());
        }
        let ([what, option, _], choices) = (self.words(), self.choices());
        Err(Error::invalid(format!(
            "several columns could hold the {what}: choose with {option} from {choices}"
        )))
    }

    /// The column with exactly this name, or else with this name in another letter case.
    fn named(&self, name: &str) -> Result<usize> {
        let matching = |fold: fn(&str) -> String| -> Vec<usize> {
            let is_match = |index: &usize| fold(&self.columns[*index].name) == fold(name);
            (0..self.columns.len()).filter(is_match).collect()
        };
        let mut found = matching(str::to_owned);
        if found.is_empty() {
            found = matching(|name| name.trim_end_matches('*').to_lowercase());
        }
        match found[..] {
            [index] if self.candidates.contains(&index) => Ok(index),
            [index] => Err(self.wrong_type(index)),
            [] => Err(Error::invalid(format!(
                "there is no column {name:?}; the choices for {} are {}",
                self.words()[1],
                self.choices()
            ))),
            _ => Err(Error::invalid(format!(
                "several columns are called {name:?}"
            ))),
        }
    }

    fn wrong_type(&self, index: usize) -> Error {
        let ([_, option, types], name) = (self.words(), &self.columns[index].name);
        Error::invalid(format!(
            "column {name:?} does not hold {types}; the choices for {option} are {}",
            self.choices()
        ))
    }

    fn choices(&self) -> String {
        self.list(self.candidates.iter().copied())
    }

    fn list(&self, indices: impl ExactSizeIterator<Item = usize>) -> String {
        let count = indices.len();
        let names =
            indices.map(|index| format!("{:.80}", format!("{:?}", self.columns[index].name)));
        let names = names.take(NAMES_SHOWN).collect::<Vec<_>>().join(", ");
        match count {
            0 => "none".into(),
            1..=NAMES_SHOWN => names,
            _ => format!("{names} and {} more", count - NAMES_SHOWN),
        }
    }
}
