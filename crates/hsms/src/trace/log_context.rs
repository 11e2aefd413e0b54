//! What a log says around a message: its time, its direction and its system bytes.

use tercet_secs::Header;

use super::Time;
use crate::Role;

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub time: Option<Time>,
    /// 0 if the log's writer sent the message, 1 if it received it.
    pub side: Option<usize>,
    pub sender: Option<Role>,
    pub system_bytes: Option<u32>,
    pub device_id: Option<u16>,
}

/// Longer stretches of a line are data, not a prefix.
const MAX_CONTEXT: usize = 512;

impl Context {
    /// Reads what stands `before` and `after` a header on its line.
    pub fn read(before: &[u8], after: &[u8]) -> Self {
        let lower = |text: &[u8]| {
            String::from_utf8_lossy(&text[..text.len().min(MAX_CONTEXT)]).to_ascii_lowercase()
        };
        // After the header, only a comment is about the message; the rest is its body.
        let after = Some(after.trim_ascii_start())
            .filter(|after| after.starts_with(b"/"))
            .unwrap_or_default();
        let (prefix, comment) = (lower(before), lower(after));
        let either = |find: fn(&str) -> Option<u32>| find(&comment).or_else(|| find(&prefix));
        let sender = sender(&prefix);
        Self {
            time: Time::find(&before[..before.len().min(MAX_CONTEXT)]),
            side: sender.map_or_else(|| side(&prefix).or_else(|| in_or_out(before)), |_| None),
            sender,
            system_bytes: either(system_bytes),
            device_id: either(device_id).and_then(|id| id.try_into().ok()),
        }
    }

    /// Fills the gaps from another line.
    pub fn or(self, other: Self) -> Self {
        Self {
            time: self.time.or(other.time),
            side: self.side.or(other.side),
            sender: self.sender.or(other.sender),
            system_bytes: self.system_bytes.or(other.system_bytes),
            device_id: self.device_id.or(other.device_id),
        }
    }

    pub fn has_direction(&self) -> bool {
        self.side.is_some() || self.sender.is_some()
    }
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
}

/// An arrow between the roles, as in `H->E`, `HOST <-- EQP` or `EQ => Host`.
fn sender(prefix: &str) -> Option<Role> {
    let role = |word: Option<&str>| match word? {
        "h" | "host" => Some(Role::Host),
        "e" | "eq" | "eqp" | "equip" | "equipment" | "tool" => Some(Role::Equipment),
        _ => None,
    };
    prefix.match_indices(['>', '<']).find_map(|(at, arrow)| {
        let shaft = ['-', '=', '<', '>', ' '];
        let left = role(
            prefix[..at]
                .trim_end_matches(shaft)
                .rsplit(|c| !is_letter(c))
                .next(),
        )?;
        let right = role(
            prefix[at..]
                .trim_start_matches(shaft)
                .split(|c| !is_letter(c))
                .next(),
        )?;
        (left != right).then_some(if arrow == ">" { left } else { right })
    })
}

/// A word or arrow for the direction. The first counts, as a message's own name comes last and may
/// be `EventReportSend`, which is one word, or `Event Report Send`.
fn side(prefix: &str) -> Option<usize> {
    let words = prefix.split(|c: char| !is_letter(c) && !"<>-=".contains(c));
    words
        .flat_map(|word| [word, word.trim_matches(['<', '>', '-', '='])])
        .find_map(|word| match word {
            "send" | "sent" | "sending" | "snd" | "tx" | "outgoing" | ">" | ">>" | ">>>" | "->"
            | "-->" | "=>" | "==>" => Some(0),
            "recv" | "receive" | "received" | "rcv" | "rcvd" | "rx" | "incoming" | "<" | "<<"
            | "<<<" | "<-" | "<--" | "<=" | "<==" => Some(1),
            _ => None,
        })
}

/// Only capitals make these words a direction, and not part of a sentence.
fn in_or_out(prefix: &[u8]) -> Option<usize> {
    let mut words = prefix.split(|byte| !byte.is_ascii_alphabetic());
    words.find_map(|word| [&b"OUT"[..], b"IN"].iter().position(|known| *known == word))
}

/// The ten bytes of `Header=[00 00 81 01 ...]`.
fn header(text: &str) -> Option<Header> {
    let digits = text.split_once("header=[")?.1.split_once(']')?.0;
    Some(Header::from_bytes(
        tercet_secs::hex::parse(digits.as_bytes())
            .ok()?
            .bytes
            .try_into()
            .ok()?,
    ))
}

/// The number after `key` and any of `endings`: decimal, or hex if it has `0x`, a letter or 8 digits
/// that start with 0.
fn number_after(text: &str, key: &str, endings: [&str; 2]) -> Option<u32> {
    text.match_indices(key).find_map(|(at, _)| {
        let rest = text[at + key.len()..].trim_start_matches([' ', '_']);
        let rest = endings
            .iter()
            .find_map(|ending| rest.strip_prefix(ending))
            .unwrap_or(rest);
        let rest = rest.trim_start_matches([' ', '=', ':', '\'', '"', '[']);
        let word = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        match word.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None if word.len() == 8 && (word.starts_with('0') || word.contains(is_letter)) => {
                u32::from_str_radix(word, 16).ok()
            }
            None => word.parse().ok(),
        }
    })
}

fn system_bytes(text: &str) -> Option<u32> {
    let bracketed = || {
        let digits = text.split_once("[0x")?.1.split_once(']')?.0;
        u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| digits.len() == 8)
    };
    header(text)
        .map(|header| header.system_bytes)
        .or_else(|| number_after(text, "system", ["bytes", "byte"]))
        .or_else(bracketed)
}

fn device_id(text: &str) -> Option<u32> {
    let named = || {
        ["device", "session"]
            .into_iter()
            .find_map(|key| number_after(text, key, ["id", ""]))
    };
    header(text)
        .map(|header| header.session_id.into())
        .or_else(named)
}
