//! Point records to LAZ chunks, in parallel.

use std::io::Write;

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{
    LayeredPointRecordCompressor, RecordCompressor, SequentialPointRecordCompressor,
};
use laz::{LazItemRecordBuilder, LazVlr};
use tercet_cloud::{Result, parallel};

use super::columns::standard_size;
use super::decompress::contain;
use super::header::{COPC_INFO, Header, LASZIP};

pub(super) struct Compressor {
    vlr: LazVlr,
    threads: usize,
    pending: Vec<u8>,
    table: ChunkTable,
}

impl Compressor {
    /// Also makes `header` that of a LAZ file.
    pub fn new(header: &mut Header, threads: usize) -> Result<Self> {
        let format = header.point_format();
        let extra = (header.record_size() - standard_size(format).unwrap_or(0)) as u16;
        let mut description = Vec::new();
        let vlr = contain("describe the LAZ records", || {
            let vlr = LazVlr::from_laz_items(LazItemRecordBuilder::default_for_point_format_id(
                format, extra,
            )?);
            vlr.write_to(&mut description)?;
            Ok(vlr)
        })?;
        header.remove_vlrs(LASZIP);
        header.remove_vlrs(COPC_INFO);
        header.add_vlr(LASZIP, &description)?;
        header.set_compressed(true);
        Ok(Self {
            vlr,
            threads: threads.max(1),
            pending: Vec::new(),
            table: ChunkTable::default(),
        })
    }

    fn chunk_bytes(&self) -> usize {
        self.vlr.chunk_size() as usize * self.vlr.items_size() as usize
    }

    pub fn write(&mut self, mut records: &[u8], output: &mut impl Write) -> Result<()> {
        let round = 4 * self.threads.min(16) * self.chunk_bytes();
        while let Some(enough) = records.split_off(..round - self.pending.len()) {
            self.pending.extend_from_slice(enough);
            self.flush(output)?;
        }
        self.pending.extend_from_slice(records);
        Ok(())
    }

    /// Writes the pending records. Only the file's last chunk may be short.
    pub fn flush(&mut self, output: &mut impl Write) -> Result<()> {
        let chunks = self.pending.chunks(self.chunk_bytes());
        for chunk in parallel::map(&mut vec![(); self.threads], chunks, |(), records| {
            compress(&self.vlr, records)
        })? {
            self.table.push(ChunkTableEntry {
                point_count: 0,
                byte_count: chunk.len() as u64,
            });
            output.write_all(&chunk)?;
        }
        self.pending.clear();
        Ok(())
    }

    pub fn write_table(&self, output: &mut impl Write) -> Result<()> {
        Ok(self.table.write_to(output, &self.vlr)?)
    }
}

fn compress(vlr: &LazVlr, records: &[u8]) -> Result<Vec<u8>> {
    contain("compress the points as LAZ", || {
        let mut compressor: Box<dyn RecordCompressor<Vec<u8>>> = if vlr.items()[0].version() < 3 {
            Box::new(SequentialPointRecordCompressor::new(Vec::new()))
        } else {
            Box::new(LayeredPointRecordCompressor::new(Vec::new()))
        };
        compressor.set_fields_from(vlr.items())?;
        compressor.compress_many(records)?;
        compressor.done()?;
        Ok(compressor.box_into_inner())
    })
}
