//! Unpacking gzip, within a limit.

use std::io::{self, BufReader, Read, Take};

use flate2::bufread::MultiGzDecoder;

use super::text::Stream;
use crate::limits::unpacked_limit;
use crate::{Error, Result};

pub(super) fn gunzip(file: &str, packed: Stream) -> Result<Stream> {
    // `Take` counts the packed bytes for us.
    let decoder = MultiGzDecoder::new(BufReader::with_capacity(1 << 17, packed).take(u64::MAX));
    Ok(Box::new(Unpacking { file: file.to_owned(), decoder, unpacked: 0 }))
}

struct Unpacking {
    file: String,
    decoder: MultiGzDecoder<Take<BufReader<Stream>>>,
    unpacked: usize,
}

impl Read for Unpacking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.unpacked = self.unpacked.saturating_add(count);
        let limit = unpacked_limit((u64::MAX - self.decoder.get_ref().limit()) as usize);
        if self.unpacked > limit {
            return Err(io::Error::other(Error::UnpacksTooLarge {
                file: self.file.clone(),
                limit,
            }));
        }
        Ok(count)
    }
}
