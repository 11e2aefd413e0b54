//! Everything before a LAS file's first point, kept as bytes and edited in place.

use std::io::Read;
use std::ops::Range;

use bytemuck::Pod;
use tercet_cloud::{Coordinates, Error, ErrorKind, Origin, Result, Schema};

use super::{ORIGIN, columns, crs};

pub(crate) const SIGNATURE: &[u8] = b"LASF";
const SHORTEST: usize = 227;
const LONGEST: u32 = 60 << 20;
const VLR_HEAD: usize = 54;
const COMPRESSED_BITS: u8 = 0xc0;

/// The offsets of the header's fields.
pub(super) mod at {
    pub const GLOBAL_ENCODING: usize = 6;
    pub const VERSION: usize = 24;
    pub const SOFTWARE: usize = 58;
    pub const HEADER_SIZE: usize = 94;
    pub const POINTS_START: usize = 96;
    pub const VLR_COUNT: usize = 100;
    pub const POINT_FORMAT: usize = 104;
    pub const RECORD_SIZE: usize = 105;
    pub const LEGACY_COUNT: usize = 107;
    pub const LEGACY_BY_RETURN: usize = 111;
    pub const SCALE: usize = 131;
    pub const OFFSET: usize = 155;
    pub const BOUNDS: usize = 179;
    // From version 1.3.
    pub const WAVEFORM_START: usize = 227;
    // From version 1.4.
    pub const EVLR_START: usize = 235;
    pub const EVLR_COUNT: usize = 243;
    pub const COUNT: usize = 247;
    pub const BY_RETURN: usize = 255;
    // From version 1.5.
    pub const TIME_RANGE: usize = 375;
}

/// What a VLR or an EVLR holds: its user and its record number.
pub(super) type RecordId = (&'static str, u16);

pub(super) const LASZIP: RecordId = ("laszip encoded", 22204);
pub(super) const COPC_INFO: RecordId = ("copc", 1);
pub(super) const COPC_HIERARCHY: RecordId = ("copc", 1000);
pub(super) const EXTRA_BYTES: RecordId = ("LASF_Spec", 4);

/// Whether the VLR or EVLR that starts with `head` is of kind `id`.
pub(super) fn has_id(head: &[u8], (user, record): RecordId) -> bool {
    text(&head[2..18]) == user && head[18..20] == record.to_le_bytes()
}

/// The text of a fixed-size field. Real files have stray bytes after the NUL.
pub(super) fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

pub(super) fn field<T: Pod>(bytes: &[u8], offset: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[offset..][..size_of::<T>()])
}

pub(super) fn set_field<T: Pod>(bytes: &mut [u8], offset: usize, value: T) {
    bytes[offset..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

#[derive(Clone, Debug)]
pub(super) struct Header {
    bytes: Vec<u8>,
}

impl Header {
    pub fn read(input: &mut impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        input.take(SHORTEST as u64).read_to_end(&mut bytes)?;
        let len = Self::announced_len(&bytes)?;
        input
            .take((len - SHORTEST) as u64)
            .read_to_end(&mut bytes)?;
        Self::parse(bytes)
    }

    fn announced_len(bytes: &[u8]) -> Result<usize> {
        if !bytes.starts_with(SIGNATURE) {
            return Err(Error::new(
                ErrorKind::WrongFormat,
                "not a LAS file: it does not start with \"LASF\"",
            ));
        }
        if bytes.len() < SHORTEST {
            return Err(
                Error::new(ErrorKind::Truncated, "the file is cut short in the header")
                    .at(bytes.len() as u64),
            );
        }
        let (size, start) = (
            field::<u16>(bytes, at::HEADER_SIZE),
            field::<u32>(bytes, at::POINTS_START),
        );
        if usize::from(size) < SHORTEST || start < size.into() {
            let message =
                format!("a header of {size} bytes cannot have its points at byte {start}");
            return Err(Error::corrupt(message).at(at::HEADER_SIZE as u64));
        }
        if start > LONGEST {
            let message = format!("the header and VLRs take {start} bytes; the limit is 60 MiB");
            return Err(Error::new(ErrorKind::Limit, message).at(at::POINTS_START as u64));
        }
        Ok(start as usize)
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let len = Self::announced_len(&bytes)?;
        if bytes.len() != len {
            let message =
                format!("the points should start at byte {len}, but the header and VLRs end here");
            return Err(Error::new(ErrorKind::Truncated, message).at(bytes.len() as u64));
        }
        let header = Self { bytes };
        let [major, minor]: [u8; 2] = header.get(at::VERSION);
        if major != 1 || minor > 5 {
            return Err(Error::unsupported(format!(
                "LAS {major}.{minor} is not one of 1.0 to 1.5"
            ))
            .at(at::VERSION as u64));
        }
        let (format, size) = (header.point_format(), header.record_size());
        let fault = match columns::standard_size(format) {
            None => Error::unsupported(format!("point format {format} is not one of 0 to 10")),
            Some(least) if size < least => Error::corrupt(format!(
                "point format {format} needs {least} bytes a record, not {size}"
            )),
            Some(_) => return Ok(header),
        };
        Err(fault.at(at::POINT_FORMAT as u64))
    }

    /// A LAS 1.4 header with no points, for a point format of 6 or more.
    pub fn blank(point_format: u8) -> Self {
        const SIZE: u16 = 375;
        const CRS_IS_WKT: u16 = 1 << 4;
        let mut header = Self {
            bytes: vec![0; SIZE.into()],
        };
        header.set(0, *b"LASF");
        header.set(at::GLOBAL_ENCODING, CRS_IS_WKT);
        header.set(at::VERSION, [1u8, 4]);
        header.set(at::SOFTWARE, *b"Tercet");
        header.set(at::HEADER_SIZE, SIZE);
        header.set(at::POINTS_START, u32::from(SIZE));
        header.set(at::POINT_FORMAT, point_format);
        header
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn get<T: Pod>(&self, offset: usize) -> T {
        field(&self.bytes, offset)
    }

    pub fn set<T: Pod>(&mut self, offset: usize, value: T) {
        set_field(&mut self.bytes, offset, value);
    }

    /// The newest minor version whose fields the header both claims and has room for.
    pub fn minor_version(&self) -> u8 {
        let room = match self.get::<u16>(at::HEADER_SIZE) {
            ..235 => 2,
            235..375 => 3,
            375..393 => 4,
            393.. => 5,
        };
        self.bytes[at::VERSION + 1].min(room)
    }

    pub fn point_format(&self) -> u8 {
        self.bytes[at::POINT_FORMAT] & !COMPRESSED_BITS
    }

    pub fn is_compressed(&self) -> bool {
        self.bytes[at::POINT_FORMAT] & COMPRESSED_BITS != 0
    }

    pub fn set_compressed(&mut self, compressed: bool) {
        self.bytes[at::POINT_FORMAT] = self.point_format() | u8::from(compressed) << 7;
    }

    pub fn record_size(&self) -> usize {
        self.get::<u16>(at::RECORD_SIZE).into()
    }

    pub fn point_count(&self) -> u64 {
        match (self.minor_version() >= 4).then(|| self.get(at::COUNT)) {
            None | Some(0) => self.get::<u32>(at::LEGACY_COUNT).into(),
            Some(count) => count,
        }
    }

    /// Where the points end if they are not compressed.
    pub fn points_end(&self) -> u64 {
        self.point_count()
            .saturating_mul(self.record_size() as u64)
            .saturating_add(self.bytes.len() as u64)
    }

    pub fn coordinates(&self) -> Coordinates {
        Coordinates::Grid {
            scale: self.get(at::SCALE),
            offset: self.get(at::OFFSET),
        }
    }

    pub fn set_coordinates(&mut self, coordinates: &Coordinates) {
        if let Coordinates::Grid { scale, offset } = *coordinates {
            self.set(at::SCALE, [scale, offset]);
        }
    }

    pub fn evlr_count(&self) -> u32 {
        if self.minor_version() >= 4 {
            self.get(at::EVLR_COUNT)
        } else {
            0
        }
    }

    /// The fields that point beyond the points and are in use, each with its value.
    pub fn tail_pointers(&self) -> Vec<(usize, u64)> {
        let fields = [
            (at::WAVEFORM_START, self.minor_version() >= 3),
            (at::EVLR_START, self.evlr_count() > 0),
        ];
        let pointers = fields
            .into_iter()
            .filter(|&(_, present)| present)
            .map(|(at, _)| (at, self.get(at)));
        pointers.filter(|&(_, target)| target != 0).collect()
    }

    /// The VLRs that fit before the points. Real files claim more than that.
    fn vlr_places(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = usize::from(self.get::<u16>(at::HEADER_SIZE));
        (0..self.get::<u32>(at::VLR_COUNT)).map_while(move |_| {
            let head = self.bytes.get(start..start + VLR_HEAD)?;
            let place = start..start + VLR_HEAD + usize::from(field::<u16>(head, 20));
            start = place.end;
            Some(place).filter(|place| place.end <= self.bytes.len())
        })
    }

    /// The contents of each VLR of kind `id`.
    pub fn vlrs(&self, id: RecordId) -> impl Iterator<Item = &[u8]> {
        let records = self.vlr_places().map(|place| &self.bytes[place]);
        records
            .filter(move |record| has_id(record, id))
            .map(|record| &record[VLR_HEAD..])
    }

    pub fn remove_vlrs(&mut self, id: RecordId) {
        let (mut kept, mut from, mut count) = (Vec::new(), 0, self.get::<u32>(at::VLR_COUNT));
        for place in self
            .vlr_places()
            .filter(|place| has_id(&self.bytes[place.clone()], id))
        {
            kept.extend_from_slice(&self.bytes[from..place.start]);
            (from, count) = (place.end, count - 1);
        }
        self.bytes.splice(..from, kept);
        self.set(at::VLR_COUNT, count);
        self.set(at::POINTS_START, self.bytes.len() as u32);
    }

    /// Adds a VLR after the others, before any padding.
    pub fn add_vlr(&mut self, (user, record): RecordId, contents: &[u8]) -> Result<()> {
        let len = u16::try_from(contents.len()).map_err(|_| {
            Error::new(
                ErrorKind::Limit,
                format!(
                    "the {user} record takes {} bytes; a VLR holds 65535",
                    contents.len()
                ),
            )
        })?;
        let mut head = [0; VLR_HEAD];
        head[2..][..user.len()].copy_from_slice(user.as_bytes());
        set_field(&mut head, 18, [record, len]);
        let places: Vec<_> = self.vlr_places().collect();
        let end = places
            .last()
            .map_or(self.get::<u16>(at::HEADER_SIZE).into(), |place| place.end);
        self.bytes.splice(end..end, [&head, contents].concat());
        self.set(at::VLR_COUNT, places.len() as u32 + 1);
        self.set(at::POINTS_START, self.bytes.len() as u32);
        Ok(())
    }

    pub fn schema(&self) -> Result<Schema> {
        let schema = Schema {
            crs: crs::find(self),
            origin: Some(Origin {
                format: ORIGIN.into(),
                header: self.bytes.clone(),
                intact: true,
            }),
            ..Schema::new(self.coordinates(), columns::of(self))
        };
        schema.validate().map(|()| schema)
    }
}
