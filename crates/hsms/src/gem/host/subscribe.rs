//! Setting up event reports without disturbing those that a tool already has.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tercet_secs::{Format, Id, Item, list};

use super::{Directory, Host, Inner};
use crate::ErrorKind;
use crate::error::{Error, error};
use crate::gem::Event;
use crate::gem::body::{ids, parts, read};
use crate::gem::table::canonical;
use crate::queue::lock;

const ALREADY: u8 = 3;
const ID_ATTEMPTS: u64 = 50;

#[derive(Clone)]
pub(super) struct Subscription {
    event: Item,
    /// The report's id and its variables, unless the event has none to report.
    pub report: Option<(Item, Item)>,
    was_disabled: bool,
}

impl Host {
    /// Has the tool report `event` with `variables`, or with those that it lists for the event if
    /// none are given. The subscription is set up again whenever communication returns.
    ///
    /// This takes a report id that is not in use, and keeps any reports that the event has.
    pub async fn subscribe(&self, event: impl Into<Id>, variables: &[Id]) -> Result<(), Error> {
        let (inner, key) = (&self.inner, event.into());
        let _alone = inner.subscribing.lock().await;
        let directory = inner.directory().await?;
        let listed = directory.event(&key);
        if listed.is_none() && !directory.events.is_empty() {
            return Err(error!(Invalid, "the tool lists no event {key}"));
        }
        let variables = match (variables, listed) {
            ([], Some(listed)) => &listed.variables,
            _ => variables,
        };
        let event = inner.wire_id(listed, &key);
        let mut subscription = Subscription {
            was_disabled: inner.is_disabled(&directory, &event).await,
            report: None,
            event,
        };
        let about = |error: Error| error.reworded(|text| format!("event {key}: {text}"));
        if !variables.is_empty() {
            let item = |key| inner.wire_id(directory.variable(key), key);
            let items: Item = variables.iter().map(item).collect();
            let defined = inner.define_unused(&items).await.map_err(|error| {
                let unlisted = variables
                    .iter()
                    .filter(|key| directory.variable(key).is_none());
                let unlisted: Vec<_> = unlisted.map(Id::to_string).collect();
                match error.kind() {
                    ErrorKind::Refused(4) if !unlisted.is_empty() => error.reworded(|text| {
                        format!("{text}; it does not list {}", unlisted.join(", "))
                    }),
                    _ => error,
                }
            });
            subscription.report = Some((defined.map_err(about)?, items));
        }
        // Noted first, so that `unsubscribe` finds the report if this call is cancelled.
        lock(&inner.knowledge)
            .subscriptions
            .push(subscription.clone());
        let activated = inner.activate(&subscription).await;
        if activated.is_err() {
            lock(&inner.knowledge).subscriptions.pop();
            inner.core.warn_of(inner.delete_report(&subscription).await);
        }
        activated.map_err(|error| match error.kind() {
            ErrorKind::Refused(_) if listed.is_none() && variables.is_empty() => {
                about(error.reworded(|text| {
                    format!("{text}; some tools need variables to report with it")
                }))
            }
            _ => about(error),
        })
    }

    /// Deletes the reports that `subscribe` made, and no others. An event is disabled again only
    /// if the tool's `EventsEnabled` showed it disabled before.
    pub async fn unsubscribe(&self) -> Result<(), Error> {
        let inner = &self.inner;
        let _alone = inner.subscribing.lock().await;
        let last = || lock(&inner.knowledge).subscriptions.last().cloned();
        while let Some(subscription) = last() {
            if subscription.was_disabled {
                inner.enable(false, list![&subscription.event]).await?;
            }
            inner.delete_report(&subscription).await?;
            lock(&inner.knowledge).subscriptions.pop();
        }
        Ok(())
    }

    /// Disables every event and deletes every report in the tool, whoever defined them.
    pub async fn reset_reports(&self) -> Result<(), Error> {
        let inner = &self.inner;
        let _alone = inner.subscribing.lock().await;
        inner.enable(false, list![]).await?;
        inner.define(list![], &[0]).await?;
        lock(&inner.knowledge).subscriptions.clear();
        Ok(())
    }
}

impl Inner {
    /// Sets every subscription up again, as the tool may have restarted, until that succeeds.
    pub(super) async fn restore(self: Arc<Self>) {
        while let Err(error) = self.restore_once().await {
            let words = |text: &str| format!("events are not subscribed again yet: {text}");
            self.core.tell(Event::Warning(error.reworded(words)));
            tokio::time::sleep(self.core.link.config().t5).await;
        }
    }

    async fn restore_once(&self) -> Result<(), Error> {
        let _alone = self.subscribing.lock().await;
        let (subscriptions, online) = {
            let knowledge = lock(&self.knowledge);
            (knowledge.subscriptions.clone(), knowledge.asked_online)
        };
        if online {
            self.online().await?;
        }
        for subscription in &subscriptions {
            if let Some((id, variables)) = &subscription.report {
                self.define(list![list![id, variables]], &[0, ALREADY])
                    .await?;
            }
            self.activate(subscription).await?;
        }
        Ok(())
    }

    async fn is_disabled(&self, directory: &Directory, event: &Item) -> bool {
        let Some(listed) = directory.variable(&"EventsEnabled".into()) else {
            return false;
        };
        let reply = self.ask(1, 3, list![&listed.item]).await;
        let enabled = reply.and_then(|reply| read(reply, |body| ids(body.get(0)?)));
        let event = event.as_id().as_ref().map(canonical);
        enabled.is_ok_and(|enabled| enabled.iter().all(|id| Some(canonical(id)) != event))
    }

    /// The ids are random, so that one found in the tool after a break is known to be ours.
    async fn define_unused(&self, variables: &Item) -> Result<Item, Error> {
        let format = lock(&self.knowledge).id_format;
        let (lowest, count) = match format {
            Some(Format::U1 | Format::I1) => (64, 64),
            _ => (10_000, 20_000),
        };
        let start = RandomState::new().hash_one(()) % count;
        for attempt in 0..ID_ATTEMPTS {
            let id = self.wire_id(None, &Id::from(lowest + (start + attempt) % count));
            if self
                .define(list![list![&id, variables]], &[0, ALREADY])
                .await?
                == 0
            {
                return Ok(id);
            }
        }
        Err(error!(
            Refused(ALREADY),
            "{ID_ATTEMPTS} report ids were all in use"
        ))
    }

    async fn activate(&self, subscription: &Subscription) -> Result<(), Error> {
        let event = &subscription.event;
        if let Some((report, _)) = &subscription.report
            && self
                .link(list![list![event, list![report]]], &[0, ALREADY])
                .await?
                == ALREADY
        {
            self.link_beside_others(event, report).await?;
        }
        self.enable(true, list![event]).await
    }

    /// GEM cannot add to an event's links, only replace them.
    async fn link_beside_others(&self, event: &Item, report: &Item) -> Result<(), Error> {
        let reply = self.ask(6, 15, event.clone()).await;
        let linked = reply.and_then(|reply| {
            read(reply, |body| {
                let [_, _, reports] = parts(body)?;
                let ids = reports
                    .as_list()?
                    .iter()
                    .map(|report| report.get(0).filter(|id| id.as_id().is_some()).cloned());
                ids.collect::<Option<Vec<_>>>()
            })
        });
        let others = match linked {
            Ok(others) if others.iter().any(|other| other.as_id() == report.as_id()) => {
                return Ok(());
            }
            Ok(others) if !others.is_empty() => others,
            Err(error) if error.kind() == ErrorKind::Closed => return Err(error),
            _ => {
                return Err(error!(
                    Refused(ALREADY),
                    "it has reports already, and the tool does not say which (S6F15), so ours \
                     cannot be added without wiping them"
                ));
            }
        };
        // In one message, so that a broken link cannot leave the event with none.
        let all: Item = others.iter().chain([report]).collect();
        let replaced = self
            .link(list![list![event, list![]], list![event, all]], &[0])
            .await;
        if replaced.is_err() {
            self.link(list![list![event, others]], &[0, ALREADY])
                .await?;
        }
        replaced.map(drop)
    }

    async fn delete_report(&self, subscription: &Subscription) -> Result<(), Error> {
        if let Some((id, _)) = &subscription.report {
            self.define(list![list![id, list![]]], &[0]).await?;
        }
        Ok(())
    }

    async fn define(&self, reports: Item, accepted: &[u8]) -> Result<u8, Error> {
        let body = list![self.wire_id(None, &0.into()), reports];
        self.order((2, 33), body, "DRACK", accepted).await
    }

    async fn link(&self, links: Item, accepted: &[u8]) -> Result<u8, Error> {
        let body = list![self.wire_id(None, &0.into()), links];
        self.order((2, 35), body, "LRACK", accepted).await
    }

    async fn enable(&self, enabled: bool, events: Item) -> Result<(), Error> {
        let body = list![enabled, events];
        self.order((2, 37), body, "ERACK", &[0]).await.map(drop)
    }
}
