//! The names that a tool gives its variables and events.

use std::sync::Arc;
use std::time::Duration;

use tercet_secs::{Id, Item, Message, list};

use super::{Host, Inner};
use crate::ErrorKind;
use crate::error::{Error, error};
use crate::gem::Event;
use crate::gem::body::{ids, read, text};
use crate::gem::table::Table;
use crate::queue::lock;

/// The wait for a list that a tool need not have. Some say nothing to a message they do not know.
const PATIENCE: Duration = Duration::from_secs(5);

/// A variable or an event, as the tool lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The id.
    pub id: Id,
    /// The name, which may be empty.
    pub name: Arc<str>,
    /// A variable's units.
    pub units: String,
    /// The variables that an event can report.
    pub variables: Vec<Id>,
    /// The id in the format that the tool used.
    pub(super) item: Item,
    /// A constant's default, which shows its format.
    pub(super) default: Option<Item>,
}

/// What a tool has listed. A list that it does not offer is empty.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    pub(super) status: Table<Entry>,
    pub(super) data: Table<Entry>,
    pub(super) constants: Table<Entry>,
    pub(super) events: Table<Entry>,
}

impl Directory {
    /// The status variables, from S1F11.
    pub fn status(&self) -> &[Entry] {
        &self.status
    }

    /// The data variables, from S1F21.
    pub fn data(&self) -> &[Entry] {
        &self.data
    }

    /// The equipment constants, from S2F29.
    pub fn constants(&self) -> &[Entry] {
        &self.constants
    }

    /// The collection events, from S1F23.
    pub fn events(&self) -> &[Entry] {
        &self.events
    }

    /// The variable of any class with this id or name.
    pub fn variable(&self, key: &Id) -> Option<&Entry> {
        let tables = [&self.status, &self.data, &self.constants];
        let by = |find: fn(&Table<Entry>, &Id) -> Option<usize>| {
            tables
                .iter()
                .find_map(|table| Some(&table[find(table, key)?]))
        };
        by(Table::index_of).or_else(|| by(Table::find))
    }

    /// The event with this id or name.
    pub fn event(&self, key: &Id) -> Option<&Entry> {
        Some(&self.events[self.events.find(key)?])
    }

    pub(super) fn constant(&self, key: &Id) -> Option<&Entry> {
        Some(&self.constants[self.constants.find(key)?])
    }
}

fn table(reply: Message) -> Result<Table<Entry>, Error> {
    read(reply, |body| {
        let mut table = Table::default();
        for row in body.as_list()? {
            let row = row.as_list()?;
            let (item, name, last) = (row.first()?, text(row.get(1)?), row.last()?);
            let entry = Entry {
                id: item.as_id()?,
                name: name.trim().into(),
                units: last.text().unwrap_or_default().into_owned(),
                variables: ids(last).unwrap_or_default(),
                item: item.clone(),
                default: row.get(4).filter(|default| !default.is_empty()).cloned(),
            };
            table.push(&entry.id.clone(), name.trim(), entry);
        }
        Some(table)
    })
}

impl Host {
    /// The tool's variables and events. It is asked once for each connection.
    pub async fn directory(&self) -> Result<Arc<Directory>, Error> {
        self.inner.directory().await
    }
}

impl Inner {
    pub(super) async fn directory(&self) -> Result<Arc<Directory>, Error> {
        {
            let knowledge = lock(&self.knowledge);
            if knowledge.directory_is_fresh {
                return Ok(Arc::clone(&knowledge.directory));
            }
        }
        let status = self
            .core
            .link
            .request(&Message::request(1, 11, list![]))
            .await;
        let directory = Arc::new(Directory {
            // An abort of the first means that the tool is off-line, and not that it has no list.
            status: match status {
                Err(error) if error.kind() == ErrorKind::Aborted => return Err(error),
                reply => self.optional(reply)?,
            },
            data: self.list(1, 21).await?,
            constants: self.list(2, 29).await?,
            events: self.list(1, 23).await?,
        });
        let mut knowledge = lock(&self.knowledge);
        knowledge.directory = Arc::clone(&directory);
        knowledge.directory_is_fresh = true;
        Ok(directory)
    }

    /// The directory, which is asked for only if one of `keys` may be a name.
    pub(super) async fn directory_for<'a>(
        &self,
        keys: impl IntoIterator<Item = &'a Id>,
    ) -> Result<Arc<Directory>, Error> {
        if keys.into_iter().any(|key| matches!(key, Id::Text(_))) {
            return self.directory().await;
        }
        Ok(Arc::clone(&lock(&self.knowledge).directory))
    }

    async fn list(&self, stream: u8, function: u8) -> Result<Table<Entry>, Error> {
        let request = Message::request(stream, function, list![]);
        let reply = tokio::time::timeout(PATIENCE, self.core.link.request(&request)).await;
        self.optional(reply.unwrap_or_else(|_| {
            Err(error!(
                Protocol,
                "the tool did not answer S{stream}F{function} in {PATIENCE:?}"
            ))
        }))
    }

    fn optional(&self, reply: Result<Message, Error>) -> Result<Table<Entry>, Error> {
        match reply.and_then(table) {
            Ok(table) => return Ok(table),
            Err(error) => match error.kind() {
                ErrorKind::Closed | ErrorKind::Reported(1) => return Err(error),
                ErrorKind::Aborted | ErrorKind::Reported(3 | 5) => {}
                _ => {
                    let words = |text: &str| format!("some names are unknown: {text}");
                    self.core.tell(Event::Warning(error.reworded(words)));
                }
            },
        }
        Ok(Table::default())
    }
}
