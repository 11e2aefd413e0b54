//! The host's requests, one for each thing that GEM offers.

use std::time::Duration;

use tercet_secs::{Id, Item, list};

use super::inbound::alarm;
use super::{Directory, Entry, Host};
use crate::ErrorKind;
use crate::error::{Error, error};
use crate::gem::body::{can_be_nested, code, convert, parts, read, text};
use crate::gem::{Alarm, clock, local_time};
use crate::queue::lock;

impl Host {
    /// The tool's model and software revision (S1F1).
    pub async fn identify(&self) -> Result<(String, String), Error> {
        read(self.inner.ask(1, 1, None).await?, |body| {
            parts(body).map(|[model, revision]| (text(model), text(revision)))
        })
    }

    /// Asks the tool on-line (S1F17). That it already is counts as success.
    pub async fn online(&self) -> Result<(), Error> {
        self.inner.online().await?;
        lock(&self.inner.knowledge).asked_online = true;
        Ok(())
    }

    /// Asks the tool off-line (S1F15).
    pub async fn offline(&self) -> Result<(), Error> {
        lock(&self.inner.knowledge).asked_online = false;
        self.accept((1, 15), None, "OFLACK").await
    }

    /// The values of status variables, or of all if none are given (S1F3). A tool gives an empty
    /// item for a number that it does not know.
    pub async fn status(&self, variables: &[Id]) -> Result<Vec<Item>, Error> {
        self.values((1, 3), variables, Directory::variable).await
    }

    /// The values of equipment constants, or of all if none are given (S2F13).
    pub async fn constants(&self, constants: &[Id]) -> Result<Vec<Item>, Error> {
        self.values((2, 13), constants, Directory::constant).await
    }

    /// Sets equipment constants (S2F15). Each value goes out in the format that the tool lists for
    /// the constant, if it fits.
    pub async fn set_constants(&self, values: &[(Id, Item)]) -> Result<(), Error> {
        check_depth(values.iter().map(|(_, value)| value))?;
        let directory = self.directory().await?;
        let pairs = values.iter().map(|(key, value)| {
            let listed = directory.constant(key);
            let format = listed
                .and_then(|entry| entry.default.as_ref())
                .map(Item::format);
            let converted = format.and_then(|format| convert(value, format));
            list![
                self.inner.wire_id(listed, key),
                converted.as_ref().unwrap_or(value)
            ]
        });
        self.accept((2, 15), Item::list(pairs), "EAC").await
    }

    /// Sends a remote command (S2F41) and gives HCACK: 0 if it is done, 4 if it will finish later.
    /// Any other code is an error.
    pub async fn command(&self, name: &str, parameters: &[(&str, Item)]) -> Result<u8, Error> {
        check_depth(parameters.iter().map(|(_, value)| value))?;
        let parameters = parameters.iter().map(|(name, value)| list![*name, value]);
        let body = list![name, Item::list(parameters)];
        let code = self.inner.order((2, 41), body, "HCACK", &[0, 4]).await;
        code.map_err(|error| {
            let body = error.answer().and_then(|reply| reply.body.as_ref());
            let faults = body
                .and_then(|body| body.get(1)?.as_list())
                .unwrap_or_default();
            let names = faults.iter().filter_map(|fault| fault.get(0).map(text));
            let names: String = names.map(|name| format!(" {name}")).collect();
            error.reworded(|text| format!("{name}: {text}{names}"))
        })
    }

    /// Every alarm and its state (S5F5).
    pub async fn alarms(&self) -> Result<Vec<Alarm>, Error> {
        // The standard's form is an empty array. Some tools take only an empty list.
        let reply = match self.inner.ask(5, 5, Item::u4([])).await {
            Err(error) if matches!(error.kind(), ErrorKind::Reported(7) | ErrorKind::Aborted) => {
                self.inner.ask(5, 5, list![]).await
            }
            reply => reply,
        };
        read(reply?, |body| body.as_list()?.iter().map(alarm).collect())
    }

    /// Says whether the tool is to report the alarm with this id (S5F3).
    pub async fn enable_alarm(&self, alarm: impl Into<Id>, enabled: bool) -> Result<(), Error> {
        let alarm = self.inner.wire_id(None, &alarm.into());
        let body = list![code(u8::from(enabled) << 7), alarm];
        self.accept((5, 3), body, "ACKC5").await
    }

    /// The names of the tool's recipes (S7F19).
    pub async fn recipes(&self) -> Result<Vec<String>, Error> {
        read(self.inner.ask(7, 19, None).await?, |body| {
            Some(body.as_list()?.iter().map(text).collect())
        })
    }

    /// A recipe's body (S7F5).
    pub async fn recipe(&self, name: &str) -> Result<Item, Error> {
        let reply = self.inner.ask(7, 5, Item::from(name)).await?;
        if reply.body.as_ref().is_some_and(Item::is_empty) {
            return Err(error!(Invalid, "the tool gives no recipe {name:?}").with_answer(reply));
        }
        read(reply, |body| parts(body).map(|[_, body]| body.clone()))
    }

    /// Stores a recipe in the tool (S7F3), replacing one of the same name.
    pub async fn put_recipe(&self, name: &str, body: Item) -> Result<(), Error> {
        check_depth([&body])?;
        let body = list![name, body];
        self.inner
            .order((7, 3), body, "ACKC7", &[0, 6])
            .await
            .map(drop)
    }

    /// Deletes a recipe (S7F17).
    pub async fn delete_recipe(&self, name: &str) -> Result<(), Error> {
        self.accept((7, 17), list![name], "ACKC7").await
    }

    /// Shows text on the tool's main terminal (S10F3).
    pub async fn terminal(&self, text: &str) -> Result<(), Error> {
        self.accept((10, 3), list![code(0), text], "ACKC10").await
    }

    /// The tool's time as it writes it (S2F17).
    pub async fn clock(&self) -> Result<String, Error> {
        read(self.inner.ask(2, 17, None).await?, |time| Some(text(time)))
    }

    /// Sets the tool's time (S2F31) to `YYYYMMDDhhmmsscc`, or to ours.
    pub async fn set_clock(&self, time: Option<&str>) -> Result<(), Error> {
        let time = time.map_or_else(local_time, str::to_owned);
        self.accept((2, 31), Item::from(time), "TIACK").await
    }

    /// Has the tool send `samples` samples of status variables, one each `period` (S2F23).
    pub async fn start_trace(
        &self,
        id: impl Into<Id>,
        variables: &[Id],
        period: Duration,
        samples: u32,
    ) -> Result<(), Error> {
        let id = id.into();
        let Some(period) = clock::format_period(period) else {
            return Err(error!(
                Invalid,
                "a trace's period is from 0.01 s to 99 hours, not {period:?}"
            ));
        };
        let directory = self.directory().await?;
        let item = |key| self.inner.wire_id(directory.variable(key), key);
        self.trace(&id, &period, samples, variables.iter().map(item).collect())
            .await
    }

    /// Ends a trace early.
    pub async fn stop_trace(&self, id: impl Into<Id>) -> Result<(), Error> {
        self.trace(&id.into(), "000001", 0, list![]).await
    }

    async fn trace(
        &self,
        id: &Id,
        period: &str,
        samples: u32,
        variables: Item,
    ) -> Result<(), Error> {
        let item = |id: &Id| self.inner.wire_id(None, id);
        let body = list![
            item(id),
            period,
            item(&samples.into()),
            item(&1.into()),
            variables
        ];
        self.accept((2, 23), body, "TIAACK").await
    }

    async fn accept(
        &self,
        kind: (u8, u8),
        body: impl Into<Option<Item>>,
        code: &str,
    ) -> Result<(), Error> {
        self.inner.order(kind, body, code, &[0]).await.map(drop)
    }

    async fn values(
        &self,
        (stream, function): (u8, u8),
        keys: &[Id],
        find: for<'a> fn(&'a Directory, &Id) -> Option<&'a Entry>,
    ) -> Result<Vec<Item>, Error> {
        let directory = self.inner.directory_for(keys).await?;
        let item = |key| self.inner.wire_id(find(&directory, key), key);
        let body: Item = keys.iter().map(item).collect();
        let values = read(self.inner.ask(stream, function, body).await?, |body| {
            let values = body.as_list()?;
            (keys.is_empty() || values.len() == keys.len()).then(|| values.to_vec())
        })?;
        // A mistyped name would otherwise pass for a variable with no value.
        let unknown = keys.iter().zip(&values).find(|(key, value)| {
            matches!(key, Id::Text(_)) && value.is_empty() && find(&directory, key).is_none()
        });
        match unknown {
            Some((key, _)) => Err(error!(Invalid, "the tool lists no variable {key}")),
            None => Ok(values),
        }
    }
}

fn check_depth<'a>(values: impl IntoIterator<Item = &'a Item>) -> Result<(), Error> {
    match values.into_iter().all(can_be_nested) {
        true => Ok(()),
        false => Err(error!(
            Invalid,
            "a value's lists are nested too deep to be sent"
        )),
    }
}
