//! An equipment's answer to each standard request.

use std::sync::Arc;

use tercet_secs::{Id, Item, Message, list};

use super::ControlState;
use super::tool::{MAX_ANSWER, Tool, alarm_row, gather};
use crate::Fault;
use crate::gem::body::{code, convert, ids, parts, text};
use crate::gem::model::{Class, Variable};
use crate::gem::table::Table;
use crate::gem::{Event, clock};
use crate::queue::footprint;

/// The most memory that a value set by the host may take.
const MAX_VALUE: usize = 64 << 10;

type Answer = Result<Item, Fault>;

impl Tool {
    /// The body of the reply, or the stream 9 report to send in its place.
    pub fn answer(&mut self, request: &Message) -> Answer {
        let body = request.body.as_ref().ok_or(Fault::IllegalData);
        let coded = |result: Option<u8>| result.map(code).ok_or(Fault::IllegalData);
        let id = || body?.as_id().ok_or(Fault::IllegalData);
        match (request.stream, request.function) {
            (1, 1) => Ok(self.model.identity.clone()),
            (1, 3) => self.values(body?, Class::Status),
            (1, 11) => self.names(body?, Class::Status),
            (1, 15) => {
                self.set_control(ControlState::HostOffline);
                Ok(code(0))
            }
            (1, 17) => Ok(code(self.go_online())),
            (1, 21) => self.names(body?, Class::Data),
            (1, 23) => self.event_names(body?),
            (2, 13) => self.values(body?, Class::Constant),
            (2, 15) => coded(self.set_constants(body?)),
            (2, 17) => Ok(self.time()),
            (2, 23) => coded(self.set_up_trace(body?)),
            (2, 25) => body.cloned(),
            (2, 29) => self.names(body?, Class::Constant),
            (2, 31) => coded(body?.as_str().map(|time| self.set_clock(time))),
            (2, 33) => Ok(code(self.define_reports(body?))),
            (2, 35) => Ok(code(self.link_reports(body?))),
            (2, 37) => coded(self.enable_events(body?)),
            (2, 39) => coded(parts::<2>(body?).map(|_| 0)),
            (2, 41) => (parts(body?).and_then(|[name, given]| self.command(name, given)))
                .ok_or(Fault::IllegalData),
            (2, 49) => (parts(body?).and_then(|[_, _, name, given]| self.command(name, given)))
                .ok_or(Fault::IllegalData),
            (5, 3) => coded(self.enable_alarms(body?)),
            (5, 5) => self.alarm_list(body?),
            (5, 7) => {
                let enabled = self.model.alarms.iter().filter(|alarm| alarm.enabled);
                Ok(enabled.map(alarm_row).collect())
            }
            (6, 15) => match self.model.events.index_of(&id()?) {
                Some(event) => self.event_report(event),
                None => Ok(list![]),
            },
            (6, 19) => self.report_values(&id()?, &mut { MAX_ANSWER }),
            (7, 1) => coded(self.grant_recipe(body?)),
            (7, 3) => coded(self.store_recipe(body?)),
            (7, 5) => {
                let name = body?.as_bytes().ok_or(Fault::IllegalData)?;
                Ok(match self.model.recipes.get(name) {
                    Some(recipe) => list![body?, recipe],
                    None => list![],
                })
            }
            (7, 17) => coded(self.delete_recipes(body?)),
            (7, 19) => Ok(self
                .model
                .recipes
                .keys()
                .map(|name| Item::ascii(&name[..]))
                .collect()),
            (10, 3 | 5) => coded(self.display(body?)),
            (1 | 2 | 5 | 6 | 7 | 10, _) => Err(Fault::UnknownFunction),
            (stream, _)
                if self
                    .model
                    .scripts
                    .iter()
                    .any(|script| script.to.stream == stream) =>
            {
                Err(Fault::UnknownFunction)
            }
            _ => Err(Fault::UnknownStream),
        }
    }

    fn go_online(&mut self) -> u8 {
        match self.model.control {
            ControlState::HostOffline => {
                self.set_control(self.online_state);
                0
            }
            state if state.is_online() => 2,
            _ => 1,
        }
    }

    fn values(&self, asked: &Item, class: Class) -> Answer {
        let of_class = |variable: &Variable| variable.class == class;
        rows(
            &self.model.variables,
            asked,
            of_class,
            |at| self.value(at),
            |_| list![],
        )
    }

    fn names(&self, asked: &Item, class: Class) -> Answer {
        let of_class = |variable: &Variable| variable.class == class;
        let known = |at: usize| {
            let Variable {
                id,
                name,
                units,
                default,
                min,
                max,
                ..
            } = &self.model.variables[at];
            // A bound that is not set is an empty item, which may not be a list.
            let none = Item::from_bytes(default.format(), &[]).unwrap_or_else(|_| "".into());
            let (min, max) = (min.as_ref().unwrap_or(&none), max.as_ref().unwrap_or(&none));
            match class {
                Class::Constant => list![id, name, min, max, default, units],
                _ => list![id, name, units],
            }
        };
        let unknown = |id: &Item| match class {
            Class::Constant => list![id, "", "", "", "", ""],
            _ => list![id, "", ""],
        };
        rows(&self.model.variables, asked, of_class, known, unknown)
    }

    fn event_names(&self, asked: &Item) -> Answer {
        let known = |at: usize| {
            let event = &self.model.events[at];
            let variables = event
                .variables
                .iter()
                .map(|&at| &self.model.variables[at].id);
            list![&event.id, &event.name, Item::list(variables)]
        };
        rows(
            &self.model.events,
            asked,
            |_| true,
            known,
            |id| list![id, "", list![]],
        )
    }

    fn alarm_list(&self, asked: &Item) -> Answer {
        // The standard's form is one array of ids; a list of them is common too.
        let asked = match asked.as_leaf() {
            Some(leaf) if leaf.format().is_integer() => {
                let ids = leaf
                    .integers()
                    .filter_map(|id| Item::integer(leaf.format(), id));
                &gather(ids, &mut { MAX_ANSWER })?
            }
            _ => asked,
        };
        let known = |at: usize| alarm_row(&self.model.alarms[at]);
        rows(
            &self.model.alarms,
            asked,
            |_| true,
            known,
            |id| list![Item::binary([]), id, ""],
        )
    }

    fn enable_alarms(&mut self, body: &Item) -> Option<u8> {
        let [enabled, id] = parts(body)?;
        let (enabled, alarms) = (enabled.as_code()? & 0x80 != 0, &mut self.model.alarms);
        let chosen = match id.is_empty() {
            true => Some(0..alarms.len()),
            false => alarms.index_of(&id.as_id()?).map(|at| at..at + 1),
        };
        let Some(chosen) = chosen else { return Some(1) };
        alarms[chosen]
            .iter_mut()
            .for_each(|alarm| alarm.enabled = enabled);
        Some(0)
    }

    /// `value` as the host may store it in a variable.
    fn admitted(&self, variable: usize, value: &Item) -> Option<Item> {
        let variable = &self.model.variables[variable];
        let is_number = variable.default.as_f64().is_some() || variable.default.as_bool().is_some();
        let fits = footprint(value) <= MAX_VALUE && (!is_number || value.len() == 1);
        let value = convert(Some(value).filter(|_| fits)?, variable.default.format())?;
        (variable.kept.is_none() && variable.allows(&value)).then_some(value)
    }

    fn set_constants(&mut self, body: &Item) -> Option<u8> {
        let mut changes = Vec::new();
        for pair in body.as_list()? {
            let [id, value] = parts(pair)?;
            let at = self.model.variables.index_of(&id.as_id()?);
            let Some(at) = at.filter(|&at| self.model.variables[at].class == Class::Constant)
            else {
                return Some(1);
            };
            let Some(value) = self.admitted(at, value) else {
                return Some(3);
            };
            changes.push((at, value));
        }
        for (at, value) in changes {
            let constant = &mut self.model.variables[at];
            constant.value = value.clone();
            let name = constant.name.clone();
            self.notes.push(Event::Constant { name, value });
        }
        Some(0)
    }

    fn set_clock(&mut self, time: &str) -> u8 {
        let Some(time) = clock::parse(time) else {
            return 1;
        };
        self.clock_offset = time.duration_since(clock::now());
        0
    }

    fn command(&mut self, name: &Item, given: &Item) -> Option<Item> {
        let given: Vec<&[Item; 2]> = given.as_list()?.iter().map(parts).collect::<Option<_>>()?;
        let Some(command) = self.model.commands.find(&name.as_id()?) else {
            return Some(list![code(1), list![]]);
        };
        let command = &self.model.commands[command];
        if self.model.control != ControlState::Remote {
            return Some(list![code(2), list![]]);
        }
        let (mut parameters, mut stores, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for [name, value] in given {
            let spelled = name.as_id()?.to_string();
            let known = command
                .parameters
                .iter()
                .find(|known| known.eq_ignore_ascii_case(&spelled));
            let Some(known) = known else {
                faults.push(list![name, code(1)]);
                continue;
            };
            parameters.push((known.clone(), value.clone()));
            if let Some(variable) = self.model.variables.find(&Id::from(known.as_str())) {
                match self.admitted(variable, value) {
                    Some(value) => stores.push((variable, value)),
                    None => faults.push(list![name, code(2)]),
                }
            }
        }
        if !faults.is_empty() {
            return Some(list![code(3), faults]);
        }
        let (name, then, hcack) = (
            command.name.clone(),
            Arc::clone(&command.then),
            command.code,
        );
        for (variable, value) in stores {
            self.model.variables[variable].value = value;
        }
        self.notes.push(Event::Command { name, parameters });
        self.run(&then);
        Some(list![code(hcack), list![]])
    }

    fn display(&mut self, body: &Item) -> Option<u8> {
        let [_, lines] = parts(body)?;
        let lines = lines.as_list().unwrap_or(std::slice::from_ref(lines));
        let lines: Vec<_> = lines.iter().map(text).collect();
        self.notes.push(Event::Terminal(lines.join("\n")));
        Some(0)
    }
}

/// One row for each id in `asked`, or for each row that is `included` if it is empty.
fn rows<T>(
    table: &Table<T>,
    asked: &Item,
    included: impl Fn(&T) -> bool,
    known: impl Fn(usize) -> Item,
    unknown: impl Fn(&Item) -> Item,
) -> Answer {
    let ids = ids(asked).ok_or(Fault::IllegalData)?;
    let included = |at: &usize| included(&table[*at]);
    let mut room = MAX_ANSWER;
    if ids.is_empty() {
        return gather((0..table.len()).filter(included).map(known), &mut room);
    }
    let row = |(place, id)| match table.index_of(id).filter(included) {
        Some(at) => known(at),
        None => unknown(&asked[place]),
    };
    gather(ids.iter().enumerate().map(row), &mut room)
}
