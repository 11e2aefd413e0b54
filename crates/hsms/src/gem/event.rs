//! What a host or an equipment tells its application.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use tercet_secs::{Id, Item, Message};

use super::ControlState;
use crate::machine::report_error;
use crate::queue::footprint;
use crate::{Error, Received};

/// What `recv` gives. Each message but [`Event::Message`] has already been acknowledged.
#[derive(Debug)]
pub enum Event {
    /// S1F13 has passed, in either direction.
    Communicating,
    /// The link went down, for this reason. It comes up again by itself.
    Lost(Error),
    /// Something was wrong that no call was waiting to hear.
    Warning(Error),
    /// A message that the application must answer itself.
    Message(Received),
    /// Text for an operator: S10F1 on a host, S10F3 or S10F5 on an equipment.
    Terminal(String),

    /// On a host: S6F11.
    Report(Report),
    /// On a host: S5F1.
    Alarm(Alarm),
    /// On a host: S6F1.
    Sample(Sample),

    /// On an equipment: a remote command that the model accepted.
    Command {
        /// The name in the model.
        name: String,
        /// The names and values that came with it.
        parameters: Vec<(String, Item)>,
    },
    /// On an equipment: the host has set a constant.
    Constant {
        /// The name in the model.
        name: String,
        /// The new value, in the constant's format.
        value: Item,
    },
    /// On an equipment: the host has stored or deleted a recipe.
    Recipe {
        /// The recipe's id.
        name: String,
        /// `None` if it was deleted.
        body: Option<Item>,
    },
    /// On an equipment: the control state has changed.
    Control(ControlState),
}

/// A collection event with the values of its reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The CEID.
    pub event: Id,
    /// The event's name, if the tool has listed it.
    pub name: Option<Arc<str>>,
    /// The values of every report, in order.
    pub values: Vec<Value>,
}

/// One sample of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The TRID.
    pub trace: Id,
    /// The sample's number, from 1.
    pub number: u64,
    /// The tool's time.
    pub time: String,
    /// The values, in order.
    pub values: Vec<Value>,
}

/// A value with what is known of its variable. The wire carries no ids, so they are known only
/// for reports and traces that this host defined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// The variable's name, or else its id, or else the report's id and a place from 0: `7[2]`.
    pub label: Arc<str>,
    /// The VID.
    pub id: Option<Id>,
    /// The value.
    pub item: Item,
}

/// An alarm and its state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alarm {
    /// The ALID.
    pub id: Id,
    /// Whether it is set, or else cleared.
    pub set: bool,
    /// The low seven bits of ALCD.
    pub category: u8,
    /// The ALTX.
    pub text: String,
}

impl Value {
    /// The values as the entries of a map: a label that comes again gets `#2`, `#3` and so on.
    pub fn distinct(values: &[Self]) -> impl Iterator<Item = (Cow<'_, str>, &Item)> {
        let mut counts = HashMap::with_capacity(values.len());
        values.iter().map(move |Self { label, item, .. }| {
            match counts
                .entry(label)
                .and_modify(|count| *count += 1)
                .or_insert(1_usize)
            {
                1 => (Cow::from(&**label), item),
                count => (format!("{label}#{count}").into(), item),
            }
        })
    }
}

impl Report {
    /// The first value with this label.
    pub fn get(&self, label: &str) -> Option<&Item> {
        let value = self.values.iter().find(|value| &*value.label == label)?;
        Some(&value.item)
    }
}

/// A link's event with no GEM around it. Selection stands for communication.
impl From<crate::Event> for Event {
    fn from(event: crate::Event) -> Self {
        match event {
            crate::Event::Selected(_) => Self::Communicating,
            crate::Event::Closed(cause) => Self::Lost(cause),
            crate::Event::Warning(warning) => Self::Warning(warning),
            crate::Event::Message(mut report) if report.stream == 9 => {
                let body = report.take_body();
                Self::Warning(report_error(
                    report.header(),
                    Message { body, ..*report },
                    None,
                ))
            }
            crate::Event::Message(message) => Self::Message(message),
        }
    }
}

impl Event {
    /// About how many bytes the event holds on the heap.
    pub(super) fn footprint(&self) -> usize {
        /// Covers an error's text, or a name or two.
        const SMALL: usize = 128;
        let id = |id: &Id| match id {
            Id::Text(text) => text.len(),
            Id::Int(_) => 0,
        };
        let values = |values: &[Value]| {
            let each = values
                .iter()
                .map(|value| value.label.len() + footprint(&value.item));
            size_of_val(values) + each.sum::<usize>()
        };
        SMALL
            + match self {
                Self::Message(message) => message.body.as_ref().map_or(0, footprint),
                Self::Terminal(text) => text.len(),
                Self::Report(report) => id(&report.event) + values(&report.values),
                Self::Alarm(alarm) => id(&alarm.id) + alarm.text.len(),
                Self::Sample(sample) => {
                    id(&sample.trace) + sample.time.len() + values(&sample.values)
                }
                Self::Command { parameters, .. } => {
                    let each = parameters.iter().map(|(_, value)| SMALL + footprint(value));
                    each.sum()
                }
                Self::Constant { value, .. } => footprint(value),
                Self::Recipe { body, .. } => body.as_ref().map_or(0, footprint),
                Self::Communicating | Self::Lost(_) | Self::Warning(_) | Self::Control(_) => 0,
            }
    }
}
