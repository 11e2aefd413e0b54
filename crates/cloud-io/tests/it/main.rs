//! Whole jobs on files, as a caller would run them.

mod curvature;
mod formats;
mod las;
mod las_damage;
mod las_export;
mod las_file;
mod pcd;
mod ply;
mod remote;
mod support;
mod tiles;
