//! Declared counts: `[3]`, `[0..40]`, `[...]` and `,3`.

use std::fmt;

use super::cursor::Cursor;
use super::{Error, ErrorKind};

/// The counts that a declaration allows.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Count {
    pub min: u64,
    pub max: u64,
}

impl Count {
    pub const ANY: Self = Self {
        min: 0,
        max: u64::MAX,
    };

    /// Takes the count after a type name. Brackets that hold values or a name are left in place.
    #[inline(always)]
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        cursor.eat(b' ');
        match cursor.rest() {
            [b'[', digit @ b'0'..=b'9', b']', ..] => {
                cursor.at += 3;
                Ok(Self::exactly((digit - b'0').into()))
            }
            [b'[', tens @ b'0'..=b'9', units @ b'0'..=b'9', b']', ..] => {
                cursor.at += 4;
                Ok(Self::exactly((10 * (tens - b'0') + (units - b'0')).into()))
            }
            [b'0'..=b'9' | b'"' | b'<' | b'>', ..] => Ok(Self::ANY),
            _ => {
                let count;
                (count, cursor.at) = Self::read_any(*cursor)?;
                Ok(count)
            }
        }
    }

    fn read_any(mut cursor: Cursor<'_>) -> Result<(Self, usize), Error> {
        let none = (Self::ANY, cursor.at);
        cursor.skip()?;
        let start = cursor;
        let comma = cursor.eat(b',');
        if !comma && !cursor.eat(b'[') {
            return Ok(none);
        }
        cursor.skip_spaces();
        let min = cursor.number();
        if comma {
            return Ok((min.map_or(Self::ANY, Self::exactly), cursor.at));
        }
        cursor.skip_spaces();
        let count = if cursor.rest().starts_with(b"..") {
            while cursor.eat(b'.') {}
            cursor.skip_spaces();
            Self {
                min: min.unwrap_or(0),
                max: cursor.number().unwrap_or(u64::MAX),
            }
        } else {
            min.map_or(Self::ANY, Self::exactly)
        };
        cursor.skip_spaces();
        if !cursor.eat(b']') {
            return Ok(none);
        }
        if count.min > count.max {
            let message = format!("the range {count} is reversed: put the smaller count first");
            return Err(start.error(ErrorKind::Syntax, message));
        }
        Ok((count, cursor.at))
    }

    #[inline(always)]
    fn exactly(count: u64) -> Self {
        Self {
            min: count,
            max: count,
        }
    }

    #[inline(always)]
    pub fn exact(self) -> Option<usize> {
        self.min.try_into().ok().filter(|_| self.min == self.max)
    }

    #[inline(always)]
    pub fn allows(self, actual: usize) -> bool {
        (self.min..=self.max).contains(&(actual as u64))
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.max {
            max if max == self.min => write!(f, "{max}"),
            u64::MAX => write!(f, "{}..", self.min),
            max => write!(f, "{}..{max}", self.min),
        }
    }
}
