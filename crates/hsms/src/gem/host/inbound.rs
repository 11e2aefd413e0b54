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
    fn report(&self, body: &Item) -> Option<Event> {
        let [_, event, reports] = parts(body)?;
        let event = event.as_id()?;
        let mut values = Vec::new();
        for report in reports.as_list()? {
            let [id, items] = parts(report)?;
            let (id, items) = (id.as_id()?, items.as_list()?);
            let columns = self.reports.get(&canonical(&id));
            let columns = columns.filter(|columns| columns.len() == items.len());
            label(&id, columns, items, &mut values);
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
        // A message may hold several samples, one after another.
        let columns = self.traces.get(&canonical(&trace));
        let columns = columns.filter(|columns| items.len().is_multiple_of(columns.len()));
        let mut values = Vec::new();
        label(&trace, columns, items, &mut values);
        Some(Event::Sample(Sample {
            number: number.as_id()?.as_int()?,
            time: text(time),
            trace,
            values,
        }))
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
            (id, label)
        };
        variables.into_iter().map(column).collect()
    }
}

pub(super) type Columns = Vec<(Id, Arc<str>)>;

fn label(owner: &Id, columns: Option<&Columns>, items: &[Item], values: &mut Vec<Value>) {
    let mut columns = columns.into_iter().flatten().cycle();
    let mut short_owner = None;
    values.extend(items.iter().enumerate().map(|(place, item)| {
        let (id, label) = match columns.next() {
            Some((id, label)) => (Some(id.clone()), Arc::clone(label)),
            None => {
                // Cut, as a peer's text is repeated here for every value.
                let owner = short_owner.get_or_insert_with(|| format!("{:.40}", owner.to_string()));
                (None, format!("{owner}[{place}]").into())
            }
        };
        let item = item.clone();
        Value { label, id, item }
    }));
}
