//! Output files that are whole or untouched.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::{Error, Result, Source};

/// A destination that keeps its old content until [`Output::commit`] swaps in the new.
///
/// Devices and pipes cannot be swapped, and are written directly. Writes are not buffered.
pub struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    Stdout,
    Direct(File),
    /// The draft is made at the first write, so a run that is killed before it leaves nothing.
    Swapped {
        path: PathBuf,
        draft: Option<NamedTempFile>,
    },
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self { name: "standard output".to_owned(), sink: Sink::Stdout }
    }

    /// Proves that `path` can be written, and is none of `inputs`. `-` means standard output.
    ///
    /// # Errors
    /// If either is not so.
    pub fn create(path: impl AsRef<Path>, inputs: &[&Source]) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self::stdout());
        }
        let name = path.display().to_string();
        if inputs.iter().any(|input| is_same_file(path, input)) {
            return Err(Error::OverwritesInput { file: name });
        }
        match Sink::open(path) {
            Ok(sink) => Ok(Self { name, sink }),
            Err(cause) => Err(Error::Write { file: name, cause }),
        }
    }

    /// Whether both would replace the same file.
    pub fn collides_with(&self, other: &Self) -> bool {
        matches!((&self.sink, &other.sink), (Sink::Swapped { path: a, .. }, Sink::Swapped { path: b, .. }) if a == b)
    }

    /// The error for a failed write, with the file's name.
    pub fn failure(&self, cause: io::Error) -> Error {
        Error::Write { file: self.name.clone(), cause }
    }

    /// Writes `bytes` and commits.
    ///
    /// # Errors
    /// As [`Self::commit`].
    pub fn save(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|cause| self.failure(cause))?;
        self.commit()
    }

    /// Puts what was written on the disk, under the destination's name.
    ///
    /// # Errors
    /// If that fails, as on a full disk. The old content then stays.
    pub fn commit(self) -> Result<()> {
        self.sink.commit().map_err(|cause| Error::Write { file: self.name, cause })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            Sink::Stdout => io::stdout().write(bytes),
            Sink::Direct(file) => file.write(bytes),
            Sink::Swapped { draft: Some(draft), .. } => draft.as_file_mut().write(bytes),
            Sink::Swapped { path, draft } => {
                draft.insert(new_draft(path)?).as_file_mut().write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if matches!(self.sink, Sink::Stdout) { io::stdout().flush() } else { Ok(()) }
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Ok(metadata) => Some(metadata),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(cause),
        };
        let links = std::iter::successors(Some(path.to_owned()), |link| {
            Some(folder_of(link).join(fs::read_link(link).ok()?))
        });
        let hops: Vec<_> = links.take(64).collect();
        // Such a name means a file that is already open, which a rename would not reach.
        let is_descriptor =
            hops.iter().any(|hop| hop.starts_with("/dev/fd") || hop.starts_with("/proc"));
        if let Some(metadata) = existing {
            // Opening also refuses a folder and a read-only file.
            let file = OpenOptions::new().append(true).open(path)?;
            if is_descriptor || !metadata.is_file() {
                return Ok(Self::Direct(file));
            }
        }
        let target = &hops[hops.len() - 1];
        let names_folder = target.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        let name =
            target.file_name().filter(|_| !names_folder).ok_or(io::ErrorKind::IsADirectory)?;
        let path = folder_of(target).canonicalize()?.join(name);
        // A first byte also finds a disk that is already full.
        new_draft(&path)?.as_file_mut().write_all(b"\n")?;
        Ok(Self::Swapped { path, draft: None })
    }

    fn commit(self) -> io::Result<()> {
        match self {
            Self::Stdout => io::stdout().flush(),
            Self::Direct(_) => Ok(()),
            Self::Swapped { path, draft } => {
                let draft = draft.map_or_else(|| new_draft(&path), Ok)?;
                draft.as_file().sync_all()?;
                draft.persist(&path)?;
                Ok(())
            }
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A hidden file beside `path`, with the permissions of the file there or of any new file.
fn new_draft(path: &Path) -> io::Result<NamedTempFile> {
    let create = |draft: &Path| File::create_new(draft);
    let draft = tempfile::Builder::new().prefix(".nnbox-").make_in(folder_of(path), create)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

fn is_same_file(path: &Path, input: &Source) -> bool {
    // Opening a pipe to compare it could wait for ever.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = match input {
        Source::Path(input) => handle(input),
        Source::Stdin => Handle::stdin().ok(),
        Source::Bytes { .. } => None,
    };
    input.is_some() && input == handle(path)
}
