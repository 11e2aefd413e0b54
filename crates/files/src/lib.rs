//! File handling shared by the `tercet` command, the bindings and the format readers.
