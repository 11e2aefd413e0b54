//! Things that are looked up by id or by name.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use tercet_secs::Id;

#[derive(Clone, Debug)]
pub(super) struct Table<T> {
    rows: Vec<T>,
    by_id: HashMap<Id, usize>,
    /// In lower case.
    by_name: HashMap<Vec<u8>, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            by_id: HashMap::new(),
            by_name: HashMap::new(),
        }
    }
}

/// Tools and hosts differ on whether 1001 is a number or text.
pub(super) fn canonical(id: &Id) -> Id {
    match (id, id.as_int::<i128>()) {
        (Id::Text(text), Some(number)) if **text == *number.to_string().as_bytes() => {
            Id::Int(number)
        }
        _ => id.clone(),
    }
}

impl<T> Table<T> {
    /// Adds a row, and tells whether its id and its name are both new. If not, the first stays.
    pub fn push(&mut self, id: &Id, name: &str, row: T) -> bool {
        let index = self.rows.len();
        self.rows.push(row);
        let name = name.to_ascii_lowercase().into_bytes();
        let by_id = *self.by_id.entry(canonical(id)).or_insert(index);
        let by_name = *self.by_name.entry(name).or_insert(index);
        by_id == index && by_name == index
    }

    /// The place of the row with this id.
    pub fn index_of(&self, id: &Id) -> Option<usize> {
        self.by_id.get(&canonical(id)).copied()
    }

    /// The place of the row with this id, or else with this name in any letter case.
    pub fn find(&self, key: &Id) -> Option<usize> {
        self.index_of(key).or_else(|| match key {
            Id::Text(name) => self.by_name.get(&name.to_ascii_lowercase()).copied(),
            Id::Int(_) => None,
        })
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.rows
    }
}

impl<T> DerefMut for Table<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.rows
    }
}
