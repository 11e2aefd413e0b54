//! What a host does with the tool's own messages.

use std::sync::Arc;

use tercet_secs::{Id, Item, list};

use super::{Inner, Knowledge};
use crate::Received;
use crate::gem::body::{code, parts, text};
use crate::gem::communication::{Core, Side};
use crate::gem::table::canonical;
use crate::gem::{Alarm, Event, Report, Sample, Value, local_time};
use crate::queue::lock;

/// The most values that are labelled in one message. A label takes fifty times the smallest item.
const MAX_VALUES: usize = 1_000_000;

impl Side for Inner {
    fn core(&self) -> &Core {
        &self.core
    }

    fn identity(&self) -> Item {
        list![]
    }

    fn changed(self: &Arc<Self>, communicating: bool) {
        let mut knowledge = lock(&self.knowledge);
        if let Some(restoring) = knowledge.restoring.take() {
            restoring.abort();
        }
        if !communicating {
            knowledge.forget_connection();
        } else if !knowledge.subscriptions.is_empty() {
            let task = tokio::spawn(Arc::clone(self).restore());
            knowledge.restoring = Some(task.abort_handle());
        }
    }

    async fn handle(self: &Arc<Self>, mut message: Received) {
        let body = message.body.as_ref();
        let told = |event: Option<Event>| event.map(|event| (Some(event), code(0)));
        let handled = match (message.stream, message.function) {
            (1, 1) => Some((None, list![])),
            (2, 17) => Some((None, local_time().into())),
            (2, 25) => body.map(|echo| (None, echo.clone())),
            (6, 5) => Some((None, code(0))),
            (5, 1) => told(body.and_then(alarm).map(Event::Alarm)),
            (6, 1) => told(body.and_then(|body| lock(&self.knowledge).sample(body))),
            (6, 11) => told(body.and_then(|body| lock(&self.knowledge).report(body))),
            (10, 1) => told(
                body.and_then(parts)
                    .map(|[_, line]| Event::Terminal(text(line))),
            ),
            _ => None,
        };
        let Some((event, reply)) = handled else {
            return self.core.tell(Event::Message(message));
        };
        // secsgem leaves W clear on its S5F1, and then waits for the reply.
        if matches!(event, Some(Event::Alarm(_))) {
            message.owe_reply();
        }
        // If the link has gone, the event still counts, and the next one says so.
        let _ = message.reply(reply).await;
        if let Some(event) = event {
            self.core.tell(event);
        }
    }
}

pub(super) fn alarm(body: &Item) -> Option<Alarm> {
    let [state, id, words] = parts(body)?;
    let state = state.as_code()?;
    Some(Alarm {
        id: id.as_id()?,
        set: state & 0x80 != 0,
        category: state & 0x7F,
        text: text(words),
    })
}

impl Knowledge {
    fn report(&mut self, body: &Item) -> Option<Event> {
        let [_, event, reports] = parts(body)?;
        let event = event.as_id()?;
        let mut values = Vec::new();
        for report in reports.as_list()? {
            let [id, items] = parts(report)?;
            let (id, items) = (id.as_id()?, items.as_list()?);
            if values.len() + items.len() > MAX_VALUES {
                return None;
            }
            let columns = self.reports.get(&canonical(&id));
            let columns = columns.filter(|columns| columns.len() == items.len());
            match columns {
                Some(columns) => label(columns, items, &mut values),
                None => label(self.places(id, items.len()), items, &mut values),
            }
        }
        let events = &self.directory.events;
        let name = events
            .index_of(&event)
            .map(|at| Arc::clone(&events[at].name));
        Some(Event::Report(Report {
            name: name.filter(|name| !name.is_empty()),
            event,
            values,
        }))
    }

    fn sample(&self, body: &Item) -> Option<Event> {
        let [trace, number, time, items] = parts(body)?;
        let (trace, items) = (trace.as_id()?, items.as_list()?);
        if items.len() > MAX_VALUES {
            return None;
        }
        // A message may hold several samples, one after another.
        let columns = self.traces.get(&canonical(&trace));
        let columns = columns.filter(|columns| items.len().is_multiple_of(columns.len()));
        let mut values = Vec::new();
        match columns {
            Some(columns) => label(columns, items, &mut values),
            None => label(&places(&trace, items.len()), items, &mut values),
        }
        Some(Event::Sample(Sample {
            number: number.as_id()?.as_int()?,
            time: text(time),
            trace,
            values,
        }))
    }

    /// Labels by place for another's report. They are kept, as they cost more than the values.
    fn places(&mut self, report: Id, count: usize) -> &Columns {
        const MAX_KEPT: usize = 100_000;
        let (kept, size) = &mut self.places;
        if kept
            .get(&report)
            .is_none_or(|columns| columns.len() < count)
        {
            if *size > MAX_KEPT {
                (*kept, *size) = Default::default();
            }
            *size += count + report.to_item().len() + 1;
            kept.insert(report.clone(), places(&report, count));
        }
        &kept[&report]
    }

    /// The ids and labels of a report's or a trace's variables.
    pub(super) fn columns(&self, variables: Vec<Id>) -> Columns {
        let column = |id: Id| {
            let name = self
                .directory
                .variable(&id)
                .map(|entry| Arc::clone(&entry.name));
            let name = name.filter(|name| !name.is_empty());
            let label = name.unwrap_or_else(|| id.to_string().into());
            (Some(id), label)
        };
        variables.into_iter().map(column).collect()
    }
}

pub(super) type Columns = Vec<(Option<Id>, Arc<str>)>;

/// Appends `items` as values of `columns`, which repeat if there are more items.
fn label(columns: &Columns, items: &[Item], values: &mut Vec<Value>) {
    let labelled = items.iter().zip(columns.iter().cycle());
    values.reserve(items.len());
    values.extend(labelled.map(|(item, (id, label))| Value {
        label: Arc::clone(label),
        id: id.clone(),
        item: item.clone(),
    }));
}

/// Labels by place, for values whose variables are not known.
fn places(owner: &Id, count: usize) -> Columns {
    // Cut, as a peer's text is repeated here for every value.
    let owner = format!("{:.40}", owner.to_string());
    (0..count)
        .map(|place| (None, format!("{owner}[{place}]").into()))
        .collect()
}
