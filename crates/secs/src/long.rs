//! The bodies of leaves that an item does not hold within itself.

use std::ops::Deref;
use std::sync::Arc;

use bytes::Bytes;

/// From this many bytes, a leaf's body is shared by its clones and not copied.
pub const LARGE: usize = 256 << 10;

#[derive(Clone)]
pub(crate) enum Long {
    Owned(Box<[u8]>),
    /// Behind a pointer, so that an item and the code that drops it stay small.
    Shared(Arc<Bytes>),
}

impl From<Vec<u8>> for Long {
    #[inline]
    fn from(bytes: Vec<u8>) -> Self {
        let bytes = bytes.into_boxed_slice();
        match bytes.len() {
            ..LARGE => Self::Owned(bytes),
            _ => Self::Shared(Arc::new(bytes.into())),
        }
    }
}

impl Deref for Long {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Shared(bytes) => bytes,
        }
    }
}
