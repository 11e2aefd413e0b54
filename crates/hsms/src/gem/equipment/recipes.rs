//! Granting, storing and deleting recipes.

use tercet_secs::{Item, Message, list};
use tokio::time::Instant;

use super::tool::Tool;
use crate::gem::Event;
use crate::gem::body::{parts, text};
use crate::queue::footprint;

const MAX_RECIPES: usize = 10_000;
const MAX_RECIPE_BYTES: usize = 256 << 20;
const MAX_RECIPE_NAME: usize = 256;
/// The most recipes that are awaited. A further grant replaces the oldest.
const MAX_GRANTS: usize = 32;

/// A recipe that the host has been told to send.
pub(super) struct Grant {
    name: Item,
    pub due: Instant,
}

impl Tool {
    /// S7F1. Gives PPGNT.
    pub fn grant_recipe(&mut self, body: &Item) -> Option<u8> {
        let [name, _] = parts(body)?;
        if !(1..=MAX_RECIPE_NAME).contains(&name.as_bytes()?.len()) {
            return Some(3);
        }
        self.end_grant(name);
        if self.grants.len() == MAX_GRANTS {
            self.grants.pop_front();
        }
        let (name, due) = (
            name.clone(),
            Instant::now() + self.model.conversation_timeout,
        );
        self.grants.push_back(Grant { name, due });
        Some(0)
    }

    pub fn end_grant(&mut self, name: &Item) {
        self.grants
            .retain(|grant| grant.name.as_bytes() != name.as_bytes());
    }

    /// Sends S9F13 for each recipe that has not come in time.
    pub fn expire_grants(&mut self, now: Instant) {
        while let Some(grant) = self.grants.pop_front_if(|grant| grant.due <= now) {
            if self.model.control.is_online() {
                self.outbox
                    .push(Message::new(9, 13, list!["S07F03", grant.name]));
            }
        }
    }

    /// S7F3. Gives ACKC7.
    pub fn store_recipe(&mut self, body: &Item) -> Option<u8> {
        let [name, recipe] = parts(body)?;
        let (key, recipes) = (name.as_bytes()?, &mut self.model.recipes);
        let old = recipes.get(key).map(footprint);
        let bytes = self.recipe_bytes - old.unwrap_or(0) + footprint(recipe);
        if !(1..=MAX_RECIPE_NAME).contains(&key.len()) || recipe.as_list().is_some() {
            return Some(1);
        } else if bytes > MAX_RECIPE_BYTES || old.is_none() && recipes.len() >= MAX_RECIPES {
            return Some(3);
        }
        self.recipe_bytes = bytes;
        recipes.insert(key.to_vec(), recipe.clone());
        let (name, body) = (text(name), Some(recipe.clone()));
        self.notes.push(Event::Recipe { name, body });
        Some(0)
    }

    /// S7F17. Gives ACKC7.
    pub fn delete_recipes(&mut self, body: &Item) -> Option<u8> {
        let recipes = &mut self.model.recipes;
        let names = body
            .as_list()?
            .iter()
            .map(|name| Some(name.as_bytes()?.to_vec()));
        let mut names: Vec<_> = names.collect::<Option<_>>()?;
        if names.is_empty() {
            names = recipes.keys().cloned().collect();
        } else if !names.iter().all(|name| recipes.contains_key(name)) {
            return Some(4);
        }
        for (name, recipe) in names.iter().filter_map(|name| recipes.remove_entry(name)) {
            self.recipe_bytes -= footprint(&recipe);
            let name = text(&Item::ascii(name));
            self.notes.push(Event::Recipe { name, body: None });
        }
        Some(0)
    }
}
