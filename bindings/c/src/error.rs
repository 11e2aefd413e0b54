//! The three cores' errors in one form.

use std::ffi::{CString, c_char};

use tercet_status_t::*;

use crate::call::{free_handle, into_handle};
use crate::memory::start;

pub type Result<T> = std::result::Result<T, Failure>;

/// Stands for a number that is absent.
pub const TERCET_NONE: u64 = u64::MAX;

/// How a call ended. The numbers never change.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum tercet_status_t {
    TERCET_OK = 0,
    /// An argument breaks a rule.
    TERCET_INVALID_INPUT = 1,
    /// Two valid values cannot be used together.
    TERCET_INCOMPATIBLE = 2,
    /// Bytes or text do not follow their format.
    TERCET_FORMAT = 3,
    /// A digest or a checksum does not match.
    TERCET_INTEGRITY = 4,
    /// A file's version or the floating-point rounding mode is not supported.
    TERCET_UNSUPPORTED = 5,
    /// SECS-II bytes, SML or a .sec file end early: more of them may complete the input.
    TERCET_TRUNCATED = 6,
    /// A documented limit of size or nesting was passed.
    TERCET_LIMIT = 7,
    /// A fault in this library.
    TERCET_INTERNAL = 8,
}

/// Why and where a call failed. A position that does not apply is TERCET_NONE.
#[repr(C)]
pub struct tercet_error_t {
    pub status: tercet_status_t,
    /// A stable name that is finer than `status`, such as "overrun" or "Checksum". For SEMQ it is
    /// the class, such as "FormatError".
    pub kind: *const c_char,
    /// The place and the cause, for people.
    pub message: *const c_char,
    /// SEMQ: the row, in input order.
    pub row: u64,
    /// SEMQ: the coordinate, unit, manifest pair, config field, part or null.
    pub field: u64,
    /// SEMQ: a file's malformed section or, for TERCET_INTEGRITY, 0 for the content digest and 1
    /// for the state id.
    pub section: u64,
    /// .sec: the chunk.
    pub chunk: u64,
    /// .sec and SECS-II: the byte, from 0.
    pub offset: u64,
    /// SML, JSON and hex: the line, from 1.
    pub line: u64,
    /// SML, JSON and hex: the character in the line, from 1.
    pub column: u64,
    /// SECS-II bytes: the child to take at each level to reach the item.
    pub path: *const usize,
    pub path_len: usize,
}

/// The public part comes first, so that a pointer to one is a pointer to the other.
#[repr(C)]
struct OwnedError {
    public: tercet_error_t,
    kind: CString,
    message: CString,
    path: Vec<usize>,
}

pub struct Failure(Box<OwnedError>);

/// Frees an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_error_free(error: *mut tercet_error_t) {
    free_handle(error.cast::<OwnedError>());
}

impl Failure {
    fn new(status: tercet_status_t, kind: &str, message: impl ToString) -> Self {
        let c_string = |text: &str| CString::new(text.replace('\0', "\\0")).unwrap_or_default();
        Self(Box::new(OwnedError {
            public: tercet_error_t {
                status,
                kind: std::ptr::null(),
                message: std::ptr::null(),
                row: TERCET_NONE,
                field: TERCET_NONE,
                section: TERCET_NONE,
                chunk: TERCET_NONE,
                offset: TERCET_NONE,
                line: TERCET_NONE,
                column: TERCET_NONE,
                path: std::ptr::null(),
                path_len: 0,
            },
            kind: c_string(kind),
            message: c_string(&message.to_string()),
            path: Vec::new(),
        }))
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(TERCET_INVALID_INPUT, "InvalidInput", message)
    }

    pub fn unknown(what: &str, number: u32) -> Self {
        Self::invalid(format_args!("{number} is not a known {what}"))
    }

    pub fn null(name: &str) -> Self {
        Self::invalid(format_args!("{name} is NULL"))
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            TERCET_INTERNAL,
            "Internal",
            format_args!("a fault in Tercet: {cause}"),
        )
    }

    pub fn status(&self) -> tercet_status_t {
        self.0.public.status
    }

    pub fn into_raw(self) -> *mut tercet_error_t {
        let mut owned = *self.0;
        owned.public.kind = owned.kind.as_ptr();
        owned.public.message = owned.message.as_ptr();
        (owned.public.path, owned.public.path_len) = (start(&owned.path), owned.path.len());
        into_handle(owned).cast()
    }
}

impl From<tercet_semq::Error> for Failure {
    fn from(error: tercet_semq::Error) -> Self {
        use tercet_semq::{DigestKind, ErrorKind::*};
        let (status, section) = match error.kind() {
            InvalidInput => (TERCET_INVALID_INPUT, TERCET_NONE),
            Incompatible => (TERCET_INCOMPATIBLE, TERCET_NONE),
            Format(section) => (TERCET_FORMAT, section as u64),
            Integrity(which) => (TERCET_INTEGRITY, u64::from(which == DigestKind::State)),
            Unsupported => (TERCET_UNSUPPORTED, TERCET_NONE),
            Io | Cancelled => (TERCET_INTERNAL, TERCET_NONE),
        };
        let mut failure = Self::new(status, error.kind().name(), &error);
        failure.0.public.row = error.row().unwrap_or(TERCET_NONE);
        failure.0.public.field = error.field().unwrap_or(TERCET_NONE);
        failure.0.public.section = section;
        failure
    }
}

impl From<tercet_cloud::Error> for Failure {
    fn from(error: tercet_cloud::Error) -> Self {
        use tercet_cloud::ErrorKind::*;
        let (status, kind) = match error.kind() {
            InvalidInput | Lossy => (TERCET_INVALID_INPUT, "InvalidInput"),
            WrongFormat => (TERCET_FORMAT, "WrongFormat"),
            Corrupt => (TERCET_FORMAT, "Corrupt"),
            Unsupported => (TERCET_UNSUPPORTED, "Unsupported"),
            Truncated => (TERCET_TRUNCATED, "Truncated"),
            Checksum => (TERCET_INTEGRITY, "Checksum"),
            Limit => (TERCET_LIMIT, "Limit"),
            Io | Cancelled => (TERCET_INTERNAL, "Internal"),
        };
        let mut failure = Self::new(status, kind, &error);
        failure.0.public.chunk = error.chunk().map_or(TERCET_NONE, u64::from);
        failure.0.public.offset = error.offset().unwrap_or(TERCET_NONE);
        failure
    }
}

impl From<tercet_secs::Error> for Failure {
    fn from(error: tercet_secs::Error) -> Self {
        use tercet_secs::ErrorKind::*;
        let status = match error.kind {
            Truncated | Overrun { .. } | FrameTruncated => TERCET_TRUNCATED,
            TooLong { .. } | TooDeep => TERCET_LIMIT,
            _ => TERCET_FORMAT,
        };
        let mut failure = Self::new(status, error.kind.name(), &error);
        failure.0.public.offset = error.offset as u64;
        failure.0.path = error.path.0;
        failure
    }
}

impl From<tercet_secs::sml::Error> for Failure {
    fn from(error: tercet_secs::sml::Error) -> Self {
        let status = match error.kind() {
            tercet_secs::sml::ErrorKind::Unclosed => TERCET_TRUNCATED,
            tercet_secs::sml::ErrorKind::Limit => TERCET_LIMIT,
            _ => TERCET_FORMAT,
        };
        let mut failure = Self::new(status, error.kind().name(), &error);
        failure.0.public.offset = error.offset() as u64;
        failure.0.public.line = error.line() as u64;
        failure.0.public.column = error.column() as u64;
        failure
    }
}

/// Only writing goes through serde here, and every value has a JSON form.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}
