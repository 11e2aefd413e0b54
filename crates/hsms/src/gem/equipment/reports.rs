//! Report definitions, their links to events, and traces. A refused request changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tercet_secs::{Id, Item, Message, list};
use tokio::time::Instant;

use super::tool::{MAX_ANSWER, Tool, advance, gather};
use crate::Fault;
use crate::error::error;
use crate::gem::body::{id_groups, ids, parts};
use crate::gem::table::canonical;
use crate::gem::{Event, clock};

/// The most variables in all reports together, and the most links.
const MAX_ENTRIES: usize = 200_000;
const MAX_ID_BYTES: usize = 256;
const MAX_TRACES: usize = 32;
/// The most values in one S6F1.
const MAX_TRACE_VALUES: usize = 10_000;

pub(super) struct Reports {
    /// The id as the host wrote it, and the variables.
    defined: BTreeMap<Id, (Item, Vec<usize>)>,
    variable_count: usize,
    /// For each event.
    links: Vec<Vec<Id>>,
    last_data_id: u32,
}

pub(super) struct Trace {
    id: Item,
    variables: Vec<usize>,
    period: Duration,
    pub due: Instant,
    total: u32,
    group: u32,
    taken: u32,
    values: Vec<Item>,
}

impl Reports {
    pub fn new(events: usize) -> Self {
        Self {
            defined: BTreeMap::new(),
            variable_count: 0,
            links: vec![Vec::new(); events],
            last_data_id: 0,
        }
    }
}

impl Tool {
    fn variables(&self, ids: &[Id]) -> Option<Vec<usize>> {
        ids.iter()
            .map(|id| self.model.variables.index_of(id))
            .collect()
    }

    /// S2F33. Gives DRACK.
    pub fn define_reports(&mut self, body: &Item) -> u8 {
        let Some(groups) = id_groups(body) else {
            return 2;
        };
        if groups.is_empty() {
            self.reports.defined.clear();
            self.reports.variable_count = 0;
            self.reports.links.fill(Vec::new());
        }
        let mut deleted = BTreeSet::new();
        let mut added = BTreeMap::new();
        for (item, id, members) in groups {
            let id = canonical(&id);
            let exists = self.reports.defined.contains_key(&id) && !deleted.contains(&id);
            if members.is_empty() {
                added.remove(&id);
                deleted.insert(id);
            } else if item.len() > MAX_ID_BYTES {
                return 2;
            } else if exists || added.contains_key(&id) {
                return 3;
            } else if let Some(variables) = self.variables(&members) {
                added.insert(id, (item.clone(), variables));
            } else {
                return 4;
            }
        }
        let reports = &mut self.reports;
        let size = |(_, variables): &(Item, Vec<usize>)| variables.len();
        let freed: usize = deleted
            .iter()
            .filter_map(|id| reports.defined.get(id))
            .map(size)
            .sum();
        let count = reports.variable_count - freed + added.values().map(size).sum::<usize>();
        if count > MAX_ENTRIES {
            return 1;
        }
        reports.variable_count = count;
        if !deleted.is_empty() {
            reports.defined.retain(|id, _| !deleted.contains(id));
            for links in &mut reports.links {
                links.retain(|id| !deleted.contains(id));
            }
        }
        reports.defined.extend(added);
        0
    }

    /// S2F35. Gives LRACK.
    pub fn link_reports(&mut self, body: &Item) -> u8 {
        let Some(groups) = id_groups(body) else {
            return 2;
        };
        let mut changed: BTreeMap<usize, Vec<Id>> = BTreeMap::new();
        for (_, event, members) in groups {
            let Some(event) = self.model.events.index_of(&event) else {
                return 4;
            };
            let members: Vec<_> = members.iter().map(canonical).collect();
            let current = changed.get(&event).unwrap_or(&self.reports.links[event]);
            if !members.is_empty() && !current.is_empty() {
                return 3;
            }
            if !members
                .iter()
                .all(|id| self.reports.defined.contains_key(id))
            {
                return 5;
            }
            changed.insert(event, members);
        }
        let links = self.reports.links.iter().enumerate();
        let count = links.map(|(event, old)| changed.get(&event).unwrap_or(old).len());
        if count.sum::<usize>() > MAX_ENTRIES {
            return 1;
        }
        for (event, members) in changed {
            self.reports.links[event] = members;
        }
        0
    }

    /// S2F37. Gives ERACK.
    pub fn enable_events(&mut self, body: &Item) -> Option<u8> {
        let [enabled, listed] = parts(body)?;
        let enabled = enabled
            .as_bool()
            .or_else(|| Some(enabled.as_code()? != 0))?;
        let (listed, events) = (ids(listed)?, &mut self.model.events);
        let chosen: Option<Vec<_>> = match listed.is_empty() {
            true => Some((0..events.len()).collect()),
            false => listed.iter().map(|id| events.index_of(id)).collect(),
        };
        let Some(chosen) = chosen else { return Some(1) };
        chosen
            .into_iter()
            .for_each(|at| events[at].enabled = enabled);
        Some(0)
    }

    /// The body of S6F20, which is empty for a report that does not exist.
    pub fn report_values(&self, id: &Id, room: &mut usize) -> Result<Item, Fault> {
        let report = self.reports.defined.get(&canonical(id));
        let variables = report.into_iter().flat_map(|(_, variables)| variables);
        gather(variables.map(|&at| self.value(at)), room)
    }

    /// The body of S6F11 and S6F16.
    pub fn event_report(&mut self, event: usize) -> Result<Item, Fault> {
        self.reports.last_data_id = self.reports.last_data_id.wrapping_add(1);
        let mut room = MAX_ANSWER;
        let reports = self.reports.links[event].iter().map(|id| {
            let values = self.report_values(id, &mut room)?;
            Ok(list![&self.reports.defined[id].0, values])
        });
        let reports = reports.collect::<Result<Item, _>>()?;
        Ok(list![
            self.reports.last_data_id,
            &self.model.events[event].id,
            reports
        ])
    }

    /// S2F23. Gives TIAACK.
    pub fn set_up_trace(&mut self, body: &Item) -> Option<u8> {
        let [id, period, total, group, variables] = parts(body)?;
        let key = canonical(&id.as_id().filter(|_| id.len() <= MAX_ID_BYTES)?);
        let count = |item: &Item| item.as_id()?.as_int::<u32>();
        let (total, group, variables) = (count(total)?, count(group)?, ids(variables)?);
        if total == 0 {
            self.traces.remove(&key);
            return Some(0);
        }
        let Some(period) = period.as_str().and_then(clock::parse_period) else {
            return Some(3);
        };
        let Some(variables) = self.variables(&variables) else {
            return Some(4);
        };
        if variables.len() > MAX_TRACE_VALUES {
            return Some(1);
        } else if group == 0 || variables.len().saturating_mul(group as usize) > MAX_TRACE_VALUES {
            return Some(5);
        } else if self.traces.len() == MAX_TRACES && !self.traces.contains_key(&key) {
            return Some(2);
        }
        let trace = Trace {
            id: id.clone(),
            variables,
            period,
            due: Instant::now() + period,
            total,
            group,
            taken: 0,
            values: Vec::new(),
        };
        self.traces.insert(key, trace);
        Some(0)
    }

    pub fn sample_traces(&mut self, now: Instant) {
        let mut traces = std::mem::take(&mut self.traces);
        traces.retain(|id, trace| {
            if !advance(&mut trace.due, trace.period, now) {
                return true;
            }
            let values = trace.variables.iter().map(|&at| self.value(at));
            let Ok(values) = gather(values, &mut (MAX_ANSWER / trace.group as usize)) else {
                let warning = error!(
                    Limit,
                    "trace {id} ended: its values exceed {MAX_ANSWER} bytes"
                );
                self.notes.push(Event::Warning(warning));
                return false;
            };
            trace.values.extend(values.into_list().unwrap_or_default());
            trace.taken += 1;
            if trace.taken.is_multiple_of(trace.group) || trace.taken == trace.total {
                let values = std::mem::take(&mut trace.values);
                if self.model.control.is_online() {
                    let body = list![&trace.id, trace.taken, self.time(), values];
                    self.outbox.push(Message::request(6, 1, body));
                }
            }
            trace.taken < trace.total
        });
        self.traces = traces;
    }
}
