use std::io::Write;

use sha2::{Digest as _, Sha256};

use super::{PREAMBLE_BYTES, SIGNATURE};
use crate::{Config, Digest, Header, IdKind, Ids, Manifest, Result};

pub(crate) fn preamble(config: Config, id_kind: IdKind, rows: u64) -> [u8; PREAMBLE_BYTES] {
    let mut bytes = [0; PREAMBLE_BYTES];
    bytes[..6].copy_from_slice(SIGNATURE);
    bytes[6..19].copy_from_slice(&config.to_bytes());
    bytes[19] = id_kind as u8;
    bytes[20..].copy_from_slice(&rows.to_le_bytes());
    bytes
}

/// The manifest and the footer.
pub(crate) fn ending(header: &Header) -> Vec<u8> {
    let mut bytes = header.manifest.to_bytes();
    bytes.extend(header.content_digest.0);
    bytes.extend(header.state_id.0);
    bytes
}

/// Writes a file from front to back and computes its digests. Into a sink it only does the latter.
pub(crate) struct Writer<W> {
    out: W,
    body: Sha256,
    config: Config,
    id_kind: IdKind,
    rows: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W, config: Config, id_kind: IdKind, rows: u64) -> Result<Self> {
        let preamble = preamble(config, id_kind, rows);
        out.write_all(&preamble)?;
        Ok(Self {
            out,
            body: Sha256::new_with_prefix(&preamble[SIGNATURE.len()..]),
            config,
            id_kind,
            rows,
        })
    }

    /// Writes the next bytes of the ids or the rows.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.body.update(bytes);
        Ok(self.out.write_all(bytes)?)
    }

    /// Writes all the ids.
    pub fn write_ids(&mut self, ids: &Ids) -> Result<()> {
        self.write(bytemuck::cast_slice(&ids.words))?;
        self.write(ids.text.as_bytes())
    }

    pub fn finish(mut self, manifest: &Manifest) -> Result<Header> {
        manifest.check()?;
        let content_digest = Digest(self.body.finalize().into());
        let state = Sha256::new_with_prefix(content_digest.0).chain_update(manifest.to_bytes());
        let header = Header {
            config: self.config,
            id_kind: self.id_kind,
            rows: self.rows,
            content_digest,
            state_id: Digest(state.finalize().into()),
            manifest: manifest.clone(),
        };
        self.out.write_all(&ending(&header))?;
        self.out.flush()?;
        Ok(header)
    }
}
