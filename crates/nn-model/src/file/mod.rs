//! Model files: a magic number, a format version, a length, a checksum and a bincode payload.

mod stored;

use std::io::Read;
use std::path::Path;

use bincode::config::legacy;
use nn_core::check;

use self::stored::StoredModel;
use crate::{Error, Model, Result};

/// The format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// The largest payload of a model file, in bytes.
pub const MAX_MODEL_BYTES: usize = 1 << 30;

/// The line ends and the end-of-file mark show when a file has been through a text conversion.
const MAGIC: &[u8; 8] = b"nnbox\r\n\x1a";
const HEADER_BYTES: usize = 24;

/// What is wrong with a model file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum FileFault {
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
    #[error("is not an nnbox model")]
    NotAModel,
    #[error("is cut short: it has only {0} bytes")]
    CutShort(usize),
    #[error("is damaged: its checksum does not match")]
    Damaged,
    #[error(
        "has format {0}, from a later version of nnbox; this one reads up to format {FORMAT_VERSION}"
    )]
    LaterVersion(u32),
    #[error("is not a valid model: {0}")]
    Invalid(String),
}

impl Model {
    /// The content of the model's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let payload = bincode::serde::encode_to_vec(StoredModel::from(self), legacy())
            .expect("plain data always encodes");
        check::at_most("bytes in a model", MAX_MODEL_BYTES, payload.len())?;
        let (version, length) =
            (FORMAT_VERSION.to_le_bytes(), (payload.len() as u64).to_le_bytes());
        Ok([&MAGIC[..], &version, &length, &crc32fast::hash(&payload).to_le_bytes(), &payload]
            .concat())
    }

    /// A model from the content of its file. Sizes, shapes and numbers are all checked.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes).map_err(|fault| Error::ModelFile { file: "the model".into(), fault })
    }

    /// Writes the model's file. A failure leaves what was there before.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(nn_data::Output::create(path, &[])?.save(&self.to_bytes()?)?)
    }

    /// Reads a model's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let loaded = read_file(path.as_ref())
            .map_err(FileFault::Unreadable)
            .and_then(|bytes| decode(&bytes));
        loaded
            .map_err(|fault| Error::ModelFile { file: path.as_ref().display().to_string(), fault })
    }
}

/// Reads on only if the file starts as a model does, so that a huge table given by mistake is not.
fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
    if let Ok((length, _)) = read_header(&bytes) {
        file.take(length as u64 + 1).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The payload's length and checksum.
fn read_header(bytes: &[u8]) -> std::result::Result<(usize, u32), FileFault> {
    if !bytes.iter().zip(MAGIC).all(|(found, wanted)| found == wanted) {
        return Err(FileFault::NotAModel);
    }
    let header = bytes.get(..HEADER_BYTES).ok_or(FileFault::CutShort(bytes.len()))?;
    let number = |cells: &[u8]| cells.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let (version, length) = (number(&header[8..12]) as u32, number(&header[12..20]));
    match version {
        FORMAT_VERSION if length <= MAX_MODEL_BYTES as u64 => {
            Ok((length as usize, number(&header[20..]) as u32))
        }
        0..=FORMAT_VERSION => Err(FileFault::Damaged),
        _ => Err(FileFault::LaterVersion(version)),
    }
}

fn decode(bytes: &[u8]) -> std::result::Result<Model, FileFault> {
    let (length, checksum) = read_header(bytes)?;
    let payload = &bytes[HEADER_BYTES..];
    match (crc32fast::hash(payload) == checksum, payload.len().cmp(&length)) {
        (true, std::cmp::Ordering::Equal) => {}
        (false, std::cmp::Ordering::Less) => return Err(FileFault::CutShort(bytes.len())),
        _ => return Err(FileFault::Damaged),
    }
    // bincode allocates whatever length a text claims, up to its limit; so small files get a small one.
    const SMALL: usize = 1 << 24;
    let decoded = match length <= SMALL {
        true => bincode::serde::decode_from_slice(payload, legacy().with_limit::<SMALL>()),
        false => {
            bincode::serde::decode_from_slice(payload, legacy().with_limit::<MAX_MODEL_BYTES>())
        }
    };
    match decoded {
        Ok((stored, used)) if used == length => {
            StoredModel::into_model(stored).map_err(|error| FileFault::Invalid(error.to_string()))
        }
        _ => Err(FileFault::Invalid("its content does not follow the format".into())),
    }
}
