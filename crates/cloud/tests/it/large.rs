//! A file past 4 GiB, where the header's 32-bit `toc_offset` no longer fits.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tercet_cloud::*;

use crate::support::*;

/// A file in memory that keeps only writes under 1 MiB: the blob's pieces become holes.
#[derive(Default)]
struct Sparse {
    writes: BTreeMap<u64, Vec<u8>>,
    position: u64,
    size: u64,
}

impl Write for Sparse {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.writes.get_mut(&self.position) {
            Some(earlier) => earlier[..bytes.len()].copy_from_slice(bytes),
            None if bytes.len() < 1 << 20 => {
                drop(self.writes.insert(self.position, bytes.to_vec()))
            }
            None => {}
        }
        self.position += bytes.len() as u64;
        self.size = self.size.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Sparse {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(offset) => self.size.strict_add_signed(offset),
            SeekFrom::Current(offset) => self.position.strict_add_signed(offset),
        };
        Ok(self.position)
    }
}

impl Read for Sparse {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, bytes) = self.writes.range(..=self.position).next_back().unwrap();
        let len = bytes
            .get((self.position - start) as usize..)
            .unwrap_or_default()
            .read(buffer)?;
        self.position += len as u64;
        Ok(len)
    }
}

#[test]
fn chunks_and_the_toc_are_found_beyond_4_gib() {
    let (schema, points) = scan(3000, UTM);
    let mut piece = blob("waveforms", false, vec![0; 1 << 20]);
    fastrand::Rng::with_seed(6).fill(&mut piece.bytes);
    let mut writer = Writer::indexed(Sparse::default(), schema, small()).unwrap();
    (0..4096).for_each(|_| writer.write_blob(&piece).unwrap());
    writer.write(&points).unwrap();
    let (mut file, _) = writer.finish().unwrap();
    assert_eq!(
        file.read_range(Range {
            start: 0x4c,
            end: 0x50
        })
        .unwrap(),
        [0xff; 4]
    );

    let mut reader = IndexedReader::open(file, &ReadOptions::default()).unwrap();
    assert!(reader.chunks()[0].bytes.start > 1 << 32);
    reader.skip_blobs();
    assert_eq!(drain(&mut reader).unwrap().0, points);
}
