//! Folders and patterns into files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::About;
use crate::{Error, Format, Input, Result};

impl Input {
    /// The files that this input reads, which an output must not replace.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let file = |part| match part {
            Self::File(path) => Some(path),
            _ => None,
        };
        Ok(self.parts()?.into_iter().filter_map(file).collect())
    }

    /// The files of a list, a folder or a pattern, in reading order. Any other input is its own
    /// only part.
    pub(crate) fn parts(&self) -> Result<Vec<Input>> {
        let parts = match self {
            Self::Shards(inputs) => {
                let parts = inputs.iter().map(Self::parts);
                parts.collect::<Result<Vec<_>>>()?.concat()
            }
            Self::File(path) if path.is_dir() => in_order(in_folder(path).about(self)?),
            Self::File(path) if is_pattern(path) => in_order(matching(path).about(self)?),
            _ => vec![self.clone()],
        };
        if parts.is_empty() {
            return Err(Error::invalid("no file of vectors was found")).about(self);
        }
        Ok(parts)
    }
}

fn is_pattern(path: &Path) -> bool {
    !path.exists() && path.to_string_lossy().contains(['*', '?', '['])
}

/// The files whose extension is a format's, at any depth. Spark and others start the names of
/// their bookkeeping with `.` or `_`.
fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    let mut seen = HashSet::new();
    while let Some(folder) = folders.pop() {
        // Links can lead to a folder twice, or in a circle.
        if !seen.insert(folder.canonicalize()?) {
            continue;
        }
        for entry in folder.read_dir()? {
            let entry = entry?;
            let is_bookkeeping = entry.file_name().to_string_lossy().starts_with(['.', '_']);
            match entry.path() {
                _ if is_bookkeeping => {}
                path if path.is_dir() => folders.push(path),
                path if Format::of_path(&path).is_some() => files.push(path),
                _ => {}
            }
        }
    }
    // Beside other shards, such a file describes them, as `dataset_info.json` does.
    let is_json = |path: &PathBuf| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("json"))
    };
    if !files.iter().all(is_json) {
        files.retain(|path| !is_json(path));
    }
    let format = |path: &PathBuf| Format::of_path(path);
    if let Some(other) = files.iter().find(|path| format(path) != format(&files[0])) {
        return Err(Error::invalid(format!(
            "the folder mixes formats ({} and {}): choose with a pattern such as '*.parquet'",
            files[0].display(),
            other.display()
        )));
    }
    Ok(files)
}

fn matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let paths = glob::glob_with(&pattern.to_string_lossy(), options)
        .map_err(|error| Error::invalid(error.to_string()))?;
    let mut files = Vec::new();
    for path in paths {
        match path.map_err(std::io::Error::from)? {
            folder if folder.is_dir() => files.extend(in_folder(&folder)?),
            file => files.push(file),
        }
    }
    Ok(files)
}

fn in_order(mut files: Vec<PathBuf>) -> Vec<Input> {
    files.sort_by_cached_key(|path| (counting_key(path), path.clone()));
    files.dedup();
    files.into_iter().map(Input::File).collect()
}

/// Sorts `part-2` before `part-10`.
fn counting_key(path: &Path) -> Vec<u8> {
    let name = path.as_os_str().as_encoded_bytes();
    let mut key = Vec::new();
    for run in name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 20usize.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}

/// A shell lists `part-10` before `part-2`, which would pair a list of ids with the wrong rows.
pub(crate) fn check_order_for_ids(parts: &[Input]) -> Result<()> {
    let names: Vec<String> = parts.iter().map(Input::to_string).collect();
    let key = |name: &String| counting_key(Path::new(name));
    match names.windows(2).find(|pair| key(&pair[0]) > key(&pair[1])) {
        Some([first, second]) if names.is_sorted() => Err(Error::invalid(format!(
            "{first} is listed before {second}, so the ids may not line up with the rows: \
             quote the pattern to have the shards read in counting order"
        ))),
        _ => Ok(()),
    }
}
