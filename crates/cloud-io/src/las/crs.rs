//! The coordinate reference system in a LAS file's records.

use tercet_cloud::Result;

use super::header::{Header, RecordId, at, field, text};

pub(super) const WKT: RecordId = ("LASF_Projection", 2112);
const GEO_KEYS: RecordId = ("LASF_Projection", 34735);

const MODEL_KEY: u16 = 1024;
const GEOGRAPHIC_KEY: u16 = 2048;
const PROJECTED_KEY: u16 = 3072;
const USER_DEFINED: u16 = 32767;

/// The WKT, or failing that the EPSG code among the GeoTIFF keys.
pub(super) fn find(header: &Header) -> Option<String> {
    header
        .vlrs(WKT)
        .map(text)
        .find(|wkt| !wkt.is_empty())
        .or_else(|| {
            let keys = header
                .vlrs(GEO_KEYS)
                .next()?
                .as_chunks::<8>()
                .0
                .iter()
                .skip(1);
            let keys = keys.map(|key| field::<[u16; 4]>(key, 0));
            let value = |id| {
                keys.clone()
                    .find(|key| key[..2] == [id, 0])
                    .map(|key| key[3])
            };
            let code = value(PROJECTED_KEY).or(value(GEOGRAPHIC_KEY))?;
            (1..USER_DEFINED)
                .contains(&code)
                .then(|| format!("EPSG:{code}"))
        })
}

/// Records `crs` in a blank header.
pub(super) fn add(header: &mut Header, crs: &str) -> Result<()> {
    let Some(code) = crs
        .strip_prefix("EPSG:")
        .and_then(|code| code.parse::<u16>().ok())
    else {
        return header.add_vlr(WKT, &[crs.as_bytes(), &[0]].concat());
    };
    // GeoTIFF sets 4000 to 4999 aside for geographic systems.
    let (model, key) = if (4000..5000).contains(&code) {
        (2, GEOGRAPHIC_KEY)
    } else {
        (1, PROJECTED_KEY)
    };
    header.set(at::GLOBAL_ENCODING, 0u16);
    header.add_vlr(
        GEO_KEYS,
        bytemuck::cast_slice(&[[1, 1, 0, 2], [MODEL_KEY, 0, 1, model], [key, 0, 1, code]]),
    )
}
