//! Cutting the text into pieces of whole rows, and parsing them side by side.

use rayon::prelude::*;

use super::fields::{Cursor, next_line, next_row};
use super::gather::Gathered;
use super::piece::{Fault, Plan};
use super::text::Text;
use crate::limits::{MAX_ROW_BYTES, MAX_ROWS};
use crate::{Error, Result};

/// The text that one thread parses at a time.
const PIECE_BYTES: usize = 1 << 16;
/// The text of one block, unless the table is very wide.
const BLOCK_BYTES: usize = 1 << 20;
/// A file up to this size is one piece, and starts no thread.
const SMALL_BYTES: usize = 1 << 18;

/// Why a block was not added.
enum Setback {
    /// With its line, counted from the start of the block.
    Fault(u64, Fault),
    OutOfMemory,
}

/// Parses blocks until one has rows, or all blocks.
pub(super) fn gather(text: &mut Text, plan: &Plan<'_>, takes_all: bool) -> Result<Gathered> {
    if text.is_complete {
        return gather_here(text, plan, takes_all);
    }
    // Inside the pool, no thread has to be woken between blocks.
    rayon::scope(|_| gather_here(text, plan, takes_all))
}

fn gather_here(text: &mut Text, plan: &Plan<'_>, takes_all: bool) -> Result<Gathered> {
    let mut gathered = Gathered::new(plan.numbers, plan.is_raw.len());
    let block_bytes = (256 * plan.slots.len()).clamp(BLOCK_BYTES, 16 * BLOCK_BYTES);
    // Following every quotation mark is slow, so pieces are cut at any line end until one fails
    // to parse. A cut inside a quoted cell always makes its piece fail.
    let mut minds_quotes = false;
    while !(text.is_complete && text.buffer.is_empty()) && (takes_all || gathered.lines.rows() == 0)
    {
        let is_first = gathered.lines.rows() == 0;
        let bounds = piece_bounds(text, block_bytes, plan.separator, minds_quotes)?;
        let line = text.line;
        let mut add = |block: &str| add_block(&mut gathered, block, &bounds, line, plan);
        let outcome = match bounds.len() {
            2 => add(&text.buffer),
            _ => text.reading_ahead(block_bytes, add),
        };
        match outcome {
            Ok(line_ends) => text.consume(bounds[bounds.len() - 1], line_ends),
            Err(Setback::Fault(..)) if !minds_quotes => {
                minds_quotes = true;
                continue;
            }
            Err(Setback::Fault(at, fault)) => {
                return Err(plan.describe(fault, text.place(line + at)));
            }
            Err(Setback::OutOfMemory) => {
                return Err(Error::OutOfMemory { file: text.file.clone() });
            }
        }
        let rows = gathered.lines.rows();
        if rows > MAX_ROWS {
            return Err(Error::PastLimit {
                place: text.place(text.line),
                what: "rows",
                limit: MAX_ROWS,
            });
        }
        if takes_all
            && is_first
            && !text.is_complete
            && let Some(growth) = text.expected_growth()
        {
            // Only a guess: if the memory for it is refused, the real rows may still fit.
            let _ = gathered.reserve((1.02 * growth * rows as f64) as usize);
        }
    }
    Ok(gathered)
}

/// Adds the rows of `block`, which starts on `line`, and tells how many lines they end.
fn add_block(
    gathered: &mut Gathered,
    block: &str,
    bounds: &[usize],
    line: u64,
    plan: &Plan<'_>,
) -> std::result::Result<u64, Setback> {
    let parse = |bounds: &[usize]| plan.parse(&block[bounds[0]..bounds[1]]);
    let parsed: Vec<_> = match bounds.len() {
        2 => vec![parse(bounds)],
        _ => bounds.par_windows(2).with_max_len(1).map(parse).collect(),
    };
    let (mut pieces, mut line_ends) = (Vec::with_capacity(parsed.len()), 0);
    for outcome in parsed {
        let piece = outcome.map_err(|(at, fault)| Setback::Fault(line_ends + at, fault))?;
        line_ends += piece.line_ends;
        pieces.push(piece);
    }
    gathered.add(pieces, line).map_err(|_| Setback::OutOfMemory)?;
    Ok(line_ends)
}

/// Reads about `block_bytes` of text, and gives the bounds of its pieces, starting with 0.
fn piece_bounds(
    text: &mut Text,
    block_bytes: usize,
    separator: u8,
    minds_quotes: bool,
) -> Result<Vec<usize>> {
    let cut = |rest: &str| {
        if minds_quotes {
            next_row(rest, PIECE_BYTES, separator)
        } else {
            next_line(rest, PIECE_BYTES)
        }
    };
    text.fill(block_bytes)?;
    loop {
        let is_small = text.is_complete && text.buffer.len() <= SMALL_BYTES;
        let next = |&start: &usize| Some(start + cut(&text.buffer[start..]).filter(|_| !is_small)?);
        let mut bounds: Vec<_> = std::iter::successors(Some(0), next).collect();
        bounds.extend(text.is_complete.then_some(text.buffer.len()));
        if bounds.len() > 1 {
            return Ok(bounds);
        }
        if text.buffer.len() > MAX_ROW_BYTES + PIECE_BYTES {
            return Err(endless_row(text, separator));
        }
        text.fill((2 * text.buffer.len()).min(MAX_ROW_BYTES + 2 * PIECE_BYTES))?;
    }
}

/// The error for a buffer in which the last row of the first piece does not end.
fn endless_row(text: &Text, separator: u8) -> Error {
    let mut cursor = Cursor::new(&text.buffer, separator);
    loop {
        let place = text.place(text.line + cursor.line);
        match cursor.row(0) {
            Err(flaw) => return flaw.at(place),
            Ok(_) if cursor.at > PIECE_BYTES => {
                return Error::PastLimit { place, what: "bytes in a row", limit: MAX_ROW_BYTES };
            }
            Ok(_) => {}
        }
    }
}
