//! Whole jobs on files, as a caller would run them.

mod las;
mod las_damage;
mod las_export;
mod las_file;
mod support;
mod tiles;
