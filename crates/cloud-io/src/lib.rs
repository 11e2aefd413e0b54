#![doc = include_str!("../README.md")]

mod curvature;
mod describe;
#[allow(dead_code)]
mod fields;
mod format;
mod input;
mod job;
pub mod las;
mod merge;
mod output;
mod pcd;
mod ply;
mod remote;
mod sec;
mod stream;

pub use describe::{Description, Share};
pub use format::Format;
pub use input::{Input, Ranges};
pub use job::{Job, Progress, Report};
pub use output::Output;
pub use stream::{Item, Memory, Source};
