//! An equipment's state, and what it has to send as a result. No I/O happens here.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::SignedDuration;
use serde::Deserialize;
use tercet_secs::{Format, Id, Item, Message, list};
use tokio::time::Instant;

use super::recipes::Grant;
use super::reports::{Reports, Trace};
use crate::Fault;
use crate::error::error;
use crate::gem::body::{code, convert};
use crate::gem::model::{Actions, AlarmState, Kept};
use crate::gem::{Event, Model, clock};

/// The most bytes of values in one message. A short request can name a large value many times.
pub(super) const MAX_ANSWER: usize = 16 << 20;

/// Who may control the tool. Each value is that of GEM's ControlState variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ControlState {
    /// The operator has taken the tool off-line, and the host cannot change that.
    EquipmentOffline = 1,
    /// The operator has asked for on-line, and the tool waits for the host's S1F2.
    #[serde(skip)]
    AttemptOnline = 2,
    /// Off-line until the host sends S1F17.
    HostOffline = 3,
    /// On-line, but refusing remote commands.
    Local = 4,
    /// On-line, and taking remote commands.
    Remote = 5,
}

impl ControlState {
    /// Whether the tool answers requests and reports events.
    pub fn is_online(self) -> bool {
        matches!(self, Self::Local | Self::Remote)
    }

    /// The name in a model file.
    pub fn name(self) -> &'static str {
        match self {
            Self::EquipmentOffline => "equipment-offline",
            Self::AttemptOnline => "attempt-online",
            Self::HostOffline => "host-offline",
            Self::Local => "local",
            Self::Remote => "remote",
        }
    }
}

pub(super) struct Tool {
    pub model: Model,
    /// The operator's local/remote switch, which decides where going on-line leads.
    pub online_state: ControlState,
    pub clock_offset: SignedDuration,
    pub reports: Reports,
    pub traces: BTreeMap<Id, Trace>,
    pub recipe_bytes: usize,
    /// Oldest first.
    pub grants: VecDeque<Grant>,
    timers_due: Vec<Instant>,
    /// For the host, in order.
    pub outbox: Vec<Message>,
    /// For the application.
    pub notes: Vec<Event>,
}

impl Tool {
    pub fn new(model: Model) -> Self {
        let now = Instant::now();
        Self {
            online_state: match model.control {
                ControlState::Local => ControlState::Local,
                _ => ControlState::Remote,
            },
            clock_offset: SignedDuration::ZERO,
            reports: Reports::new(model.events.len()),
            traces: BTreeMap::new(),
            recipe_bytes: model.recipes.values().map(crate::queue::footprint).sum(),
            grants: VecDeque::new(),
            timers_due: model.timers.iter().map(|(every, _)| now + *every).collect(),
            outbox: Vec::new(),
            notes: Vec::new(),
            model,
        }
    }

    pub fn time(&self) -> Item {
        clock::format(clock::now().saturating_add(self.clock_offset)).into()
    }

    pub fn value(&self, variable: usize) -> Item {
        let alarms = |wanted: fn(&&AlarmState) -> bool| {
            Item::list(
                self.model
                    .alarms
                    .iter()
                    .filter(wanted)
                    .map(|alarm| &alarm.id),
            )
        };
        let variable = &self.model.variables[variable];
        match variable.kept {
            None => variable.value.clone(),
            Some(Kept::Clock) => self.time(),
            Some(Kept::ControlState) => Item::u1(self.model.control as u8),
            Some(Kept::EventsEnabled) => {
                let enabled = self.model.events.iter().filter(|event| event.enabled);
                enabled.map(|event| &event.id).collect()
            }
            Some(Kept::AlarmsEnabled) => alarms(|alarm| alarm.enabled),
            Some(Kept::AlarmsSet) => alarms(|alarm| alarm.set),
        }
    }

    /// Queues the event's report, and tells whether the host wants it.
    pub fn fire(&mut self, event: usize) -> bool {
        let wanted = self.model.events[event].enabled && self.model.control.is_online();
        if wanted {
            match self.event_report(event) {
                Ok(body) => self.outbox.push(Message::request(6, 11, body)),
                Err(_) => self.notes.push(Event::Warning(error!(
                    Limit,
                    "event {} was not sent: its values exceed {MAX_ANSWER} bytes",
                    self.model.events[event].name
                ))),
            }
        }
        wanted
    }

    pub fn set_alarm(&mut self, alarm: usize, set: bool) {
        let online = self.model.control.is_online();
        let alarm = &mut self.model.alarms[alarm];
        if std::mem::replace(&mut alarm.set, set) == set {
            return;
        }
        if alarm.enabled && online {
            self.outbox.push(Message::request(5, 1, alarm_row(alarm)));
        }
        if let Some(event) = if set {
            alarm.set_event
        } else {
            alarm.clear_event
        } {
            self.fire(event);
        }
    }

    pub fn set_control(&mut self, state: ControlState) {
        let old = std::mem::replace(&mut self.model.control, state);
        if old == state {
            return;
        }
        self.notes.push(Event::Control(state));
        if state.is_online() {
            self.online_state = state;
        }
        let name = match state {
            ControlState::Local => "ControlStateLocal",
            ControlState::Remote => "ControlStateRemote",
            _ if old.is_online() => "EquipmentOffline",
            _ => return,
        };
        // Going off-line is the one event that is reported from off-line.
        if let Some(event) = self.model.events.find(&name.into())
            && self.model.events[event].enabled
            && let Ok(body) = self.event_report(event)
        {
            self.outbox.push(Message::request(6, 11, body));
        }
    }

    pub fn run(&mut self, actions: &Actions) {
        for (variable, value) in &actions.set {
            self.model.variables[*variable].value = value.clone();
        }
        for &(variable, step) in &actions.add {
            let value = &mut self.model.variables[variable].value;
            if let Some(sum) = sum(value, step) {
                *value = sum;
            }
        }
        for &(alarm, set) in &actions.alarms {
            self.set_alarm(alarm, set);
        }
        for &event in &actions.events {
            self.fire(event);
        }
        if self.model.control.is_online() {
            self.outbox.extend_from_slice(&actions.send);
        }
    }

    /// When `tick` has work to do.
    pub fn deadline(&self) -> Option<Instant> {
        let traces = self.traces.values().map(|trace| &trace.due);
        let grant = self.grants.front().map(|grant| &grant.due);
        self.timers_due
            .iter()
            .chain(traces)
            .chain(grant)
            .min()
            .copied()
    }

    pub fn tick(&mut self, now: Instant) {
        for timer in 0..self.timers_due.len() {
            let (every, actions) = &self.model.timers[timer];
            if advance(&mut self.timers_due[timer], *every, now) {
                self.run(&Arc::clone(actions));
            }
        }
        self.sample_traces(now);
        self.expire_grants(now);
    }
}

/// Whether `due` has come, in which case it moves on. Periods that were missed are not made up.
pub(super) fn advance(due: &mut Instant, period: std::time::Duration, now: Instant) -> bool {
    let has_come = *due <= now;
    if has_come {
        *due = Some(*due + period)
            .filter(|next| *next > now)
            .unwrap_or(now + period);
    }
    has_come
}

/// An integer wraps around, as a counter does.
fn sum(value: &Item, step: f64) -> Option<Item> {
    let format: Format = value.format();
    let Some(range) = format.range() else {
        return convert(&Item::f8(value.as_f64()? + step), format);
    };
    let span = range.end() - range.start() + 1;
    let sum = value.as_int::<i128>()? + (step as i128) % span;
    Item::integer(
        format,
        range.start() + (sum - range.start()).rem_euclid(span),
    )
}

pub(super) fn alarm_row(alarm: &AlarmState) -> Item {
    list![
        code(u8::from(alarm.set) << 7 | alarm.category),
        &alarm.id,
        &alarm.text
    ]
}

/// A list of `items`, unless they use up `room` bytes.
pub(super) fn gather(
    items: impl IntoIterator<Item = Item>,
    room: &mut usize,
) -> Result<Item, Fault> {
    let counted = items.into_iter().map(|item| {
        let size = item.encoded_len().map_err(|_| Fault::TooLong)?;
        *room = room.checked_sub(size).ok_or(Fault::TooLong)?;
        Ok(item)
    });
    Item::try_list(counted.collect::<Result<_, _>>()?).map_err(|_| Fault::TooLong)
}
