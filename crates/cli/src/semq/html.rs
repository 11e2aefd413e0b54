//! The file of `--html`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::files::{Output, is_standard};

/// Created before the work, so that a bad path is refused at once.
pub struct HtmlFile(Option<Output>);

impl HtmlFile {
    pub fn create<'a>(
        path: Option<&Path>,
        inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        ensure!(
            !path.is_some_and(is_standard),
            "--html needs a file: standard output carries the results"
        );
        Ok(Self(
            path.map(|path| Output::create(path, inputs)).transpose()?,
        ))
    }

    pub fn finish(self, page: impl FnOnce() -> String) -> Result<()> {
        self.0.map_or(Ok(()), |output| output.finish_with(page()))
    }
}
