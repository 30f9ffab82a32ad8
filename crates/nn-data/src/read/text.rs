//! From a source's bytes to a stream of text.

use std::fs::File;
use std::io::{self, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::fields::count_line_ends;
use super::{ReadOptions, Source};
use crate::{Error, Place, Result};

/// The bytes that are read at a time.
const STEP: usize = 1 << 16;

pub(super) type Stream = Box<dyn Read + Send>;

/// The part of a file that has been decoded and not yet parsed.
pub(super) struct Text {
    pub(super) file: String,
    pub(super) buffer: String,
    /// The line on which the buffer starts.
    pub(super) line: u64,
    /// Whether the buffer holds all that is left.
    pub(super) is_complete: bool,
    /// Whether the text is a workbook's sheet, with tabs between its cells.
    pub(super) is_sheet: bool,
    feed: Feed,
    /// The length of the stream, where that is known.
    size: Option<u64>,
}

/// A stream and its decoder.
struct Feed {
    stream: Stream,
    decoder: Decoder,
    bytes: Vec<u8>,
    bytes_read: u64,
    bytes_decoded: u64,
    has_ended: bool,
}

enum Stop {
    Failed(io::Error),
    Malformed,
}

impl Feed {
    fn fill(&mut self, text: &mut String, length: usize) -> Option<Stop> {
        while text.len() < length && !self.has_ended {
            let count = match self.stream.read(&mut self.bytes) {
                Ok(count) => count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                Err(cause) => return Some(Stop::Failed(cause)),
            };
            self.bytes_read += count as u64;
            self.has_ended = count == 0;
            text.reserve(
                self.decoder.max_utf8_buffer_length_without_replacement(count).unwrap_or(count),
            );
            let before = text.len();
            let (outcome, _) = self.decoder.decode_to_string_without_replacement(
                &self.bytes[..count],
                text,
                self.has_ended,
            );
            self.bytes_decoded += (text.len() - before) as u64;
            if outcome != DecoderResult::InputEmpty {
                return Some(Stop::Malformed);
            }
        }
        None
    }
}

impl Text {
    pub(super) fn open(source: Source, options: &ReadOptions) -> Result<Self> {
        let file = source.name();
        let mut encoding = match &options.encoding {
            None => UTF_8,
            Some(name) => Encoding::for_label_no_replacement(name.as_bytes())
                .ok_or_else(|| Error::UnknownEncoding { name: name.clone() })?,
        };
        let (magic, mut stream, mut size) =
            open_stream(source).map_err(|cause| failure(&file, cause))?;
        let is_sheet = matches!(magic[..], [b'P', b'K', 3, 4] | [0xd0, 0xcf, 0x11, 0xe0]);
        if is_sheet {
            let text = sheet_text(&file, stream, options.sheet.as_deref())?;
            (size, encoding) = (Some(text.len() as u64), UTF_8);
            stream = Box::new(Cursor::new(text));
        } else if magic.starts_with(&[0x1f, 0x8b]) {
            (stream, size) = (gunzip(&file, stream)?, None);
        }
        Ok(Self {
            file,
            buffer: String::new(),
            line: 1,
            is_complete: false,
            is_sheet,
            feed: Feed {
                stream,
                decoder: encoding.new_decoder(),
                bytes: vec![0; STEP],
                bytes_read: 0,
                bytes_decoded: 0,
                has_ended: false,
            },
            size,
        })
    }

    /// Decodes until the buffer holds `length` bytes, or all that is left.
    pub(super) fn fill(&mut self, length: usize) -> Result<()> {
        let stop = self.feed.fill(&mut self.buffer, length);
        self.is_complete = self.feed.has_ended;
        let error = match stop {
            None => return Ok(()),
            Some(Stop::Failed(cause)) => failure(&self.file, cause),
            Some(Stop::Malformed) => self.not_text(self.line + count_line_ends(&self.buffer)),
        };
        self.abandon();
        Err(error)
    }

    /// Reads nothing more.
    pub(super) fn abandon(&mut self) {
        self.buffer.clear();
        (self.feed.has_ended, self.is_complete) = (true, true);
    }

    /// Takes the first `length` bytes of the buffer, which are whole lines.
    pub(super) fn take(&mut self, length: usize) -> String {
        let rest = &self.buffer[length..];
        let taken = if rest.len() < length {
            let mut next =
                String::with_capacity(if self.is_complete { 0 } else { length + 2 * STEP });
            next.push_str(rest);
            self.buffer.truncate(length);
            std::mem::replace(&mut self.buffer, next)
        } else {
            self.buffer.drain(..length).as_str().to_owned()
        };
        self.line += count_line_ends(&taken);
        taken
    }

    /// How many bytes of text are likely to be left, where that can be told.
    pub(super) fn expected_length(&self) -> Option<f64> {
        let Feed { bytes_read, bytes_decoded, .. } = self.feed;
        let unread = self.size?.saturating_sub(bytes_read) as f64;
        Some(self.buffer.len() as f64 + unread * bytes_decoded as f64 / bytes_read as f64)
    }

    pub(super) fn place(&self, line: u64) -> Place {
        Place::file(&self.file).line(line)
    }

    pub(super) fn not_text(&self, line: u64) -> Error {
        Error::NotText { place: self.place(line), encoding: self.feed.decoder.encoding().name() }
    }
}

/// The first bytes of a source, a stream of all of it, and its length if known.
fn open_stream(source: Source) -> io::Result<(Vec<u8>, Stream, Option<u64>)> {
    let (size, mut stream): (_, Stream) = match source {
        Source::Path(path) => {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            (metadata.is_file().then_some(metadata.len()), Box::new(file))
        }
        Source::Stdin => (None, Box::new(io::stdin())),
        Source::Bytes { bytes, .. } => (Some(bytes.len() as u64), Box::new(Cursor::new(bytes))),
    };
    let mut magic = Vec::new();
    (&mut stream).take(4).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(stream)), size))
}

/// The error for a failed read. A stream that enforces a limit passes its own inside `cause`.
pub(super) fn failure(file: &str, cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| Error::Read { file: file.to_owned(), cause })
}

#[cfg(feature = "gzip")]
use super::gzip::gunzip;
#[cfg(feature = "workbooks")]
use super::workbook::sheet_text;

#[cfg(not(feature = "gzip"))]
fn gunzip(file: &str, _: Stream) -> Result<Stream> {
    Err(Error::NeedsFeature { file: file.to_owned(), feature: "gzip" })
}

#[cfg(not(feature = "workbooks"))]
fn sheet_text(file: &str, _: Stream, _: Option<&str>) -> Result<String> {
    Err(Error::NeedsFeature { file: file.to_owned(), feature: "workbooks" })
}
