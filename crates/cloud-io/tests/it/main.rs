//! Whole jobs on files, as a caller would run them.

mod arrays;
mod curvature;
mod e57;
mod formats;
mod las;
mod las_damage;
mod las_export;
mod las_file;
mod pcd;
mod ply;
mod preview;
mod public;
mod released;
mod remote;
mod support;
mod text;
mod tiles;
