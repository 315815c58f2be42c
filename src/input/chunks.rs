//! Cuts a ledger's text into chunks of whole lines.

use std::io::{self, Read};

use memchr::{memchr, memrchr};
use sha2::{Digest as _, Sha256};

use super::decode::Reader;
use super::mapping::Mapping;
use super::snapshot::Body;
use crate::hash::Digest;
use crate::row::MAX_LINE;

/// A line that has no LF within this many bytes is too long, even if it ends in CR LF.
const OVERLONG: usize = MAX_LINE + "\r\n".len();
/// A small archive can expand to a line that takes days to hash. The scan stops at this length.
pub(crate) const GIVE_UP_LENGTH: u64 = 1 << 30;
/// How much of a long line is taken in at a time.
const STEP: usize = 1 << 20;

pub(crate) enum Content<'a> {
    /// Whole lines. Only the ledger's last may lack its LF.
    Lines(&'a [u8]),
    /// One line that was too long to keep, and was hashed as it passed.
    Overlong { hash: Digest, has_line_end: bool },
    /// One line longer than [`GIVE_UP_LENGTH`]. Nothing follows.
    Endless,
}

pub(crate) struct Chunk<'a> {
    pub(crate) content: Content<'a>,
    /// Where the next chunk starts in the text.
    pub(crate) end: u64,
}

pub(crate) struct Chunks<'a> {
    text: Text<'a>,
    chunk_bytes: usize,
    at: u64,
    finished: bool,
}

enum Text<'a> {
    Mapped(&'a Mapping),
    /// `carried` was read, and belongs to the next chunk.
    Stream {
        reader: &'a mut Reader,
        carried: Vec<u8>,
    },
}

impl<'a> Chunks<'a> {
    /// Also gives the mapping, if there is one, so that finished chunks can be released.
    pub(crate) fn new(body: &'a mut Body, chunk_bytes: usize) -> (Self, Option<&'a Mapping>) {
        let (text, at, mapping) = match body {
            Body::Mapped { mapping, start } => {
                (Text::Mapped(mapping), *start as u64, Some(&*mapping))
            }
            Body::Stream(reader) => (
                Text::Stream {
                    reader,
                    carried: Vec::new(),
                },
                0,
                None,
            ),
        };
        (
            Self {
                text,
                chunk_bytes,
                at,
                finished: false,
            },
            mapping,
        )
    }

    /// The next chunk, which lies in the mapping or in `buffer`.
    pub(crate) fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> io::Result<Option<Chunk<'b>>>
    where
        'a: 'b,
    {
        if self.finished {
            return Ok(None);
        }
        let cut = match &mut self.text {
            Text::Mapped(mapping) => Ok(cut_mapped(mapping, self.at as usize, self.chunk_bytes)),
            Text::Stream { reader, carried } => {
                cut_stream(reader, carried, buffer, self.chunk_bytes)
            }
        };
        self.finished = matches!(cut, Err(_) | Ok((Content::Endless, _) | (_, 0)));
        let (content, length) = cut?;
        self.at += length;
        Ok((length > 0).then_some(Chunk {
            content,
            end: self.at,
        }))
    }
}

/// A chunk, and the bytes that it takes up.
type Cut<'a> = (Content<'a>, u64);

fn cut_mapped(mapping: &Mapping, at: usize, chunk_bytes: usize) -> Cut<'_> {
    let rest = &mapping.bytes()[at..];
    let lines = |length: usize| (Content::Lines(&rest[..length]), length as u64);
    if rest.len() <= chunk_bytes {
        return lines(rest.len());
    }
    let line_end = memrchr(b'\n', &rest[..chunk_bytes])
        .or_else(|| memchr(b'\n', &rest[..rest.len().min(OVERLONG)]));
    match line_end {
        Some(line_end) => lines(line_end + 1),
        None if rest.len() < OVERLONG => lines(rest.len()),
        None => {
            let mut line = OverlongLine::default();
            for piece in rest.chunks(STEP) {
                if line.take_in(piece).is_some() {
                    break;
                }
                mapping.release_before(at + line.length as usize);
            }
            line.finish()
        }
    }
}

fn cut_stream<'b>(
    reader: &mut Reader,
    carried: &mut Vec<u8>,
    buffer: &'b mut Vec<u8>,
    chunk_bytes: usize,
) -> io::Result<Cut<'b>> {
    // `buffer` keeps its length between chunks, so that it is not zeroed again for each.
    if buffer.len() > 2 * (chunk_bytes + STEP) {
        *buffer = Vec::new();
    }
    let mut filled = carried.len();
    buffer.resize(buffer.len().max(filled), 0);
    buffer[..filled].copy_from_slice(carried);
    carried.clear();

    let mut searched = 0;
    while searched < OVERLONG {
        let read = read_more(reader, buffer, filled, chunk_bytes)?;
        filled += read;
        let line_end = memrchr(b'\n', &buffer[searched..filled]).map(|found| searched + found + 1);
        if let Some(length) = line_end.or((read == 0).then_some(filled)) {
            carried.extend_from_slice(&buffer[length..filled]);
            return Ok((Content::Lines(&buffer[..length]), length as u64));
        }
        searched = filled;
    }

    let mut line = OverlongLine::default();
    while filled > 0 {
        if let Some(rest) = line.take_in(&buffer[..filled]) {
            carried.extend_from_slice(rest);
            break;
        }
        filled = read_more(reader, buffer, 0, chunk_bytes.max(4096))?;
    }
    Ok(line.finish())
}

/// Reads `wanted` bytes to `buffer[from..]`, or fewer at the end of the text.
fn read_more(
    reader: &mut Reader,
    buffer: &mut Vec<u8>,
    from: usize,
    wanted: usize,
) -> io::Result<usize> {
    let end = from + wanted;
    buffer.resize(buffer.len().max(end), 0);
    let mut filled = from;
    while filled < end {
        match reader.read(&mut buffer[filled..end]) {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(filled - from)
}

/// Hashes a line piece by piece.
#[derive(Default)]
struct OverlongLine {
    hasher: Sha256,
    /// Without the LF.
    length: u64,
    /// The last piece ended in a CR, which is part of the line unless an LF comes next.
    held_back_cr: bool,
    has_line_end: bool,
}

impl OverlongLine {
    /// What follows the line, once it has ended or is given up.
    fn take_in<'p>(&mut self, piece: &'p [u8]) -> Option<&'p [u8]> {
        let line_end = memchr(b'\n', piece);
        let own = &piece[..line_end.unwrap_or(piece.len())];
        if !own.is_empty() {
            self.flush_cr();
            self.held_back_cr = own.ends_with(b"\r");
            self.hasher
                .update(&own[..own.len() - usize::from(self.held_back_cr)]);
        }
        self.length += own.len() as u64;
        self.has_line_end = line_end.is_some();
        let given_up = (self.length > GIVE_UP_LENGTH).then_some(&piece[..0]);
        line_end.map(|line_end| &piece[line_end + 1..]).or(given_up)
    }

    fn flush_cr(&mut self) {
        if self.held_back_cr {
            self.hasher.update(b"\r");
        }
    }

    fn finish(mut self) -> Cut<'static> {
        if self.length > GIVE_UP_LENGTH {
            return (Content::Endless, self.length);
        }
        if !self.has_line_end {
            self.flush_cr();
        }
        let Self {
            hasher,
            has_line_end,
            length,
            ..
        } = self;
        let hash = Digest(hasher.finalize().into());
        (
            Content::Overlong { hash, has_line_end },
            length + u64::from(has_line_end),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlong_line_hashes_alike_wherever_it_is_cut() {
        let cases: [(&[u8], &[u8]); 3] = [
            (b"a\r\rb\r\r\nc", b"a\r\rb\r"),
            (b"ab\r", b"ab\r"),
            (b"ab\n", b"ab"),
        ];
        for (text, content) in cases {
            for size in 1..=text.len() {
                let mut line = OverlongLine::default();
                text.chunks(size).find_map(|piece| line.take_in(piece));
                let (Content::Overlong { hash, .. }, _) = line.finish() else {
                    panic!("given up")
                };
                assert_eq!(hash, Digest::of(content), "{text:?} in pieces of {size}");
            }
        }
    }
}
