//! The rows of a query on a live PostgreSQL server, in its binary format.

mod connect;
mod types;

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use postgres::fallible_iterator::FallibleIterator;
use postgres::{CancelToken, Row};

use self::connect::Settings;
use self::types::{Cell, role};
use crate::batch::BATCH_BYTES;
use crate::columns::{Choice, Column, IdChoice};
use crate::source::{Pending, Source, pending};
use crate::{Database, Error, Result};

/// How long to wait for the server before the caller gets a chance to cancel.
const PATIENCE: Duration = Duration::from_millis(50);

impl From<postgres::Error> for Error {
    fn from(cause: postgres::Error) -> Self {
        Self::invalid(
            match (cause.as_db_error(), std::error::Error::source(&cause)) {
                (Some(error), _) => format!("the server says: {}", error.message()),
                (None, Some(source)) if source.to_string() == "password missing" => {
                    "the server asks for a password: give it in PGPASSWORD or in the URL (~/.pgpass is not read)".into()
                }
                (None, Some(source)) => format!("{cause}: {source}"),
                (None, None) => cause.to_string(),
            },
        )
    }
}

pub(super) fn open(database: &Database, choice: &Choice) -> Result<Source> {
    let settings = Settings::new(database)?;
    let Some(query) = database.query.clone() else {
        return Err(Error::invalid(
            "a database needs --query, such as 'SELECT id, embedding FROM items'",
        ));
    };
    let mut choice = choice.clone();
    match choice.id {
        IdChoice::None => return Err(needs_ids()),
        IdChoice::Evident => choice.id = IdChoice::Any,
        _ => {}
    }
    let session = Session(Arc::new(Shared {
        settings,
        running: Mutex::new(None),
    }));
    let (sender, batches) = mpsc::sync_channel(4);
    let shared = Arc::clone(&session.0);
    let fetcher = thread::Builder::new().spawn(move || {
        let end = shared.fetch(&query, &choice, &sender);
        shared.set_running(None);
        // Nobody may be listening any more.
        let _ = sender.send(end.map(|()| None));
    });
    fetcher?;
    Ok(Source::new(true, move || {
        let _ = &session;
        match batches.recv_timeout(PATIENCE) {
            Ok(batch) => batch,
            Err(RecvTimeoutError::Timeout) => Ok(Some(pending(|_| Ok(())))),
            Err(RecvTimeoutError::Disconnected) => Err(Error::invalid("the connection was lost")),
        }
    }))
}

fn needs_ids() -> Error {
    Error::invalid(
        "a query needs real ids, since the order of its rows may change: select an id column",
    )
}

/// Cancels a query that is still running when it is dropped.
struct Session(Arc<Shared>);

struct Shared {
    settings: Settings,
    running: Mutex<Option<CancelToken>>,
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(query) = self.0.set_running(None) {
            // If this fails, the query ends when it next sends rows.
            let _ = query.cancel_query(self.0.settings.tls.clone());
        }
    }
}

impl Shared {
    fn set_running(&self, query: Option<CancelToken>) -> Option<CancelToken> {
        std::mem::replace(&mut *self.running.lock().ok()?, query)
    }

    fn fetch(
        &self,
        query: &str,
        choice: &Choice,
        out: &SyncSender<Result<Option<Pending>>>,
    ) -> Result<()> {
        let mut client = self.settings.config.connect(self.settings.tls.clone())?;
        self.set_running(Some(client.cancel_token()));
        // A prepared statement is a single one, so it cannot end the transaction and then write.
        let mut transaction = client.build_transaction().read_only(true).start()?;
        let statement = transaction.prepare(query)?;
        let column = |column: &postgres::Column| Column {
            name: column.name().into(),
            role: role(column.type_()),
        };
        let (id, vector) =
            choice.pick(&statement.columns().iter().map(column).collect::<Vec<_>>())?;
        let id = id.ok_or_else(needs_ids)?;

        let mut rows = transaction.query_raw(&statement, [0; 0])?;
        loop {
            let (mut some, mut bytes) = (Vec::<Row>::new(), 0);
            while bytes < BATCH_BYTES
                && let Some(row) = rows.next()?
            {
                bytes += row.raw_size_bytes() + size_of::<Row>();
                some.push(row);
            }
            let read = pending(move |batch| {
                some.iter().try_for_each(|row| {
                    row.try_get::<_, Cell>(id)?.push_id(&mut batch.ids)?;
                    row.try_get::<_, Cell>(vector)?.push_vector(batch)
                })
            });
            if out.send(Ok(Some(read))).is_err() || bytes < BATCH_BYTES {
                return Ok(());
            }
        }
    }
}
