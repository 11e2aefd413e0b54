#![doc = include_str!("../README.md")]

mod curvature;
mod describe;
mod e57;
mod fields;
mod format;
mod input;
mod job;
mod kitti;
mod las;
mod merge;
mod notes;
mod npy;
mod output;
mod pcd;
mod ply;
mod preview;
mod relay;
mod remote;
mod sec;
mod stream;
mod text;

pub use describe::{Description, Share};
pub use format::Format;
pub use input::{Input, Ranges};
pub use job::{Job, Progress, Report};
pub use output::Output;
pub use preview::{Color, Picture, Preview, View};
pub use stream::{Item, Memory, Source};
