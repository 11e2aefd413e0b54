//! The notation for a body: `{DATAID {{RPTID {VID*}}*}}`.

use std::fmt;
use std::sync::Arc;

use super::Catalog;

const MAX_NESTING: usize = 32;

/// What a body holds. `Display` gives the catalogue's notation: `{a b}` is a list of two, `{a*}` a
/// list of any number, `a | b` either, and `none` no body.
#[derive(Clone, Debug)]
pub struct Shape(pub(super) Node);

#[derive(Clone, Debug)]
pub(super) enum Node {
    None,
    Any,
    Item(usize, Arc<str>),
    Fixed(Vec<Node>),
    Repeated(Box<Node>),
    Either(Vec<Node>),
}

impl Shape {
    pub(super) const NONE: Self = Self(Node::None);

    pub(super) fn parse(text: &str, catalog: &Catalog) -> Result<Self, String> {
        let mut parser = Parser {
            rest: text,
            catalog,
        };
        let node = parser.either(0)?;
        match parser.rest.trim() {
            "" => Ok(Self(node)),
            rest => Err(format!(
                "a body is one item, but {rest} follows it; a list is written {{a b}}"
            )),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    catalog: &'a Catalog,
}

impl Parser<'_> {
    fn eat(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(mark)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn either(&mut self, depth: usize) -> Result<Node, String> {
        let mut choices = vec![self.one(depth)?];
        while self.eat('|') {
            choices.push(self.one(depth)?);
        }
        Ok(if choices.len() == 1 {
            choices.remove(0)
        } else {
            Node::Either(choices)
        })
    }

    fn one(&mut self, depth: usize) -> Result<Node, String> {
        if self.eat('{') {
            return self.list(depth + 1);
        }
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_');
        let name;
        (name, self.rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        match (name, self.catalog.index_of(name)) {
            ("none", _) if depth == 0 => Ok(Node::None),
            ("any", _) => Ok(Node::Any),
            ("", _) if self.rest.is_empty() => {
                Err("the shape ends where a name or a } is expected".into())
            }
            ("", _) => Err(format!("expected a name or a list at {}", self.rest)),
            (_, Some(index)) => Ok(Node::Item(index, name.into())),
            (_, None) => Err(format!(
                "{name} is not a data item: define it under [items]"
            )),
        }
    }

    fn list(&mut self, depth: usize) -> Result<Node, String> {
        if depth > MAX_NESTING {
            return Err(format!("a shape nests at most {MAX_NESTING} lists"));
        }
        let mut children = Vec::new();
        while !self.eat('}') {
            let child = self.either(depth)?;
            if self.eat('*') {
                let alone = children.is_empty() && self.eat('}');
                let repeated = alone.then(|| Node::Repeated(child.into()));
                return repeated
                    .ok_or_else(|| "what repeats stands alone in its list, as in {VID*}".into());
            }
            children.push(child);
        }
        Ok(Node::Fixed(children))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Any => f.write_str("any"),
            Self::Item(_, name) => f.write_str(name),
            Self::Fixed(children) => write!(f, "{{{}}}", joined(children, " ")),
            Self::Repeated(child) => write!(f, "{{{child}*}}"),
            Self::Either(choices) => f.write_str(&joined(choices, "|")),
        }
    }
}

pub(super) fn joined(parts: &[impl ToString], separator: &str) -> String {
    parts
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(separator)
}
