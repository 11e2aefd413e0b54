//! What an equipment has: variables, events, alarms, commands and scripted behaviour.

mod file;
mod resolve;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tercet_secs::sml;
use tercet_secs::{Item, Message};

use super::ControlState;
use super::table::Table;

/// The description of an [`Equipment`](super::Equipment). The default is the stock simulated tool.
///
/// ```
/// use tercet_hsms::gem::Model;
///
/// let model = Model::from_toml(r#"
///     status = [{ id = 1001, name = "Pressure", value = 1.5, units = "Pa" }]
///     event = [{ id = 4001, name = "PumpedDown", variables = ["Pressure"] }]
///     command = [{ name = "PUMP", then = { set = { Pressure = 0.01 }, events = ["PumpedDown"] } }]
/// "#)?;
/// # Ok::<(), tercet_secs::sml::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    /// `{MDLN SOFTREV}`.
    pub(super) identity: Item,
    pub(super) control: ControlState,
    /// How long a recipe may take to follow its grant.
    pub(super) conversation_timeout: Duration,
    pub(super) variables: Table<Variable>,
    pub(super) events: Table<CollectionEvent>,
    pub(super) alarms: Table<AlarmState>,
    pub(super) commands: Table<Command>,
    pub(super) timers: Vec<(Duration, Arc<Actions>)>,
    pub(super) scripts: Vec<Arc<Script>>,
    /// The messages that go to the application.
    pub(super) passed: Vec<Message>,
    pub(super) recipes: BTreeMap<Vec<u8>, Item>,
}

impl Model {
    /// The file of the stock tool, which shows the layout.
    pub const STOCK_TOML: &str = include_str!("stock.toml");

    /// Reads a model file. An error gives the line and column.
    pub fn from_toml(text: &str) -> Result<Self, sml::Error> {
        let file = toml::from_str(text)
            .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()));
        file.and_then(resolve::model).map_err(|(span, message)| {
            sml::Error::new(sml::ErrorKind::Syntax, message, text.as_bytes(), span.start)
        })
    }
}

impl Default for Model {
    fn default() -> Self {
        Self::from_toml(Self::STOCK_TOML).expect("the stock model is tested")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Status,
    Data,
    Constant,
}

/// The variables that the tool keeps by itself.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kept {
    Clock,
    ControlState,
    EventsEnabled,
    AlarmsEnabled,
    AlarmsSet,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub id: Item,
    pub name: String,
    pub units: String,
    pub class: Class,
    pub kept: Option<Kept>,
    pub value: Item,
    pub default: Item,
    pub min: Option<Item>,
    pub max: Option<Item>,
}

#[derive(Clone, Debug)]
pub(super) struct CollectionEvent {
    pub id: Item,
    pub name: String,
    pub variables: Vec<usize>,
    pub enabled: bool,
}

#[derive(Clone, Debug)]
pub(super) struct AlarmState {
    pub id: Item,
    pub text: String,
    pub category: u8,
    pub enabled: bool,
    pub set: bool,
    pub set_event: Option<usize>,
    pub clear_event: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Command {
    pub name: String,
    pub parameters: Vec<String>,
    pub code: u8,
    pub then: Arc<Actions>,
}

/// What a command, a timer or a scripted reply sets off, in this order.
#[derive(Debug)]
pub(super) struct Actions {
    pub set: Vec<(usize, Item)>,
    pub add: Vec<(usize, f64)>,
    pub alarms: Vec<(usize, bool)>,
    pub events: Vec<usize>,
    pub send: Vec<Message>,
}

#[derive(Debug)]
pub(super) struct Script {
    /// With no body it matches any.
    pub to: Message,
    /// `None` for silence.
    pub with: Option<Message>,
    pub delay: Duration,
    pub then: Actions,
}
