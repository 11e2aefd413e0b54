//! Reading and building the parts that GEM's bodies share.

use tercet_secs::{Catalog, Format, Id, Item, MAX_DEPTH, Message};

use crate::error::{Error, error};

pub(super) fn code(code: u8) -> Item {
    Item::binary([code])
}

/// The children of a list of exactly `N`.
pub(super) fn parts<const N: usize>(item: &Item) -> Option<&[Item; N]> {
    item.as_list()?.try_into().ok()
}

/// A list of identifiers.
pub(super) fn ids(item: &Item) -> Option<Vec<Id>> {
    item.as_list()?.iter().map(Item::as_id).collect()
}

/// The `{DATAID {{ID {ID*}}*}}` of S2F33 and S2F35.
pub(super) fn id_groups(body: &Item) -> Option<Vec<(&Item, Id, Vec<Id>)>> {
    let [_, groups] = parts(body)?;
    let groups = groups.as_list()?.iter().map(|group| {
        let [owner, members] = parts(group)?;
        Some((owner, owner.as_id()?, ids(members)?))
    });
    groups.collect()
}

/// An item as text for people. Bytes that are not UTF-8 are escaped.
pub(super) fn text(item: &Item) -> String {
    match (item.text(), item.as_id()) {
        (Some(text), _) => text.into_owned(),
        (_, Some(id)) => id.to_string(),
        _ => format!("{item:?}"),
    }
}

/// The error for a reply that GEM does not allow.
pub(super) fn misshapen(reply: Message) -> Error {
    let findings = Catalog::standard().check(&reply);
    let why = findings
        .first()
        .map_or("it does not fit the request".into(), ToString::to_string);
    let (stream, function) = (reply.stream, reply.function);
    error!(
        Protocol,
        "the peer's S{stream}F{function} cannot be used: {why}"
    )
    .with_answer(reply)
}

/// Reads a reply's body with `read`.
pub(super) fn read<T>(reply: Message, read: impl FnOnce(&Item) -> Option<T>) -> Result<T, Error> {
    let value = reply.body.as_ref().and_then(read);
    value.ok_or_else(|| misshapen(reply))
}

/// The acknowledge code `name` that starts a reply, if it is among `accepted`.
pub(super) fn acknowledged(reply: Message, name: &str, accepted: &[u8]) -> Result<u8, Error> {
    let body = reply.body.as_ref();
    let Some(code) = body.and_then(|body| body.get(0).unwrap_or(body).as_code()) else {
        return Err(misshapen(reply));
    };
    if accepted.contains(&code) {
        return Ok(code);
    }
    let meaning = Catalog::standard()
        .meaning(name, code)
        .unwrap_or("an error");
    let (stream, function) = (reply.stream, reply.function - 1);
    let error = error!(
        Refused(code),
        "the peer refused S{stream}F{function} with {name} {code}: {meaning}"
    );
    Err(error.with_answer(reply))
}

/// Whether a value leaves room for the lists that GEM's messages put around it.
pub(super) fn can_be_nested(value: &Item) -> bool {
    /// Those of S6F11, which has the most.
    const ENCLOSING_LISTS: usize = 4;
    value.depth() + ENCLOSING_LISTS <= MAX_DEPTH
}

/// `value` in `format`, if that holds it. Numbers change width, and text changes its character set.
pub(super) fn convert(value: &Item, format: Format) -> Option<Item> {
    if value.format() == format {
        return Some(value.clone()).filter(can_be_nested);
    }
    let leaf = value.as_leaf()?;
    let source = leaf.format();
    if source.is_text() {
        let text = value.text()?;
        return match format {
            Format::A => Some(Item::ascii(&*text)),
            Format::J => Item::jis8(&text),
            Format::C => Some(Item::utf8(&text)),
            _ => None,
        };
    }
    if format == Format::A
        && let Some(number) = value.as_int::<i128>()
    {
        return Some(number.to_string().into());
    }
    let mut bytes = Vec::new();
    for element in leaf.bytes().chunks(source.element_size()) {
        let converted = number(&Item::from_bytes(source, element).ok()?, format)?;
        bytes.extend_from_slice(converted.as_bytes()?);
    }
    Item::from_bytes(format, &bytes).ok()
}

fn number(one: &Item, format: Format) -> Option<Item> {
    let whole = || {
        let from_float = || one.as_f64().filter(|value| value.fract() == 0.0);
        let integer = one.as_int().or_else(|| one.as_code().map(i128::from));
        integer.or_else(|| from_float().map(|value| value as i128))
    };
    match format {
        Format::F8 => one.as_f64().map(Item::f8),
        Format::F4 => one
            .as_f64()
            .filter(|value| (*value as f32).is_finite() == value.is_finite())
            .map(|value| Item::f4(value as f32)),
        Format::B => u8::try_from(whole()?).ok().map(code),
        Format::BOOLEAN => whole()
            .filter(|n| matches!(n, 0 | 1))
            .map(|n| Item::boolean(n == 1)),
        _ => Item::integer(format, whole()?),
    }
}
