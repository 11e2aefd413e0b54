//! The `tercet` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: tercet_files::HugePages = tercet_files::HugePages;

fn main() -> ExitCode {
    tercet_cli::run(std::env::args_os()).into()
}
