use std::io::Cursor;
use std::ops::Range;

use tercet_cloud::{
    Decode, IndexedReader, Points, Query, ReadOptions, Reader, Records, Region, Result, Salvage,
};
use tercet_cloud_io::{Format, Input, Job, Output};

/// A few bytes can stand for millions of equal points. Going on past these would only be slow.
const MAX_POINTS: usize = 200_000;

const EXPORTS: [Format; 11] = [
    Format::Las,
    Format::Laz,
    Format::PlyAscii,
    Format::PlyBinary,
    Format::PcdAscii,
    Format::PcdBinary,
    Format::PcdCompressed,
    Format::Xyz,
    Format::Csv,
    Format::Pts,
    Format::Npy,
];

/// The input is a `.sec` file, whose checksums are made right so that damage reaches the parsers.
pub fn sec(input: &[u8]) {
    let mut file = input.to_vec();
    repair_checksums(&mut file);
    let everywhere = Query {
        region: Region::box_from(&[f64::MIN, f64::MIN, f64::MAX, f64::MAX]).ok(),
        time: None,
    };
    let options = ReadOptions {
        query: everywhere,
        ..ReadOptions::default()
    };
    let in_order = Reader::new(&file[..], &ReadOptions::default()).and_then(first_points);
    let queried = IndexedReader::open(Cursor::new(&file), &options).and_then(first_points);
    let salvaged = Salvage::open(Cursor::new(&file), 1).and_then(first_points);
    let Ok(points) = in_order else { return };
    if points.len() >= MAX_POINTS {
        return;
    }
    if Reader::verify(&file[..], 1, |_| Ok(())).is_ok() {
        assert!(queried.unwrap().len() <= points.len());
        assert_eq!(salvaged.unwrap(), points);
    }
    let mut reader = Reader::new(&file[..], &ReadOptions::default()).unwrap();
    reader.read_all(&mut Records::new(reader.schema())).unwrap();
    // The source format's header is in the schema, and is parsed only to export.
    let _ = convert(
        &file,
        Format::Sec,
        EXPORTS[file.len() % EXPORTS.len()],
        true,
    );
}

fn first_points(mut reader: impl Decode) -> Result<Points> {
    let mut points = Points::new(reader.schema());
    while points.len() < MAX_POINTS && reader.read(&mut points)?.is_some() {}
    Ok(points)
}

/// Follows the layout in docs/cloud/format.md as far as the lengths in `file` allow.
fn repair_checksums(file: &mut [u8]) -> Option<()> {
    const HAS_SCHEMA: u8 = 1 << 5;
    const END_CHUNK: u8 = 3;
    seal(file, 0..80, 80)?;
    let mut at = 84;
    if file[8] & HAS_SCHEMA != 0 {
        let end = at + 4 + word(file, at)? as usize;
        seal(file, at..end, end)?;
        at = end + 4;
    }
    let mut changes: Vec<[u32; 2]> = Vec::new();
    loop {
        let payload = at + 60..at + 60 + word(file, at + 8)? as usize;
        let (old, is_end) = (word(file, at + 56)?, file[at + 13] == END_CHUNK);
        if is_end {
            // The index repeats each chunk's checksum.
            for [old, new] in changes.iter().map(|change| change.map(u32::to_le_bytes)) {
                let index = file.get_mut(payload.clone())?;
                if let Some(place) = memchr::memmem::find(index, &old) {
                    index[place..place + 4].copy_from_slice(&new);
                }
            }
        }
        seal(file, at..at + 56, payload.start)?;
        changes.push([old, seal(file, payload.clone(), at + 56)?]);
        at = payload.end;
        if is_end {
            let end = file.len() - 4;
            return seal(file, at..end, end).map(drop);
        }
    }
}

fn word(file: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?))
}

fn seal(file: &mut [u8], covered: Range<usize>, at: usize) -> Option<u32> {
    let checksum = crc32fast::hash(file.get(covered)?);
    *file.get_mut(at..)?.first_chunk_mut()? = checksum.to_le_bytes();
    Some(checksum)
}

/// The input is a LAS or LAZ file.
pub fn las(file: &[u8]) {
    const POINT_FORMAT: usize = 104;
    if let Some(sec) = check_foreign(file, Format::Las)
        && file.starts_with(b"LASF")
        && file[POINT_FORMAT] < 0x40
    {
        let back = convert(&sec, Format::Sec, Format::Las, false).unwrap();
        assert!(back == file, "LAS comes back byte for byte");
    }
}

/// The input is a format's name, a line break, and a file of that format.
pub fn other_formats(input: &[u8]) {
    if let Some((format, file)) = crate::split_format(input) {
        check_foreign(file, format);
    }
}

/// A cloud that can be read is stored whole, and what it is exported to can be read.
fn check_foreign(file: &[u8], format: Format) -> Option<Vec<u8>> {
    let points = read(file, format).ok()?;
    if points.len() >= MAX_POINTS {
        return None;
    }
    let sec = convert(file, format, Format::Sec, false).ok()?;
    assert_eq!(read(&sec, Format::Sec).unwrap(), points);
    let export = EXPORTS[file.len() % EXPORTS.len()];
    if let Ok(exported) = convert(&sec, Format::Sec, export, false)
        && !points.is_empty()
    {
        let again = read(&exported, export).unwrap_or_else(|error| panic!("{export}: {error}"));
        assert_eq!(again.len(), points.len(), "{export}");
    }
    Some(sec)
}

fn input(file: &[u8], format: Format) -> Input {
    Input::memory("input", file.to_vec()).with_format(Some(format))
}

fn read(file: &[u8], format: Format) -> Result<Points> {
    let mut source = input(file, format).open(&ReadOptions::default())?;
    let mut points = Points::new(source.schema());
    while points.len() < MAX_POINTS && source.append_to(&mut points)?.is_some() {}
    Ok(points)
}

fn convert(file: &[u8], from: Format, to: Format, accept_loss: bool) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let job = Job {
        accept_loss,
        ..Job::default()
    };
    job.convert(
        [input(file, from)],
        Output::memory(&mut bytes).with_format(Some(to)),
    )?;
    Ok(bytes)
}
