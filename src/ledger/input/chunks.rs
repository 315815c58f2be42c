//! Cuts a ledger's text into chunks of whole lines.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Mutex;

use memchr::{memchr, memrchr};
use sha2::{Digest as _, Sha256};

use super::decode::Reader;
use super::frames::Unpacker;
use super::text::{FileText, Source, Text};
use crate::base::sync::lock;
use crate::ledger::row::MAX_LINE;
use crate::ledger::sha256::Digest;

/// A line that has no LF within this many bytes is too long, even if it ends in CR LF.
const OVERLONG: usize = MAX_LINE + "\r\n".len();
/// The length of a line at which the scan gives up. A small compressed copy can expand to one line that
/// would take days to hash.
pub(crate) const GIVE_UP_LENGTH: u64 = 1 << 30;
/// How much of a long line is taken in at a time.
const STEP: usize = 1 << 20;

pub(crate) enum Content<'a> {
    /// Whole lines. Only the ledger's last may lack its LF.
    Lines(&'a [u8]),
    /// One line that was too long to keep, and was hashed as it passed.
    Overlong { hash: Digest, has_line_end: bool, digest: blake3::Hash },
    /// One line longer than [`GIVE_UP_LENGTH`]. Nothing follows.
    Endless { digest: blake3::Hash },
}

pub(crate) struct Chunk<'a> {
    /// Its place among the chunks of this scan, from 0.
    pub(crate) number: u64,
    pub(crate) content: Content<'a>,
    /// Where the next chunk starts in the text.
    pub(crate) end: u64,
}

impl Chunk<'_> {
    /// The digest of its bytes, as [`super::Digester`] finds it again.
    pub(crate) fn digest(&self) -> blake3::Hash {
        match self.content {
            Content::Lines(text) => blake3::hash(text),
            Content::Overlong { digest, .. } | Content::Endless { digest } => digest,
        }
    }
}

/// One thread's room for a chunk that is read or unpacked.
#[derive(Default)]
pub(crate) struct ChunkBuffer {
    bytes: Vec<u8>,
    unpacker: Unpacker,
}

impl ChunkBuffer {
    /// It must be called before it serves another [`Chunks`].
    pub(crate) fn change_text(&mut self) {
        self.unpacker.forget_frames();
    }
}

/// Hands out the chunks of a range of a text, to any number of threads.
pub(crate) struct Chunks<'a> {
    source: Source<'a>,
    chunk_bytes: usize,
    end: u64,
    cursor: Mutex<Cursor<'a>>,
}

struct Cursor<'a> {
    at: u64,
    handed_out: u64,
    finished: bool,
    stream: Option<&'a mut Reader>,
    /// What was read from the stream, and belongs to the next chunk.
    carried: Vec<u8>,
}

/// What was taken from the text for one chunk, and its length in bytes.
type Taken<'a> = (Content<'a>, u64);

impl<'a> Chunks<'a> {
    /// `range` starts at a line, and ends after one or past the text. A stream is read whole.
    pub(crate) fn new(
        text: &'a mut Text,
        range: Range<u64>,
        chunk_bytes: usize,
        may_map: bool,
    ) -> Self {
        let end = text.length().map_or(u64::MAX, |length| length.min(range.end));
        let range = range.start.min(end)..end;
        // Making and removing a map costs more than reading a few chunks.
        let is_worth_mapping = may_map && end - range.start > 4 * chunk_bytes as u64;
        let (source, stream) = match text {
            Text::Stream(reader) => (Source::Stream, Some(reader)),
            text => (Source::of(text, range.clone(), is_worth_mapping), None),
        };
        let cursor =
            Cursor { at: range.start, handed_out: 0, finished: false, stream, carried: Vec::new() };
        Self { source, chunk_bytes, end, cursor: Mutex::new(cursor) }
    }

    /// The next chunk, which lies in the text itself or in `buffer`.
    pub(crate) fn next<'b>(&'b self, buffer: &'b mut ChunkBuffer) -> io::Result<Option<Chunk<'b>>> {
        let ChunkBuffer { bytes: buffer, unpacker } = buffer;
        let mut guard = lock(&self.cursor);
        let cursor = &mut *guard;
        let (at, number) = (cursor.at, cursor.handed_out);
        if cursor.finished || at == self.end {
            return Ok(None);
        }
        if let Source::File(text) = self.source
            && let Some(end) = self.nearby_line_end(text, at)?
        {
            // The chunk itself is read without the lock.
            (cursor.at, cursor.handed_out) = (end, number + 1);
            drop(guard);
            let length = (end - at) as usize;
            buffer.resize(buffer.len().max(length), 0);
            text.read_at(&mut buffer[..length], at)?;
            return Ok(Some(Chunk { number, content: Content::Lines(&buffer[..length]), end }));
        }

        let cut = match (&self.source, &mut cursor.stream) {
            (Source::Memory(text), _) => Ok(self.cut_slice(text, at)),
            (Source::Mapped { mapping, text }, _) => {
                Ok(self.cut_slice(&mapping.bytes()[text.start as usize..], at))
            }
            (Source::File(text), _) => {
                let mut rest = FileRange { text, range: at..self.end };
                cut_stream(&mut rest, &mut Vec::new(), buffer, self.chunk_bytes)
            }
            (Source::Frames(frames), _) => {
                let end = frames.end_of_frame(at).min(self.end);
                (cursor.at, cursor.handed_out) = (end, number + 1);
                drop(guard);
                // A damaged frame has no lines. That shows in its segment's count.
                let lines = frames.unpack(at..end, unpacker)?.unwrap_or_default();
                return Ok(Some(Chunk { number, content: Content::Lines(lines), end }));
            }
            (Source::Stream, Some(reader)) => {
                cut_stream(reader, &mut cursor.carried, buffer, self.chunk_bytes)
            }
            (Source::Stream, None) => return Ok(None),
        };
        cursor.finished = matches!(cut, Err(_) | Ok((Content::Endless { .. }, _) | (_, 0)));
        let (content, length) = cut?;
        (cursor.at, cursor.handed_out) = (at + length, number + u64::from(length > 0));
        Ok((length > 0).then_some(Chunk { number, content, end: at + length }))
    }

    /// How many there have been so far.
    pub(crate) fn count(&self) -> u64 {
        lock(&self.cursor).handed_out
    }

    /// Fails unless the chunks so far had the bytes of the snapshot.
    pub(crate) fn check_unchanged(&self) -> io::Result<()> {
        self.source.check_unchanged()
    }

    /// Lets a map give back its pages before `offset`, which the scan no longer needs.
    pub(crate) fn release_before(&self, offset: u64) {
        if let Source::Mapped { mapping, .. } = &self.source {
            mapping.release_before(offset as usize);
        }
    }

    /// Where the chunk from `at` ends, if a line ends shortly before its full size.
    fn nearby_line_end(&self, text: &FileText, at: u64) -> io::Result<Option<u64>> {
        let full = at + self.chunk_bytes as u64;
        if full >= self.end {
            return Ok(Some(self.end));
        }
        let mut window = [0; 2048];
        let window = &mut window[..self.chunk_bytes.min(2048)];
        let start = full - window.len() as u64;
        text.read_at(window, start)?;
        Ok(memrchr(b'\n', window).map(|found| start + found as u64 + 1))
    }

    /// The chunk that starts at `at` in a text that is in memory.
    fn cut_slice<'t>(&self, text: &'t [u8], at: u64) -> Taken<'t> {
        let rest = &text[at as usize..];
        let lines = |length: usize| (Content::Lines(&rest[..length]), length as u64);
        if rest.len() <= self.chunk_bytes {
            return lines(rest.len());
        }
        let line_end = memrchr(b'\n', &rest[..self.chunk_bytes])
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
                    self.release_before(at + line.length);
                }
                line.finish()
            }
        }
    }
}

/// Reads a range of a file, and fails if the file no longer has all of it.
struct FileRange<'a> {
    text: &'a FileText,
    range: Range<u64>,
}

impl Read for FileRange<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (self.range.end - self.range.start).min(buffer.len() as u64);
        self.text.read_at(&mut buffer[..length as usize], self.range.start)?;
        self.range.start += length;
        Ok(length as usize)
    }
}

/// Reads the next chunk into `buffer`, after what was `carried` over. What it reads beyond the last
/// line end is carried over to the next call.
fn cut_stream<'b>(
    reader: &mut dyn Read,
    carried: &mut Vec<u8>,
    buffer: &'b mut Vec<u8>,
    chunk_bytes: usize,
) -> io::Result<Taken<'b>> {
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
        if line_end.is_some() || read == 0 {
            let length = line_end.unwrap_or(filled);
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
    reader: &mut dyn Read,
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
    digester: blake3::Hasher,
    /// Without the LF.
    length: u64,
    /// The last piece ended in a CR, which is part of the line unless an LF comes next.
    held_back_cr: bool,
    has_line_end: bool,
}

impl OverlongLine {
    /// Hashes the next piece. Once the line has ended or is given up, it returns the rest of
    /// `piece`.
    fn take_in<'p>(&mut self, piece: &'p [u8]) -> Option<&'p [u8]> {
        let line_end = memchr(b'\n', piece);
        let of_line = &piece[..line_end.unwrap_or(piece.len())];
        if !of_line.is_empty() {
            self.flush_cr();
            self.held_back_cr = of_line.ends_with(b"\r");
            self.hasher.update(&of_line[..of_line.len() - usize::from(self.held_back_cr)]);
        }
        self.digester.update(of_line);
        self.length += of_line.len() as u64;
        self.has_line_end = line_end.is_some();
        match line_end {
            Some(line_end) => Some(&piece[line_end + 1..]),
            None if self.length > GIVE_UP_LENGTH => Some(&[]),
            None => None,
        }
    }

    fn flush_cr(&mut self) {
        if self.held_back_cr {
            self.hasher.update(b"\r");
        }
    }

    fn finish(mut self) -> Taken<'static> {
        if self.length > GIVE_UP_LENGTH {
            return (Content::Endless { digest: self.digester.finalize() }, self.length);
        }
        if self.has_line_end {
            self.digester.update(b"\n");
        } else {
            self.flush_cr();
        }
        let Self { hasher, digester, has_line_end, length, .. } = self;
        let hash = Digest(hasher.finalize().into());
        (
            Content::Overlong { hash, has_line_end, digest: digester.finalize() },
            length + u64::from(has_line_end),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlong_line_hashes_alike_wherever_it_is_cut() {
        let cases: [(&[u8], &[u8]); 3] =
            [(b"a\r\rb\r\r\nc", b"a\r\rb\r"), (b"ab\r", b"ab\r"), (b"ab\n", b"ab")];
        for (text, content) in cases {
            for size in 1..=text.len() {
                let mut line = OverlongLine::default();
                text.chunks(size).find_map(|piece| line.take_in(piece));
                let (Content::Overlong { hash, .. }, _) = line.finish() else { panic!("given up") };
                assert_eq!(hash, Digest::of(content), "{text:?} in pieces of {size}");
            }
        }
    }
}
