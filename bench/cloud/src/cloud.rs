//! A cloud in memory, and the trips that each codec takes it on.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use laz::{LazItemRecordBuilder, LazVlr, ParLasZipCompressor, ParLasZipDecompressor};
use pco::{ChunkConfig, standalone};
use tercet_bench_timing::{Cost, cost};
use tercet_cloud::{
    Batch, Decode, Points, ReadOptions, Reader, Records, Schema, Values, WriteOptions, Writer,
    with_values,
};
use tercet_cloud_io::{Input, Item};

/// Where a LAS header holds its point format.
const POINT_FORMAT: usize = 104;
/// The bytes of a point in each format, without extra bytes.
const RECORD_SIZES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

pub struct Cloud {
    name: String,
    schema: Schema,
    pub records: Vec<u8>,
}

/// The size of an encoding, and the costs of making it and of undoing it.
#[derive(serde::Serialize)]
pub struct Trip {
    bytes: usize,
    encode: Cost,
    decode: Cost,
}

/// The cost of `run`, and its last result.
fn time<T>(mut run: impl FnMut() -> Result<T>) -> Result<(Cost, T)> {
    let mut last = None;
    let cost = cost(|| last = Some(run()));
    Ok((cost, last.context("it never ran")??))
}

impl Cloud {
    pub fn read(path: &str) -> Result<Self> {
        let mut source = Input::path(path).open(&ReadOptions::default())?;
        let (schema, mut records, mut scratch) = (source.schema().clone(), Vec::new(), Vec::new());
        while let Some(item) = source.next(usize::MAX)? {
            if let Item::Points(batch) = item {
                records.extend_from_slice(batch.to_records(&mut scratch));
            }
        }
        Ok(Self {
            name: path.into(),
            schema,
            records,
        })
    }

    fn rows(&self) -> Vec<&[u8]> {
        self.records.chunks(self.schema.point_size()).collect()
    }

    fn columns(&self) -> Points {
        Batch::Records(&self.records)
            .to_columns(&mut Points::new(&self.schema))
            .clone()
    }

    /// Records to a whole `.sec` file and back.
    pub fn sec(&self, options: WriteOptions) -> Result<Trip> {
        let mut file = Vec::new();
        let (encode, ()) = time(|| {
            file.clear();
            let mut writer = Writer::indexed(Cursor::new(&mut file), self.schema.clone(), options)?;
            writer.write_now(Batch::Records(&self.records))?;
            Ok(writer.finish().map(drop)?)
        })?;
        let reading = ReadOptions {
            threads: options.threads,
            ..ReadOptions::default()
        };
        let mut records = Records::new(&self.schema);
        let (decode, _) = time(|| {
            records.clear();
            Ok(Reader::new(&file[..], &reading)?.read_all(&mut records)?)
        })?;
        let same = if options.precision.is_some() {
            records.as_bytes().len() == self.records.len()
        } else if options.any_order {
            let (mut before, mut after) = (
                self.rows(),
                Vec::from_iter(records.as_bytes().chunks(self.schema.point_size())),
            );
            before.sort_unstable();
            after.sort_unstable();
            before == after
        } else {
            records.as_bytes() == self.records
        };
        ensure!(same, "{} came back changed from .sec", self.name);
        Ok(Trip {
            bytes: file.len(),
            encode,
            decode,
        })
    }

    /// Records to LAZ's points and back. The size includes the LAS header and VLRs, as that of `.sec` does.
    pub fn laz(&self, threads: usize) -> Result<Trip> {
        let header = &self
            .schema
            .origin
            .as_ref()
            .context("not a LAS cloud")?
            .header;
        let format = header[POINT_FORMAT] & 0x3F;
        let extra = self.schema.point_size() - RECORD_SIZES[usize::from(format)];
        let vlr = LazVlr::from_laz_items(LazItemRecordBuilder::default_for_point_format_id(
            format,
            extra as u16,
        )?);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let (mut file, mut records) = (Vec::new(), vec![0; self.records.len()]);
        let (encode, ()) = time(|| {
            file.clear();
            if threads == 1 {
                return Ok(laz::compress_buffer(
                    &mut Cursor::new(&mut file),
                    &self.records,
                    vlr.clone(),
                )?);
            }
            pool.install(|| {
                let mut compressor = ParLasZipCompressor::new(Cursor::new(&mut file), vlr.clone())?;
                compressor.compress_many(&self.records)?;
                Ok(compressor.done()?)
            })
        })?;
        let (decode, ()) = time(|| {
            if threads == 1 {
                return Ok(laz::decompress_buffer(&file, &mut records, vlr.clone())?);
            }
            pool.install(|| {
                Ok(ParLasZipDecompressor::new(Cursor::new(&file), vlr.clone())?
                    .decompress_many(&mut records)?)
            })
        })?;
        ensure!(
            records == self.records,
            "{} came back changed from LAZ",
            self.name
        );
        Ok(Trip {
            bytes: header.len() + file.len(),
            encode,
            decode,
        })
    }

    /// Each column through pcodec at its default level. Records are neither split nor assembled.
    pub fn pcodec(&self) -> Result<Trip> {
        let (points, config) = (
            self.columns(),
            ChunkConfig::default().with_enable_8_bit(true),
        );
        let (encode, streams) = time(|| {
            let compress = |values: &Values| {
                Ok(with_values!(values, numbers => standalone::simple_compress(numbers, &config)?))
            };
            points.iter().map(compress).collect::<Result<Vec<_>>>()
        })?;
        let mut back = Points::new(&self.schema);
        back.resize(points.len());
        let (decode, ()) = time(|| {
            for (values, stream) in back.iter_mut().zip(&streams) {
                with_values!(values, numbers => standalone::simple_decompress_into(stream, numbers)?);
            }
            Ok(())
        })?;
        ensure!(
            back == points,
            "{} came back changed from pcodec",
            self.name
        );
        Ok(Trip {
            bytes: streams.iter().map(Vec::len).sum(),
            encode,
            decode,
        })
    }

    /// The records through zstd at level 3.
    pub fn zstd(&self) -> Result<Trip> {
        let (encode, file) = time(|| Ok(zstd::bulk::compress(&self.records, 3)?))?;
        let mut records = vec![0; self.records.len()];
        let (decode, _) = time(|| Ok(zstd::bulk::decompress_to_buffer(&file, &mut records)?))?;
        Ok(Trip {
            bytes: file.len(),
            encode,
            decode,
        })
    }
}
