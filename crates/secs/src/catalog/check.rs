//! Holding a message against its definition, which both names its items and finds its faults.

use std::borrow::Cow;
use std::fmt;

use super::shape::{Node, joined};
use super::{Catalog, DataItem, Reply};
use crate::sml::Comment;
use crate::{Format, Header, Item, Leaf, Message, Path, Visitor};

/// A finding takes a hundred times the bytes of the item that it is about.
const MAX_FINDINGS: usize = 1000;

/// A way in which a message differs from its definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The item's place in wire order and its path; `None` for the message as a whole.
    pub item: Option<(usize, Path)>,
    /// What was expected, and what was found.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, path)) = &self.item {
            write!(f, "item {path}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl Catalog {
    /// The ways in which `message` differs from its definition, up to the first thousand. A message
    /// that has no definition has no findings: see [`Catalog::get`].
    pub fn check(&self, message: &Message) -> Vec<Finding> {
        let Some(definition) = self.get(message.stream, message.function) else {
            return Vec::new();
        };
        let whole = |message: String| Finding {
            item: None,
            message,
        };
        let mut findings = match (definition.reply, message.wait) {
            (Reply::Required, false) => {
                vec![whole("expected W, since this message needs a reply".into())]
            }
            (Reply::None, true) => vec![whole(
                "expected no W, since this message gets no reply".into(),
            )],
            _ => Vec::new(),
        };
        let shape = &definition.body.0;
        match &message.body {
            Some(body) => {
                let mut walk = Walk {
                    catalog: self,
                    index: 0,
                    path: Vec::new(),
                    findings: Some(findings),
                    comments: None,
                };
                walk.item(shape, body);
                findings = walk.findings.unwrap_or_default();
            }
            None if allows_none(shape) => {}
            None => findings.push(whole(format!(
                "expected {}, found no body",
                describe(shape)
            ))),
        }
        findings
    }

    /// The name of each data item in `message`, with the meaning of any code, to print beside it.
    pub fn comments(&self, message: &Message) -> Vec<Comment<'_>> {
        // An item takes six bytes or so.
        let size = message
            .body
            .as_ref()
            .and_then(|body| body.encoded_len().ok());
        let expected = size.map_or(0, |size| (1 + size / 6).min(1024));
        let mut walk = Walk {
            catalog: self,
            index: 0,
            path: Vec::new(),
            findings: None,
            comments: Some(Vec::with_capacity(expected)),
        };
        if let (Some(definition), Some(body)) =
            (self.get(message.stream, message.function), &message.body)
        {
            walk.item(&definition.body.0, body);
        }
        walk.comments.unwrap_or_default()
    }
}

fn allows_none(node: &Node) -> bool {
    match node {
        Node::Either(choices) => choices.iter().any(allows_none),
        _ => matches!(node, Node::None),
    }
}

fn describe(node: &Node) -> String {
    match node {
        Node::None => "no body".into(),
        Node::Any => "an item".into(),
        Node::Item(_, name) => name.to_string(),
        Node::Fixed(children) if children.is_empty() => "an empty list".into(),
        Node::Fixed(children) => {
            format!("a list of {} ({})", children.len(), joined(children, ", "))
        }
        Node::Repeated(child) => format!("a list of {child}"),
        Node::Either(choices) => joined(&choices.iter().map(describe).collect::<Vec<_>>(), " or "),
    }
}

struct Walk<'a> {
    catalog: &'a Catalog,
    index: usize,
    path: Vec<usize>,
    findings: Option<Vec<Finding>>,
    comments: Option<Vec<Comment<'a>>>,
}

/// Steps over items that the shape says nothing about.
impl Visitor<'_> for Walk<'_> {
    fn leaf(&mut self, _: Leaf<'_>) {
        self.index += 1;
    }

    fn open(&mut self, _: usize) {
        self.index += 1;
    }
}

impl<'a> Walk<'a> {
    /// Whether `item` fits at its own level. That picks among choices, without backtracking.
    fn fits(&self, node: &Node, item: &Item) -> bool {
        match node {
            Node::None => false,
            Node::Any => true,
            Node::Item(index, _) => self.catalog.items[*index].takes(item.format()),
            Node::Fixed(children) => item
                .as_list()
                .is_some_and(|items| items.len() == children.len()),
            Node::Repeated(_) => item.as_list().is_some(),
            Node::Either(choices) => choices.iter().any(|choice| self.fits(choice, item)),
        }
    }

    #[inline(always)]
    fn item(&mut self, node: &Node, item: &Item) {
        match (node, item.as_list()) {
            (Node::Item(index, _), _) => self.data_item(&self.catalog.items[*index], item),
            (Node::Any, _) => {}
            (Node::Repeated(child), Some(items)) => {
                return self.children(std::iter::repeat(&**child), items);
            }
            (Node::Fixed(children), Some(items)) if items.len() == children.len() => {
                return self.children(children.iter(), items);
            }
            (Node::Either(choices), _) if self.fits(node, item) => {
                let choice = choices.iter().find(|choice| self.fits(choice, item));
                return self.choice(choice.unwrap_or(&Node::Any), item);
            }
            _ => self.report(|| describe(node), item),
        }
        match item.as_list() {
            Some(_) => item.visit(self),
            None => self.index += 1,
        }
    }

    /// Breaks the recursion of `item`, so that the loop over children can have it inline.
    #[inline(never)]
    fn choice(&mut self, node: &Node, item: &Item) {
        self.item(node, item);
    }

    #[inline(never)]
    fn children<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>, items: &[Item]) {
        self.index += 1;
        for (place, (node, item)) in nodes.zip(items).enumerate() {
            self.path.push(place);
            self.item(node, item);
            self.path.pop();
        }
    }

    #[inline(always)]
    fn data_item(&mut self, data: &'a DataItem, item: &Item) {
        if let Some(comments) = &mut self.comments {
            comments.push(Comment {
                item: self.index,
                text: data.remark(item),
            });
        }
        if self.findings.is_some() {
            self.judge(data, item);
        }
    }

    fn judge(&mut self, data: &DataItem, item: &Item) {
        let (name, format) = (&data.name, item.format());
        match data.length {
            _ if !data.takes(format) => {
                self.report(|| format!("{name} as {}", data.format_names()), item)
            }
            _ if data.single && item.len() > 1 && !format.is_text() => {
                self.report(|| format!("one {name}"), item)
            }
            Some([min, max]) if !(min..=max).contains(&item.len()) => {
                let count = if min == max {
                    min.to_string()
                } else {
                    format!("{min} to {max}")
                };
                self.report(|| format!("{name} of length {count}"), item);
            }
            _ => {}
        }
    }

    fn report(&mut self, expected: impl Fn() -> String, found: &Item) {
        if let Some(findings) = &mut self.findings
            && findings.len() < MAX_FINDINGS
        {
            let message = format!("expected {}, found {}", expected(), found.outline());
            findings.push(Finding {
                item: Some((self.index, Path(self.path.clone()))),
                message,
            });
        }
    }
}

impl DataItem {
    fn takes(&self, format: Format) -> bool {
        self.formats.is_empty() || self.formats.contains(&format)
    }

    fn format_names(&self) -> String {
        let any_integer = self
            .formats
            .iter()
            .filter(|format| format.is_integer())
            .count()
            >= 8;
        let others = self
            .formats
            .iter()
            .filter(|format| !(any_integer && format.is_integer()));
        let names = any_integer
            .then_some("an integer")
            .into_iter()
            .chain(others.map(|format| format.name()));
        names.collect::<Vec<_>>().join(" or ")
    }

    #[inline(always)]
    fn remark(&self, item: &Item) -> Cow<'_, str> {
        match self.codes.is_empty() && self.length.is_none() {
            true => Cow::Borrowed(&self.name),
            false => Cow::Owned(self.explain(item)),
        }
    }

    /// The name, and what the value means.
    fn explain(&self, item: &Item) -> String {
        let name = &*self.name;
        let meaning = |code: u8| self.codes.get(&code).map(String::as_str);
        match (
            name,
            item.as_code(),
            item.as_bytes().map(<[u8; Header::SIZE]>::try_from),
        ) {
            ("MHEAD" | "SHEAD", _, Some(Ok(bytes))) => {
                let header = Header::from_bytes(bytes);
                format!(
                    "{name}: {header}, device {}, system {}",
                    header.session_id, header.system_bytes
                )
            }
            // The top bit of an alarm code is its state, and the rest its category.
            ("ALCD", Some(code), _) => {
                let state = if code < 0x80 { "cleared" } else { "set" };
                meaning(code & 0x7F).map_or_else(
                    || format!("{name}: {state}"),
                    |category| format!("{name}: {state}, {category}"),
                )
            }
            (_, code, _) => code
                .and_then(meaning)
                .map_or_else(|| name.to_owned(), |meaning| [name, ": ", meaning].concat()),
        }
    }
}
