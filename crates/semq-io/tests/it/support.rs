use std::io::Write;
use std::path::{Path, PathBuf};

/// The folder of real rebuilds beside the repository, saying whether it is there.
pub fn shared_rebuilds() -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/semq/rebuilds");
    let verdict = if path.exists() { "using" } else { "without" };
    // Written directly, since the test harness hides `eprintln!` for a passing test.
    writeln!(
        std::io::stderr().lock(),
        "{verdict} ../shared/semq/rebuilds"
    )
    .unwrap();
    path.exists().then_some(path)
}

/// A temporary file that holds `content`.
pub fn file(content: impl AsRef<[u8]>) -> tempfile::TempPath {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file.into_temp_path()
}
