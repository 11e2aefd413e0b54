//! PCD, the format of the Point Cloud Library.

mod compressed;
mod header;
mod lzf;
mod sink;

pub(crate) use sink::create;
use tercet_cloud::{Error, ErrorKind, Result};

use self::header::Header;
use crate::fields::{ByField, Encoding, Import, RowReader, Scanner, row_size};
use crate::input::InputFile;
use crate::stream::{Opening, Source};

const ORIGIN: &str = "pcd";

/// How the points are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Data {
    Ascii,
    Binary,
    /// Field by field, in LZF.
    Compressed,
}

impl Data {
    fn encoding(self) -> Encoding {
        match self {
            Self::Ascii => Encoding::Ascii,
            Self::Binary | Self::Compressed => Encoding::LittleEndian,
        }
    }
}

pub(crate) fn open(file: InputFile, opening: Opening) -> Result<Box<dyn Source>> {
    let (mut scanner, mut bytes) = (Scanner::new(file.into_text()), Vec::new());
    let header = Header::read(&mut scanner, &mut bytes)?;
    let mut import = Import::new(header.fields())?.with_origin(ORIGIN, bytes);
    import.schema.width = u32::try_from(header.width)
        .ok()
        .filter(|&width| width > 0 && header.height > 1);
    let points = header.points();
    if header.data != Data::Compressed || points == 0 {
        return Ok(Box::new(RowReader::new(
            scanner,
            import,
            header.data.encoding(),
            Some(points),
        )));
    }
    let ([packed, size], []) = scanner.take(8)?.as_chunks() else {
        return Err(Error::new(
            ErrorKind::Truncated,
            "the file ends after its header",
        ));
    };
    let (packed, size) = (
        u32::from_le_bytes(*packed),
        u32::from_le_bytes(*size).into(),
    );
    if points.checked_mul(row_size(&import.fields) as u64) != Some(size) {
        return Err(Error::corrupt(format!(
            "the header declares {points} points, which do not take the {size} bytes of its data"
        )));
    }
    let data = lzf::expand(&mut scanner, packed as usize, size, || {
        (opening.progress)(0)
    })?;
    Ok(Box::new(ByField::new(
        import,
        data,
        header.counts(),
        points,
    )))
}
