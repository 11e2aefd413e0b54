use std::fs::{self, File};
use std::io::{self, BufWriter, IntoInnerError, Seek, SeekFrom, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

const BUFFER_BYTES: usize = 256 << 10;
const WRITEBACK_BYTES: usize = 8 << 20;

/// A buffered file that appears at its path, whole, only when it is committed.
///
/// Until then an older file at that path is untouched, whatever happens to the process. The new
/// file keeps the older one's permissions, or follows the umask. A symbolic link is followed. A
/// device or a named pipe cannot be replaced, so it is written directly.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("floor.json");
/// let mut file = tercet_files::OutputFile::create(&path)?;
/// file.write_all(b"{}")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"{}");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct OutputFile(BufWriter<Target>);

#[derive(Debug)]
enum Target {
    /// With the bytes written since the disk was last told to start.
    Replacement(AtomicWriteFile, usize),
    Special(File),
}

impl OutputFile {
    /// Starts the file that [`commit`](Self::commit) puts at `path`.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let target = match fs::metadata(path) {
            Ok(found) if found.is_file() => {
                Target::Replacement(AtomicWriteFile::open(fs::canonicalize(path)?)?, 0)
            }
            Ok(_) => Target::Special(File::options().write(true).open(path)?),
            Err(_) => Target::Replacement(AtomicWriteFile::open(path)?, 0),
        };
        Ok(Self(BufWriter::with_capacity(BUFFER_BYTES, target)))
    }

    /// Whether [`Seek`] works: it does not on a device or a named pipe.
    pub fn is_seekable(&self) -> bool {
        matches!(self.0.get_ref(), Target::Replacement(..))
    }

    /// Syncs the file and renames it into place. Dropping the file instead discards it.
    pub fn commit(self) -> io::Result<()> {
        match self.0.into_inner().map_err(IntoInnerError::into_error)? {
            Target::Replacement(file, _) => file.commit(),
            Target::Special(_) => Ok(()),
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Seek for OutputFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl Target {
    fn file(&mut self) -> &mut File {
        match self {
            Self::Replacement(file, _) => file,
            Self::Special(file) => file,
        }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self::Replacement(file, waiting) = self else {
            return self.file().write(bytes);
        };
        let count = file.write(&bytes[..bytes.len().min(WRITEBACK_BYTES)])?;
        *waiting += count;
        if *waiting >= WRITEBACK_BYTES {
            *waiting = 0;
            start_writeback(file);
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

/// Lets the disk work while we do, so that the sync in `commit` has little left. That sync also
/// reports any failure.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn start_writeback(file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointers, and the descriptor is open.
    unsafe {
        use std::os::fd::AsRawFd;
        libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

impl Seek for Target {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file().seek(to)
    }
}

/// Fails if `output` is one of `inputs`, under any name. The input `-` is standard input.
pub fn refuse_overwriting_input(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> io::Result<()> {
    // Comparing opens both sides, which would block on a named pipe.
    if !output.is_file() {
        return Ok(());
    }
    let existing = same_file::Handle::from_path(output)?;
    for input in inputs {
        let input = input.as_ref();
        let handle = match input {
            _ if input == Path::new("-") => same_file::Handle::stdin()?,
            _ if input.is_file() => same_file::Handle::from_path(input)?,
            _ => continue,
        };
        if handle == existing {
            let message = "the output is also an input; choose another name for it";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn write(path: &Path, bytes: &[u8]) -> OutputFile {
        let mut file = OutputFile::create(path).unwrap();
        file.write_all(bytes).unwrap();
        file.flush().unwrap();
        file
    }

    #[test]
    fn an_uncommitted_file_leaves_no_trace() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        drop(write(&path, b"new"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_link_is_followed_and_the_mode_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        write(&link, b"new").commit().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_write_longer_than_a_writeback_arrives_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let bytes = Vec::from_iter((0..251).cycle().take(2 * WRITEBACK_BYTES + 1));
        write(&path, &bytes).commit().unwrap();
        assert!(fs::read(&path).unwrap() == bytes);
    }

    #[test]
    fn a_device_is_written_in_place() {
        let file = write(Path::new("/dev/null"), b"gone");
        assert!(!file.is_seekable());
        file.commit().unwrap();
    }

    #[test]
    fn an_input_is_recognised_under_another_name() {
        let folder = tempfile::tempdir().unwrap();
        let [input, alias, other] = ["in", "alias", "other"].map(|name| folder.path().join(name));
        fs::write(&input, "data").unwrap();
        fs::write(&other, "data").unwrap();
        fs::hard_link(&input, &alias).unwrap();
        assert!(refuse_overwriting_input(&alias, [&input]).is_err());
        assert!(refuse_overwriting_input(&other, [&input]).is_ok());
    }
}
