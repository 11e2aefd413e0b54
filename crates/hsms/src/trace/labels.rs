//! Reports carry values without their ids. This learns the ids, and any names, from the messages
//! that asked for the values or defined the reports.

use std::collections::HashMap;
use std::sync::Arc;

use tercet_secs::{Id, Item, Message};

/// The most ids that an open request is remembered with.
const MAX_ASKED: usize = 1 << 16;
const MAX_NAME: usize = 256;

/// A status variable, data variable or constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its id.
    pub id: Id,
    /// Its name, if the conversation has asked the tool for it.
    pub name: Option<Arc<str>>,
    /// The comment for its values, such as `VID 301 Pressure`.
    pub(super) comment: String,
}

/// What is known about a message's values.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// The name of an event report's event.
    pub event: Option<Arc<str>>,
    lists: Vec<List>,
}

#[derive(Clone, Debug)]
struct List {
    at: Where,
    variables: Arc<[Variable]>,
}

/// Which list of a body holds the values.
#[derive(Clone, Copy, Debug)]
enum Where {
    Body,
    Samples,
    Report(usize),
}

impl Labels {
    fn add(&mut self, at: Where, variables: Option<Arc<[Variable]>>) {
        self.lists
            .extend(variables.map(|variables| List { at, variables }));
    }

    /// Each labelled value of `message` in order: the id of its report if the message gives one,
    /// its variable, and the value.
    pub fn values<'a>(
        &'a self,
        message: &'a Message,
    ) -> impl Iterator<Item = (Option<&'a Item>, &'a Variable, &'a Item)> {
        self.lists(message).flat_map(|(report, variables, values)| {
            let pairs = variables.iter().zip(values);
            pairs.map(move |(variable, value)| (report, variable, value))
        })
    }

    /// As [`Labels::values`], a list at a time.
    pub(super) fn lists<'a>(
        &'a self,
        message: &'a Message,
    ) -> impl Iterator<Item = (Option<&'a Item>, &'a [Variable], &'a [Item])> {
        self.lists.iter().filter_map(|list| {
            let body = message.body.as_ref()?;
            let (report, values) = match list.at {
                Where::Body => (None, body),
                Where::Samples => (None, body.get(3)?),
                Where::Report(index) => (body.at(&[2, index, 0]), body.at(&[2, index, 1])?),
            };
            Some((report, &*list.variables, values.as_list()?))
        })
    }
}

/// What a request said that its reply needs.
pub(super) enum Question {
    Values(Vec<Id>),
    Report(Id),
    /// The definitions, and which of them were taken on trust.
    Define(Vec<(Id, Vec<Id>)>, Vec<Id>),
    Trace(Id, Vec<Id>),
}

impl Question {
    pub fn id_count(&self) -> usize {
        match self {
            Self::Values(ids) | Self::Trace(_, ids) => ids.len(),
            Self::Report(_) => 1,
            Self::Define(reports, _) => reports.iter().map(|(_, ids)| 2 + ids.len()).sum(),
        }
    }
}

#[derive(Default)]
pub(super) struct Knowledge {
    reports: HashMap<Id, Group>,
    traces: HashMap<Id, Group>,
    variable_names: HashMap<Id, Arc<str>>,
    event_names: HashMap<Id, Arc<str>>,
    /// Counts changes of names, so that a group can tell that its own are stale.
    edition: u64,
    grouped: usize,
}

#[derive(Clone, Copy)]
enum Kind {
    Report,
    Trace,
}

/// The variables of a report or a trace.
struct Group {
    variables: Arc<[Variable]>,
    edition: u64,
}

fn ids(list: &Item) -> Option<Vec<Id>> {
    let ids = list.as_list().filter(|ids| ids.len() <= MAX_ASKED)?;
    ids.iter().map(id).collect()
}

fn id(item: &Item) -> Option<Id> {
    item.as_id().filter(|_| item.len() <= MAX_NAME)
}

fn variables(ids: impl Iterator<Item = Id>, names: &HashMap<Id, Arc<str>>) -> Arc<[Variable]> {
    let variable = |id: Id| {
        let name = names.get(&id).cloned();
        let comment = name
            .as_ref()
            .map_or_else(|| format!("VID {id}"), |name| format!("VID {id} {name}"));
        Variable { id, name, comment }
    };
    ids.map(variable).collect()
}

impl Knowledge {
    pub fn concerns(message: &Message) -> bool {
        matches!(
            (message.stream, message.function),
            (1, 3 | 4 | 12 | 22 | 24)
                | (2, 13 | 14 | 23 | 24 | 30 | 33 | 34 | 0)
                | (6, 1 | 11 | 16 | 19 | 20)
                | (9, _)
        )
    }

    /// The count of ids and names held.
    pub fn size(&self) -> usize {
        self.grouped
            + self.reports.len()
            + self.traces.len()
            + self.variable_names.len()
            + self.event_names.len()
    }

    /// Learns from a message and labels it. `asked` came from its request, if it is a reply.
    pub fn observe(
        &mut self,
        message: &Message,
        asked: Option<Box<Question>>,
    ) -> (Labels, Option<Box<Question>>) {
        let mut labels = Labels::default();
        if let Some(asked) = asked {
            labels.add(Where::Body, self.answer(*asked, message));
        }
        let Some(body) = &message.body else {
            return (labels, None);
        };
        match (message.stream, message.function) {
            (6, 1) => labels.add(
                Where::Samples,
                self.listed(Kind::Trace, body.get(0), body.get(3)),
            ),
            (6, 11 | 16) => {
                let reports = body.get(2).and_then(Item::as_list).unwrap_or_default();
                for (index, report) in reports.iter().enumerate() {
                    let variables = self.listed(Kind::Report, report.get(0), report.get(1));
                    labels.add(Where::Report(index), variables);
                }
                labels.event = body
                    .get(1)
                    .and_then(|event| self.event_names.get(&id(event)?).cloned());
            }
            (1, 12 | 22) | (2, 30) => {
                self.variable_names.extend(names(body));
                self.edition += 1;
            }
            (1, 24) => self.event_names.extend(names(body)),
            _ => return (labels, self.question(message, body).map(Box::new)),
        }
        (labels, None)
    }

    /// Learns from the reply to a question, and gives its variables if it is a list of values.
    fn answer(&mut self, asked: Question, reply: &Message) -> Option<Arc<[Variable]>> {
        let body = reply.body.as_ref();
        let count = body.and_then(Item::as_list).map(<[Item]>::len);
        let accepted = reply.stream == 2 && body.and_then(Item::as_code) == Some(0);
        match asked {
            Question::Values(ids) if Some(ids.len()) == count => {
                return Some(variables(ids.into_iter(), &self.variable_names));
            }
            Question::Report(report) => return self.group(Kind::Report, &report, count?),
            Question::Trace(trace, ids) if accepted => self.define(Kind::Trace, trace, ids),
            Question::Define(reports, _) if accepted && reports.is_empty() => {
                let deleted = std::mem::take(&mut self.reports).into_values();
                self.grouped -= deleted.map(|group| group.variables.len()).sum::<usize>();
            }
            Question::Define(reports, _) if accepted => {
                for (report, ids) in reports {
                    self.define(Kind::Report, report, ids);
                }
            }
            Question::Define(_, trusted) => {
                for report in trusted {
                    self.define(Kind::Report, report, Vec::new());
                }
            }
            Question::Values(_) | Question::Trace(..) => {}
        }
        None
    }

    fn question(&mut self, message: &Message, body: &Item) -> Option<Question> {
        Some(match (message.stream, message.function) {
            (1, 3) | (2, 13) => Question::Values(ids(body)?),
            (6, 19) => Question::Report(id(body)?),
            (2, 23) => Question::Trace(id(body.get(0)?)?, ids(body.get(4)?)?),
            (2, 33) => {
                let reports = body
                    .get(1)?
                    .as_list()?
                    .iter()
                    .map(|report| Some((id(report.get(0)?)?, ids(report.get(1)?)?)));
                let reports: Vec<_> = reports.collect::<Option<_>>()?;
                // A log may lack the reply, so a new report is believed until it is refused.
                let new: Vec<_> = reports
                    .iter()
                    .filter(|(report, _)| !self.reports.contains_key(report))
                    .cloned()
                    .collect();
                let trusted = new.iter().map(|(report, _)| report.clone()).collect();
                new.into_iter()
                    .for_each(|(report, ids)| self.define(Kind::Report, report, ids));
                Question::Define(reports, trusted)
            }
            _ => return None,
        })
    }

    /// Defines a trace or a report. With no ids, deletes it.
    fn define(&mut self, kind: Kind, key: Id, ids: Vec<Id>) {
        let groups = match kind {
            Kind::Trace => &mut self.traces,
            Kind::Report => &mut self.reports,
        };
        self.grouped += ids.len();
        self.grouped -= groups.remove(&key).map_or(0, |old| old.variables.len());
        if !ids.is_empty() {
            groups.insert(
                key,
                Group {
                    variables: variables(ids.into_iter(), &self.variable_names),
                    edition: self.edition,
                },
            );
        }
    }

    /// The variables of the `values` that a message gives for the trace or report `owner`.
    fn listed(
        &mut self,
        kind: Kind,
        owner: Option<&Item>,
        values: Option<&Item>,
    ) -> Option<Arc<[Variable]>> {
        self.group(kind, &id(owner?)?, values?.as_list()?.len())
    }

    fn group(&mut self, kind: Kind, key: &Id, count: usize) -> Option<Arc<[Variable]>> {
        let groups = match kind {
            Kind::Trace => &mut self.traces,
            Kind::Report => &mut self.reports,
        };
        // Another count means another definition, and a wrong label is worse than none.
        let group = groups
            .get_mut(key)
            .filter(|group| group.variables.len() == count)?;
        if group.edition != self.edition {
            let ids = group.variables.iter().map(|variable| variable.id.clone());
            *group = Group {
                variables: variables(ids, &self.variable_names),
                edition: self.edition,
            };
        }
        Some(Arc::clone(&group.variables))
    }
}

/// The ids and names of a name list. A tool gives an empty name for an id that it lacks.
fn names(list: &Item) -> impl Iterator<Item = (Id, Arc<str>)> {
    list.as_list()
        .unwrap_or_default()
        .iter()
        .filter_map(|entry| {
            let name = entry
                .get(1)
                .filter(|name| (1..=MAX_NAME).contains(&name.len()))?;
            Some((id(entry.get(0)?)?, name.text()?.trim().into()))
        })
}
