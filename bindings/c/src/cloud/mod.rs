mod points;
mod query;
mod read;
mod write;
