//! Checking a model file, and turning its names into places.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tercet_secs::{Format, Id, Item, Message, list};
use toml::Spanned;

use super::file::{self, File, Given};
use super::{Actions, AlarmState, Class, CollectionEvent, Command, Kept, Model, Script, Variable};
use crate::config::LONGEST_WAIT;
use crate::gem::ControlState;
use crate::gem::body::convert;
use crate::gem::table::Table;

/// Where in the file something is wrong, and what.
type Fault = (Range<usize>, String);

pub fn model(file: File) -> Result<Model, Fault> {
    let id_format = file.id_format.as_ref().map_or(Ok(Format::U4), format)?;
    let mut model = Model {
        identity: list![
            file.model.as_deref().unwrap_or("TERCET"),
            file.revision.as_deref().unwrap_or("1.0")
        ],
        control: file.control.unwrap_or(ControlState::Remote),
        conversation_timeout: match &file.conversation_timeout {
            Some(given) => seconds(given, 0.001)?,
            None => Duration::from_secs(60),
        },
        variables: Table::default(),
        events: Table::default(),
        alarms: Table::default(),
        commands: Table::default(),
        timers: Vec::new(),
        scripts: Vec::new(),
        passed: file.pass.iter().map(pattern).collect::<Result<_, _>>()?,
        recipes: (file.recipes.into_iter())
            .map(|(name, body)| Ok((name.into_bytes(), value(&body, usual_format(&body))?)))
            .collect::<Result<_, Fault>>()?,
    };
    let classes = [
        (Class::Status, file.status),
        (Class::Data, file.data),
        (Class::Constant, file.constant),
    ];
    for (class, entries) in classes {
        for entry in entries {
            let row = variable(&entry, class, wire_id(&entry.id, id_format)?)?;
            add(
                &mut model.variables,
                "variable",
                &entry.id,
                &entry.name,
                row,
            )?;
        }
    }
    for entry in file.event {
        let row = CollectionEvent {
            id: wire_id(&entry.id, id_format)?,
            name: entry.name.clone(),
            variables: find_all(&model.variables, "variable", &entry.variables)?,
            enabled: entry.enabled,
        };
        add(&mut model.events, "event", &entry.id, &entry.name, row)?;
    }
    for entry in file.alarm {
        let row = alarm(&model, &entry, wire_id(&entry.id, id_format)?)?;
        add(&mut model.alarms, "alarm", &entry.id, &entry.name, row)?;
    }
    for entry in file.command {
        let name = entry.name.get_ref();
        let row = Command {
            name: name.clone(),
            then: Arc::new(actions(&model, &entry.then)?),
            parameters: entry.parameters,
            code: entry.code,
        };
        if !model.commands.push(&name.as_str().into(), name, row) {
            return Err((
                entry.name.span(),
                format!("a second command is named {name}"),
            ));
        }
    }
    for entry in file.timer {
        let then = Arc::new(actions(&model, &entry.then)?);
        model.timers.push((seconds(&entry.every, 0.001)?, then));
    }
    for entry in file.reply {
        let script = script(&model, &entry)?;
        model.scripts.push(Arc::new(script));
    }
    Ok(model)
}

fn format(name: &Spanned<String>) -> Result<Format, Fault> {
    Format::from_name(name.get_ref()).ok_or_else(|| {
        let message = format!(
            "{name:?} is no format, such as A, U4 or F8",
            name = name.get_ref()
        );
        (name.span(), message)
    })
}

fn id(given: &Given) -> Result<Id, Fault> {
    let id = given.get_ref().item.as_id();
    id.ok_or_else(|| (given.span(), "expected an integer or text".into()))
}

fn wire_id(given: &Given, format: Format) -> Result<Item, Fault> {
    let id = id(given)?;
    if given.get_ref().is_sml {
        return Ok(given.get_ref().item.clone());
    }
    id.to_item_as(format).ok_or_else(|| {
        let message = format!("{id} does not fit {format}, which is the id_format");
        (given.span(), message)
    })
}

fn add<T>(
    table: &mut Table<T>,
    kind: &str,
    given: &Given,
    name: &str,
    row: T,
) -> Result<(), Fault> {
    let id = id(given)?;
    if table.push(&id, name, row) {
        return Ok(());
    }
    let message = format!("a second {kind} has the id {id} or the name {name}");
    Err((given.span(), message))
}

fn find<T>(table: &Table<T>, kind: &str, key: &Id, span: Range<usize>) -> Result<usize, Fault> {
    let missing = || (span, format!("the model has no {kind} {key}"));
    table.find(key).ok_or_else(missing)
}

fn find_all<T>(table: &Table<T>, kind: &str, keys: &[Given]) -> Result<Vec<usize>, Fault> {
    let each = |key: &Given| find(table, kind, &id(key)?, key.span());
    keys.iter().map(each).collect()
}

fn value(given: &Given, format: Format) -> Result<Item, Fault> {
    let value = convert(&given.get_ref().item, format);
    value.ok_or_else(|| {
        (
            given.span(),
            format!("this value does not fit the format {format}"),
        )
    })
}

/// The first usual format that holds a plain TOML value.
fn usual_format(given: &Given) -> Format {
    let file::Plain { item, is_sml } = given.get_ref();
    let choices: &[Format] = match item.format() {
        _ if *is_sml => &[],
        Format::I8 => &[Format::U4, Format::I4],
        Format::F8 => &[Format::F4],
        _ => &[],
    };
    let fitting = choices
        .iter()
        .find(|format| convert(item, **format).is_some());
    fitting.copied().unwrap_or(item.format())
}

fn variable(entry: &file::Variable, class: Class, id: Item) -> Result<Variable, Fault> {
    let mut variable = Variable {
        id,
        name: entry.name.clone(),
        units: entry.units.clone(),
        class,
        kept: None,
        value: list![],
        default: list![],
        min: None,
        max: None,
    };
    let Some(given) = &entry.value else {
        variable.kept = Some(match (class, entry.name.to_ascii_lowercase().as_str()) {
            (Class::Status, "clock") => Kept::Clock,
            (Class::Status, "controlstate") => Kept::ControlState,
            (Class::Status, "eventsenabled") => Kept::EventsEnabled,
            (Class::Status, "alarmsenabled") => Kept::AlarmsEnabled,
            (Class::Status, "alarmsset") => Kept::AlarmsSet,
            _ => return Err((entry.id.span(), format!("{} needs a value", entry.name))),
        });
        return Ok(variable);
    };
    let format = entry
        .format
        .as_ref()
        .map_or(Ok(usual_format(given)), format)?;
    let bound =
        |given: &Option<Given>| given.as_ref().map(|given| value(given, format)).transpose();
    (variable.min, variable.max) = (bound(&entry.min)?, bound(&entry.max)?);
    variable.value = value(given, format)?;
    variable.default = variable.value.clone();
    if !variable.allows(&variable.value) {
        return Err((given.span(), "this value is not between min and max".into()));
    }
    Ok(variable)
}

impl Variable {
    /// Whether `value`, which has the variable's format, is within its bounds.
    pub fn allows(&self, value: &Item) -> bool {
        let in_order = |low: &Item, high: &Item| match (low.as_int::<i128>(), high.as_int()) {
            (Some(low), Some(high)) => low <= high,
            _ => low
                .as_f64()
                .zip(high.as_f64())
                .is_some_and(|(low, high)| low <= high),
        };
        self.min.as_ref().is_none_or(|min| in_order(min, value))
            && self.max.as_ref().is_none_or(|max| in_order(value, max))
    }
}

fn alarm(model: &Model, entry: &file::Alarm, id: Item) -> Result<AlarmState, Fault> {
    let event = |key: &Option<Given>| {
        Ok::<_, Fault>(find_all(&model.events, "event", key.as_slice())?.pop())
    };
    let category = match &entry.category {
        Some(given) if *given.get_ref() > 127 => {
            return Err((given.span(), "a category is from 0 to 127".into()));
        }
        given => given.as_ref().map_or(0, |given| *given.get_ref()),
    };
    Ok(AlarmState {
        id,
        text: entry.text.clone().unwrap_or_else(|| entry.name.clone()),
        category,
        enabled: entry.enabled.unwrap_or(true),
        set: false,
        set_event: event(&entry.set_event)?,
        clear_event: event(&entry.clear_event)?,
    })
}

fn actions(model: &Model, entry: &file::Actions) -> Result<Actions, Fault> {
    let target = |name: &str, span: Range<usize>| {
        let at = find(&model.variables, "variable", &name.into(), span.clone())?;
        match &model.variables[at] {
            Variable { kept: Some(_), .. } => Err((span, format!("the tool keeps {name} itself"))),
            variable => Ok((at, &variable.value)),
        }
    };
    let set = entry.set.iter().map(|(name, given)| {
        let (at, old) = target(name, given.span())?;
        Ok((at, value(given, old.format())?))
    });
    let add = entry.add.iter().map(|(name, step)| {
        let (at, old) = target(name, step.span())?;
        let whole = step.get_ref().fract() == 0.0;
        if old.as_f64().is_none() || old.format().is_integer() && !whole {
            return Err((
                step.span(),
                format!("this cannot be added to {name}, which is {old:?}"),
            ));
        }
        Ok((at, *step.get_ref()))
    });
    let raised = find_all(&model.alarms, "alarm", &entry.raise)?.into_iter();
    let cleared = find_all(&model.alarms, "alarm", &entry.clear)?.into_iter();
    Ok(Actions {
        set: set.collect::<Result<_, Fault>>()?,
        add: add.collect::<Result<_, _>>()?,
        alarms: (raised.map(|at| (at, true)))
            .chain(cleared.map(|at| (at, false)))
            .collect(),
        events: find_all(&model.events, "event", &entry.events)?,
        send: entry.send.iter().map(primary).collect::<Result<_, _>>()?,
    })
}

fn message(text: &Spanned<String>) -> Result<Message, Fault> {
    text.get_ref()
        .parse()
        .map_err(|error: tercet_secs::sml::Error| {
            let (line, column, message) = (error.line(), error.column(), error.message());
            (
                text.span(),
                format!("{message} (at {line}:{column} of this SML)"),
            )
        })
}

fn primary(text: &Spanned<String>) -> Result<Message, Fault> {
    let odd = || {
        (
            text.span(),
            "expected a primary message, whose function is odd".into(),
        )
    };
    Some(message(text)?)
        .filter(Message::is_primary)
        .ok_or_else(odd)
}

fn pattern(text: &Spanned<String>) -> Result<Message, Fault> {
    let pattern = primary(text)?;
    if matches!((pattern.stream, pattern.function), (1, 13) | (9, _)) {
        return Err((
            text.span(),
            "the tool handles S1F13 and stream 9 itself".into(),
        ));
    }
    Ok(pattern)
}

fn script(model: &Model, entry: &file::Reply) -> Result<Script, Fault> {
    let to = pattern(&entry.to)?;
    let (stream, next) = (to.stream, to.function.wrapping_add(1));
    let with = entry.with.as_ref().map(|text| {
        let with = message(text)?;
        match (with.stream, with.function) {
            (9, 1 | 3 | 5 | 7 | 11) => Ok(with),
            kind if kind == (stream, next) || kind == (stream, 0) => Ok(with),
            _ => Err((
                text.span(),
                format!("expected S{stream}F{next}, S{stream}F0 or a stream 9 report"),
            )),
        }
    });
    let delay = entry.delay.as_ref().map(|delay| seconds(delay, 0.0));
    Ok(Script {
        with: with.transpose()?,
        delay: delay.transpose()?.unwrap_or_default(),
        then: actions(model, &entry.then)?,
        to,
    })
}

fn seconds(given: &Spanned<f64>, least: f64) -> Result<Duration, Fault> {
    let most = LONGEST_WAIT.as_secs_f64();
    if !(least..=most).contains(given.get_ref()) {
        return Err((given.span(), format!("expected {least} to {most} seconds")));
    }
    Ok(Duration::from_secs_f64(*given.get_ref()))
}
