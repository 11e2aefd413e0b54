use tercet_secs::Encoding;
use tercet_secs::sml::{self, Counts};

use crate::error::{Failure, Result};
use crate::memory::tercet_text_t;

/// A text form: TERCET_SECS_SML, TERCET_SECS_JSON or TERCET_SECS_EXPLAINED.
pub type tercet_secs_form_t = u32;
pub const TERCET_SECS_SML: tercet_secs_form_t = 0;
/// JSON that loses nothing, such as {"U2":[7,8]}.
pub const TERCET_SECS_JSON: tercet_secs_form_t = 1;
/// Each byte beside its meaning; only for printing. For faulty bytes, the last row names the fault.
pub const TERCET_SECS_EXPLAINED: tercet_secs_form_t = 2;

/// Which declared counts in SML must match their values. Any other wrong count is a warning.
pub type tercet_secs_counts_t = u32;
/// Those of lists, since a wrong one may mean a lost line.
pub const TERCET_SECS_CHECK_LISTS: tercet_secs_counts_t = 0;
pub const TERCET_SECS_CHECK_ALL: tercet_secs_counts_t = 1;
pub const TERCET_SECS_CHECK_NONE: tercet_secs_counts_t = 2;

/// How text is read and printed. All zeros, like NULL options, is classic SML.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_secs_options_t {
    pub form: tercet_secs_form_t,
    pub counts: tercet_secs_counts_t,
    /// The encoding of A items, such as "gbk"; `data` is NULL to keep their bytes as they are.
    pub encoding: tercet_text_t,
    /// Reads any number of messages and items, not exactly one.
    pub many: bool,
    /// Prints SML on one line.
    pub one_line: bool,
    /// Prints the names of standard messages and their items as comments.
    pub names: bool,
}

impl tercet_secs_options_t {
    pub unsafe fn or_default(options: *const Self) -> Self {
        options.as_ref().copied().unwrap_or_default()
    }

    pub unsafe fn encoding(&self) -> Result<Option<&'static Encoding>> {
        let find = |label: &str| {
            // An encoding that cannot be written, such as UTF-16, would silently give UTF-8.
            let encoding =
                Encoding::for_label(label.as_bytes()).filter(|&it| it.output_encoding() == it);
            encoding.ok_or_else(|| {
                Failure::invalid(format!("{label:?} is not an encoding for A items"))
            })
        };
        self.encoding.optional("encoding")?.map(find).transpose()
    }

    pub unsafe fn for_reading(&self) -> Result<sml::Options> {
        let counts = match self.counts {
            TERCET_SECS_CHECK_LISTS => Counts::StrictLists,
            TERCET_SECS_CHECK_ALL => Counts::Strict,
            TERCET_SECS_CHECK_NONE => Counts::Warn,
            other => return Err(Failure::unknown("rule for counts", other)),
        };
        Ok(sml::Options {
            counts,
            encoding: self.encoding()?,
            ..Default::default()
        })
    }
}
