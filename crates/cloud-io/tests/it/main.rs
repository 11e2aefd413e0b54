//! Whole jobs on files, as a caller would run them.

mod curvature;
mod las;
mod las_damage;
mod las_export;
mod las_file;
mod remote;
mod support;
mod tiles;
