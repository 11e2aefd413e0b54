use tercet_semq::{Config, Operator};

use crate::call::produce;
use crate::error::{Result, tercet_error_t, tercet_status_t};
use crate::memory::{slice, tercet_text_t};

/// One of SEMQ_ORBIT, SEMQ_PHASE and SEMQ_QUANT.
pub type semq_operator_t = u32;
/// The parameter is the scale, 1 to 2^30, and usually 50.
pub const SEMQ_ORBIT: semq_operator_t = 0;
/// The parameter is the number of sectors, 2 to 256.
pub const SEMQ_PHASE: semq_operator_t = 1;
/// The parameter is the number of bins, 2 to 64.
pub const SEMQ_QUANT: semq_operator_t = 2;

/// How vectors become rows. Every function that takes one checks it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct semq_config_t {
    pub op: semq_operator_t,
    /// Coordinates in a vector, 1 to 65536.
    pub dim: u32,
    pub parameter: u32,
}

impl semq_config_t {
    /// Goes through the byte form, so that the core judges the operator too.
    pub fn get(self) -> Result<Config> {
        let mut bytes = [0; 13];
        bytes[0] = self.op.try_into().unwrap_or(u8::MAX);
        bytes[1..5].copy_from_slice(&self.dim.to_le_bytes());
        bytes[5..9].copy_from_slice(&self.parameter.to_le_bytes());
        Ok(Config::from_bytes(&bytes)?)
    }
}

impl From<Config> for semq_config_t {
    fn from(config: Config) -> Self {
        Self {
            op: match config.operator() {
                Operator::Orbit => SEMQ_ORBIT,
                Operator::Phase => SEMQ_PHASE,
                Operator::Quant => SEMQ_QUANT,
            },
            dim: config.dim() as u32,
            parameter: config.parameter(),
        }
    }
}

/// What follows from a config.
#[repr(C)]
#[derive(Default)]
pub struct semq_config_info_t {
    pub units_per_row: usize,
    pub bytes_per_vector: usize,
    /// For quant, where the last bin would end; otherwise 0.
    pub max_magnitude: f32,
    pub rule_revision: u32,
    /// The config as a .semq file holds it.
    pub bytes: [u8; 13],
}

/// Checks a config, and describes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_config_info(
    config: semq_config_t,
    out: *mut semq_config_info_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let config = config.get()?;
        Ok(semq_config_info_t {
            units_per_row: config.units_per_row(),
            bytes_per_vector: config.bytes_per_vector(),
            max_magnitude: config.max_magnitude().unwrap_or_default(),
            rule_revision: Config::RULE_REVISION,
            bytes: config.to_bytes(),
        })
    })
}

/// Reads a config's 13 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semq_config_load(
    bytes: *const u8,
    len: usize,
    out: *mut semq_config_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(Config::from_bytes(slice(bytes, len, "bytes")?)?.into())
    })
}

/// The vector instructions in use, such as "avx2", "neon" or "simd128".
#[unsafe(no_mangle)]
pub extern "C" fn semq_backend() -> tercet_text_t {
    tercet_semq::SimdLevel::best().name().into()
}
