use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, Serializer};

use crate::{Error, Result, Section};

const MAX_PAIRS: usize = 4096;
const MAX_KEY_BYTES: usize = 256;
const MAX_VALUE_BYTES: usize = 65_536;
pub(crate) const MAX_MANIFEST_BYTES: usize = 16 << 20;

/// Text that describes a state, by key. A change to `encoder` or `encoder_revision` fails a gate.
///
/// The limits are checked when a state is built: 4096 pairs, keys of 1 to 256 bytes, values of up
/// to 65,536 bytes, no NUL, and 16 MiB in all.
#[derive(Clone, Debug, Default, Eq)]
pub struct Manifest(BTreeMap<String, Entry>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    value: String,
    /// Errors name a pair by the order of insertion.
    position: usize,
}

/// A key's value in the reference and in the candidate, where `None` is absent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManifestChange(pub Option<String>, pub Option<String>);

impl Manifest {
    /// An empty manifest.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key, and returns its former value.
    pub fn insert(&mut self, key: impl Into<String>, value: impl Into<String>) -> Option<String> {
        let (key, value) = (key.into(), value.into());
        let position = self.0.get(&key).map_or(self.len(), |entry| entry.position);
        let former = self.0.insert(key, Entry { value, position });
        former.map(|entry| entry.value)
    }

    /// A key's value.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|entry| entry.value.as_str())
    }

    /// The pairs, in bytewise order of their keys.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, entry)| (&**key, &*entry.value))
    }

    /// How many pairs there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Checks the limits now, rather than after a long encode.
    pub fn check(&self) -> Result<()> {
        if self.len() > MAX_PAIRS {
            return Err(Error::invalid("the manifest has more than 4096 pairs"));
        }
        let faults = (self.0.iter())
            .filter_map(|(key, entry)| Some((entry.position, key, fault(key, &entry.value)?)));
        if let Some((position, key, fault)) = faults.min() {
            let key = crate::Id::Utf8(key).quoted();
            let error = Error::invalid(format!("manifest key {key}: {fault}"));
            return Err(error.at_field(position as u64));
        }
        if self.byte_count() > MAX_MANIFEST_BYTES {
            return Err(Error::invalid("the manifest is larger than 16 MiB"));
        }
        Ok(())
    }

    pub(crate) fn changes_to(&self, after: &Self) -> BTreeMap<String, ManifestChange> {
        let keys: BTreeSet<&String> = self.0.keys().chain(after.0.keys()).collect();
        keys.into_iter()
            .filter(|key| self.get(key) != after.get(key))
            .map(|key| {
                let value = |side: &Self| side.get(key).map(String::from);
                (key.clone(), ManifestChange(value(self), value(after)))
            })
            .collect()
    }

    /// The length of [`to_bytes`](Self::to_bytes).
    pub(crate) fn byte_count(&self) -> usize {
        let pair_bytes = self.iter().map(|(key, value)| 8 + key.len() + value.len());
        4 + pair_bytes.sum::<usize>()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = (self.len() as u32).to_le_bytes().to_vec();
        for text in self.iter().flat_map(|(key, value)| [key, value]) {
            bytes.extend((text.len() as u32).to_le_bytes());
            bytes.extend(text.as_bytes());
        }
        bytes
    }

    pub(crate) fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let count = take_length(&mut bytes)?;
        let mut manifest = Self::new();
        let mut previous = None;
        for _ in 0..count.min(MAX_PAIRS + 1) {
            let (key, value) = (take_text(&mut bytes)?, take_text(&mut bytes)?);
            if previous.replace(key) >= Some(key) {
                return Err(damaged("its keys are out of order"));
            }
            manifest.insert(key, value);
        }
        manifest.check().map_err(|error| damaged(error.message()))?;
        if !bytes.is_empty() {
            return Err(damaged("it does not end where the footer begins"));
        }
        Ok(manifest)
    }
}

fn fault(key: &str, value: &str) -> Option<&'static str> {
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
        Some("a key has 1 to 256 bytes")
    } else if value.len() > MAX_VALUE_BYTES {
        Some("a value has at most 65536 bytes")
    } else if key.contains('\0') || value.contains('\0') {
        Some("keys and values hold no NUL")
    } else {
        None
    }
}

pub(crate) fn damaged(cause: &str) -> Error {
    let message = format!("the file is damaged or truncated at its manifest: {cause}");
    Error::format(Section::Manifest, message)
}

fn take<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    (bytes.split_off(..length)).ok_or_else(|| damaged("it runs into the footer"))
}

fn take_length(bytes: &mut &[u8]) -> Result<usize> {
    Ok(u32::from_le_bytes(take(bytes, 4)?.as_chunks().0[0]) as usize)
}

fn take_text<'a>(bytes: &mut &'a [u8]) -> Result<&'a str> {
    let length = take_length(bytes)?;
    str::from_utf8(take(bytes, length)?).map_err(|_| damaged("it is not UTF-8"))
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Manifest {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut manifest = Self::new();
        for (key, value) in pairs {
            manifest.insert(key, value);
        }
        manifest
    }
}

impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
