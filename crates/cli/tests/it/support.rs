use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A path among the optional public files beside the repository, saying whether they are there.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Some(repository("../shared").join(path)).filter(|path| path.exists());
    let verdict = if found.is_some() { "using" } else { "without" };
    // Written directly, since the test harness hides `eprintln!` for a passing test.
    writeln!(std::io::stderr().lock(), "{verdict} ../shared/{path}").unwrap();
    found
}

/// An empty working folder for the command.
pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tercet"));
        command.args(arguments).current_dir(self.0.path());
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe(arguments, b"")
    }

    /// Runs the command with `input` on its standard input.
    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // The command may refuse its arguments without reading.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        Ran {
            status: output.status.code().expect("killed by a signal"),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    /// Asserts the exit status and returns standard output as text.
    #[track_caller]
    pub fn exits(&self, status: i32) -> String {
        assert_eq!(self.status, status, "{}", self.stderr);
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Asserts exit status 2, with a message that has every one of `words`.
    #[track_caller]
    pub fn refuses(&self, words: &[&str]) {
        self.exits(2);
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {}", self.stderr);
        }
    }
}
