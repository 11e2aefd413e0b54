//! The grammar of an item: its type, its count, and the children of a list.

use super::count::Count;
use super::cursor::{Cursor, is_word};
use super::kind::Kind;
use super::{Counts, Error, ErrorKind, Options};
use crate::list::List;
use crate::place::Place;
use crate::{Format, Item, MAX_DEPTH, MAX_LENGTH};

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub options: Options,
    /// The body of the leaf being read.
    pub body: Vec<u8>,
    /// Where each item starts, if that is wanted.
    pub offsets: Option<Vec<usize>>,
    /// Set in the dialect whose lists close at once and show their children by indentation.
    pub indented: bool,
    wrong_counts: Tally<(Opening, usize)>,
    placeholders: Tally<usize>,
    rules: Tally<usize>,
}

/// What stands before an item's values.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub at: usize,
    pub kind: Kind,
    pub count: Count,
    /// False for a bare leaf such as `U1 5`, which ends where its values do.
    pub bracketed: bool,
}

/// How often something happened, and its first case.
struct Tally<T> {
    first: Option<T>,
    count: usize,
}

impl<T> Tally<T> {
    const NONE: Self = Self {
        first: None,
        count: 0,
    };

    fn add(&mut self, case: T) {
        self.first.get_or_insert(case);
        self.count += 1;
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(cursor: Cursor<'a>, options: Options) -> Self {
        Self {
            cursor,
            options,
            body: Vec::new(),
            offsets: None,
            indented: false,
            wrong_counts: Tally::NONE,
            placeholders: Tally::NONE,
            rules: Tally::NONE,
        }
    }

    pub fn warnings(&self) -> Vec<Error> {
        let counts = self.wrong_counts.first.map(|(opening, actual)| {
            let (first, all) = (wrong_count(&opening, actual), self.wrong_counts.count);
            let message = format!("{first}; the values decide ({all} wrong count(s) in all)");
            self.error(&opening, ErrorKind::Count, message)
        });
        let placeholders = self.placeholders.first.map(|at| {
            let message = format!(
                "{} NOW or AUTO placeholder(s) filled in",
                self.placeholders.count
            );
            self.cursor.moved_to(at).error(ErrorKind::Value, message)
        });
        let rules = self.rules.first.map(|at| {
            let message = format!(
                "{} script rule(s) passed over: they are not messages",
                self.rules.count
            );
            self.cursor.moved_to(at).error(ErrorKind::Syntax, message)
        });
        counts
            .into_iter()
            .chain(placeholders)
            .chain(rules)
            .collect()
    }

    /// Skips what may stand between messages, and gives the byte after it. Besides comments, that
    /// is the rules of a simulator's script: `if (S1F1) Reply.` and `every 5 send Poll.`
    #[inline(always)]
    pub fn skip_between(&mut self) -> Result<Option<u8>, Error> {
        loop {
            let next = self.cursor.skip()?;
            if !matches!(next, Some(b'i' | b'e')) || !self.skip_rule() {
                return Ok(next);
            }
        }
    }

    fn skip_rule(&mut self) -> bool {
        let (word, rest) = self.cursor.rest().split_at(self.cursor.word().len());
        let found = matches!(
            (word, rest.trim_ascii_start()),
            (b"if", [b'(', ..]) | (b"every", [b'0'..=b'9', ..])
        );
        if found {
            self.rules.add(self.cursor.at);
            self.cursor.at +=
                word.len() + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        }
        found
    }

    #[cold]
    pub fn error(&self, opening: &Opening, kind: ErrorKind, message: impl Into<String>) -> Error {
        self.cursor.moved_to(opening.at).error(kind, message)
    }

    pub fn root(&mut self, place: &mut Option<Item>) -> Result<(), Error> {
        self.indented = false;
        self.item(0, place)
    }

    #[inline(always)]
    fn item(&mut self, depth: usize, place: &mut impl Place) -> Result<(), Error> {
        let mut cursor = self.cursor;
        let at = cursor.at;
        if let Some(offsets) = &mut self.offsets {
            offsets.push(at);
        }
        let bracketed = cursor.eat(b'<');
        cursor.skip()?;
        let Some(kind) = Kind::read(&mut cursor) else {
            return Err(no_type(cursor, bracketed));
        };
        let count = Count::read(&mut cursor)?;
        self.cursor.at = cursor.at;
        let opening = Opening {
            at,
            kind,
            count,
            bracketed,
        };
        match kind {
            Kind::Plain(Format::L) => self.list(&opening, depth, place),
            Kind::Plain(Format::A | Format::J | Format::C) | Kind::Numbered(_) => {
                self.string(&opening, place)
            }
            Kind::Plain(format) => self.numbers(&opening, format, place),
            Kind::Now | Kind::Auto(_) => self.placeholder(&opening).map(|item| place.put(item)),
        }
    }

    #[inline(always)]
    fn list(
        &mut self,
        opening: &Opening,
        depth: usize,
        place: &mut impl Place,
    ) -> Result<(), Error> {
        if depth == MAX_DEPTH {
            return Err(self.error(
                opening,
                ErrorKind::Limit,
                crate::ErrorKind::TooDeep.to_string(),
            ));
        }
        if !opening.bracketed {
            return Err(self.error(
                opening,
                ErrorKind::Syntax,
                "a list needs angle brackets: <L ...>",
            ));
        }
        // A count may be wrong, and the shortest child takes three characters.
        let expected = opening.count.min.min(self.cursor.rest().len() as u64 / 3);
        place.put_list(expected as usize, |list| {
            self.children(opening, depth, list)
        })
    }

    #[inline(never)]
    fn children(&mut self, opening: &Opening, depth: usize, list: &mut List) -> Result<(), Error> {
        // Set once the list has closed, if its children follow by indentation.
        let mut margin = None;
        loop {
            match margin {
                Some(margin) if !self.enter_indented(margin) => break,
                Some(_) => {}
                None => match self.cursor.skip()? {
                    Some(b'<') => {}
                    Some(b'>') => {
                        self.cursor.at += 1;
                        if !list.items.is_empty() || !self.may_indent(opening, depth) {
                            break;
                        }
                        margin = Some(self.column(opening.at));
                        continue;
                    }
                    Some(b'[') if self.skip_label() => continue,
                    None | Some(b'.') => return Err(self.unclosed(opening)),
                    Some(_) => {}
                },
            }
            self.item(depth + 1, list)?;
        }
        let count = list.items.len();
        self.check_length(opening, count)?;
        if !opening.count.allows(count) {
            self.wrong_count(opening, count)?;
            list.trim();
        }
        Ok(())
    }

    /// Only the outermost list can announce the dialect, so ragged classic SML is never misread.
    fn may_indent(&self, opening: &Opening, depth: usize) -> bool {
        self.indented || depth == 0 && opening.count.min > 0
    }

    fn column(&self, at: usize) -> usize {
        let before = self.cursor.text[..at].iter().rev();
        before
            .take_while(|&&byte| matches!(byte, b' ' | b'\t'))
            .count()
    }

    /// Moves to the next item if it starts a line and is indented further than `margin`.
    fn enter_indented(&mut self, margin: usize) -> bool {
        let mut next = self.cursor;
        if !matches!(next.skip(), Ok(Some(b'<'))) {
            return false;
        }
        let column = self.column(next.at);
        let inside = column > margin && next.text[..next.at - column].ends_with(b"\n");
        if inside {
            (self.cursor, self.indented) = (next, true);
        }
        inside
    }

    /// Skips an item's name in square brackets, such as `[CEID]`.
    pub fn skip_label(&mut self) -> bool {
        let [b'[', first, rest @ ..] = self.cursor.rest() else {
            return false;
        };
        let length = rest
            .iter()
            .take_while(|&&b| is_word(b) || b" -./".contains(&b))
            .count();
        let found = first.is_ascii_alphabetic() && rest.get(length) == Some(&b']');
        self.cursor.at += if found { length + 3 } else { 0 };
        found
    }

    fn placeholder(&mut self, opening: &Opening) -> Result<Item, Error> {
        if self.cursor.skip()? != Some(b'>') {
            return Err(self.unclosed(opening));
        }
        self.cursor.at += 1;
        self.placeholders.add(opening.at);
        let filled = match (opening.kind, self.options.now, opening.count.exact()) {
            (Kind::Auto(format), ..) => Item::integer(format, self.placeholders.count as i128)
                .ok_or("the running number has outgrown its format"),
            (_, None, _) => {
                Err("NOW needs the time: give it in the options, or write <A \"YYYYMMDDhhmmsscc\">")
            }
            (_, Some(now), Some(12)) => Ok(Item::ascii(&now[2..14])),
            (_, Some(now), Some(16) | None) => Ok(Item::ascii(now)),
            _ => Err("NOW has 12 or 16 digits"),
        };
        filled.map_err(|message| self.error(opening, ErrorKind::Value, message))
    }

    #[inline(always)]
    pub fn check_count(&mut self, opening: &Opening, actual: usize) -> Result<(), Error> {
        if opening.count.allows(actual) {
            return Ok(());
        }
        self.wrong_count(opening, actual)
    }

    #[cold]
    fn wrong_count(&mut self, opening: &Opening, actual: usize) -> Result<(), Error> {
        let refused = match self.options.counts {
            Counts::Warn => false,
            Counts::StrictLists => opening.kind == Kind::Plain(Format::L),
            Counts::Strict => true,
        };
        if refused {
            return Err(self.error(opening, ErrorKind::Count, wrong_count(opening, actual)));
        }
        self.wrong_counts.add((*opening, actual));
        Ok(())
    }

    #[inline(always)]
    pub fn check_length(&self, opening: &Opening, length: usize) -> Result<(), Error> {
        if length <= MAX_LENGTH {
            return Ok(());
        }
        let fault = crate::ErrorKind::TooLong {
            format: opening.kind.format(),
            length,
        };
        Err(self.error(opening, ErrorKind::Limit, fault.to_string()))
    }

    /// Makes a leaf of `self.body`.
    pub fn take_leaf(&mut self, opening: &Opening) -> Result<Item, Error> {
        self.check_length(opening, self.body.len())?;
        let format = opening.kind.format();
        let leaf = crate::Leaf::new(format, &self.body)
            .map_err(|fault| self.error(opening, ErrorKind::Value, fault.to_string()))?;
        // A large body is moved, not copied; a small one leaves its buffer for the next leaf.
        if leaf.bytes.len() > 1 << 16 {
            return Ok(Item::from_vec(format, std::mem::take(&mut self.body)));
        }
        Ok(leaf.into())
    }

    #[cold]
    pub fn unclosed(&self, opening: &Opening) -> Error {
        let kind = if self.cursor.peek().is_none() {
            ErrorKind::Unclosed
        } else {
            ErrorKind::Syntax
        };
        let message = match self.cursor.rest() {
            [b'.', b'.', ..] => {
                return self.cursor.error(
                    kind,
                    "... stands for repetition and cannot be encoded: write the items out",
                );
            }
            _ => format!(
                "missing >: this {} is still open at {}",
                opening.kind.format(),
                self.cursor.token()
            ),
        };
        self.error(opening, kind, message)
    }

    /// The error for whatever stands among a leaf's values and is not one.
    #[cold]
    pub fn not_a_value(&self, opening: &Opening, expected: &str) -> Error {
        let (format, token) = (opening.kind.format(), self.cursor.token());
        let message = match self.cursor.rest() {
            [] | [b'.'] | [b'.', b'.' | b' ' | b'\r' | b'\n', ..] => return self.unclosed(opening),
            [b'<', ..] => format!("{format} cannot hold an item; is a > missing before this?"),
            [0xE2, 0x80, 0x98 | 0x99 | 0x9C | 0x9D, ..] => {
                "these are typographic quotes: replace them with \"".to_owned()
            }
            [letter, ..] if letter.is_ascii_alphabetic() => {
                format!("{format} takes {expected}, not the name {token}: put a value in its place")
            }
            _ => format!("{format} takes {expected}, not {token}"),
        };
        self.cursor.error(ErrorKind::Value, message)
    }
}

fn wrong_count(opening: &Opening, actual: usize) -> String {
    format!(
        "{} declares {} but holds {actual}",
        opening.kind.format(),
        opening.count
    )
}

#[cold]
fn no_type(cursor: Cursor<'_>, bracketed: bool) -> Error {
    let token = cursor.token();
    let message = if bracketed {
        format!("expected a type such as L, A, B, BOOLEAN, U4, I2 or F8, found {token}")
    } else if super::find_header(cursor.rest()).is_some() {
        "missing >: a list is still open where this message starts".to_owned()
    } else {
        format!("a list holds items such as <U4 1>, not the value {token}")
    };
    let kind = if cursor.peek().is_none() {
        ErrorKind::Unclosed
    } else {
        ErrorKind::Syntax
    };
    cursor.error(kind, message)
}
