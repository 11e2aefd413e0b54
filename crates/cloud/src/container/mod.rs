//! The bytes of a `.sec` file around the chunks' compressed points.

pub(crate) mod blob;
pub(crate) mod bytes;
pub(crate) mod chunk;
pub(crate) mod end;
pub(crate) mod header;
pub(crate) mod index;
pub(crate) mod profile;
