//! A temporary folder in which to run `nnbox`, and what it prints.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub(crate) struct Sandbox(tempfile::TempDir);

/// What a command that succeeded printed.
pub(crate) struct Printed {
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that holds these tables of `docs/examples`.
    pub(crate) fn with_examples(names: &[&str]) -> Self {
        let (sandbox, examples) =
            (Self::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/examples"));
        for name in names {
            std::fs::copy(examples.join(name), sandbox.path(name)).unwrap();
        }
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes a table whose rows are `row(0)`, `row(1)`, ….
    pub(crate) fn table(
        &self,
        name: &str,
        header: &str,
        rows: usize,
        row: impl Fn(usize) -> String,
    ) -> &Self {
        self.write(
            name,
            [header.to_owned()]
                .into_iter()
                .chain((0..rows).map(row))
                .map(|line| line + "\n")
                .collect::<String>(),
        )
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// `nnbox` with these arguments, which are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(assert_cmd::cargo::cargo_bin!("nnbox"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    fn expect(&self, code: i32, arguments: &str) -> Printed {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "nnbox {arguments}\n{out}{err}");
        Printed { out, err }
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> Printed {
        self.expect(0, arguments)
    }

    /// The same with `--json`.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).out).unwrap()
    }

    /// Runs a command that must exit with `code` and say all of `words`. Returns its message.
    #[track_caller]
    pub(crate) fn fails(&self, code: i32, arguments: &str, words: &[&str]) -> String {
        let message = self.expect(code, arguments).err;
        assert_says(&message, words);
        message
    }
}

#[track_caller]
pub(crate) fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_near(found: &[f64], wanted: &[f64], tolerance: f64) {
    let is_near =
        found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() <= tolerance);
    assert!(
        found.len() == wanted.len() && is_near,
        "{found:?} is not within {tolerance} of {wanted:?}"
    );
}

/// One column of CSV that has no quoted cells.
#[track_caller]
pub(crate) fn cells(csv: &str, name: &str) -> Vec<String> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let at = rows.next().and_then(|mut header| header.position(|cell| cell == name));
    let at = at.unwrap_or_else(|| panic!("no column {name:?} in:\n{csv}"));
    rows.map(|mut row| row.nth(at).unwrap().to_owned()).collect()
}

/// The same as numbers, with NaN for an empty cell.
#[track_caller]
pub(crate) fn numbers(csv: &str, name: &str) -> Vec<f64> {
    cells(csv, name)
        .iter()
        .map(|cell| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() })
        .collect()
}

/// A fixed number from 0 to 1 for each row and column, with no pattern (the SplitMix64 mixer).
pub(crate) fn noise(row: usize, column: usize) -> f64 {
    let mut bits =
        ((row as u64) << 20 | column as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
}
