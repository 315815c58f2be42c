//! Hashes ranges of a text without parsing them, to prove that they are as they were.
//!
//! A file is read and not mapped. The hash is so fast that waiting for memory and for a map's faults
//! would take longer than the kernel's copy does.

use std::io;
use std::ops::Range;

use super::frames::Unpacker;
use super::text::{Source, Text};

/// The most that is read at a time. A chunk of usual lines is one piece.
const PIECE_BYTES: u64 = 512 << 10;

/// A text that any number of threads hash. It is no stream.
pub(crate) struct Digester<'a>(Source<'a>);

/// One thread's room for the bytes.
#[derive(Default)]
pub(crate) struct DigestBuffer {
    bytes: Vec<u8>,
    unpacker: Unpacker,
}

impl<'a> Digester<'a> {
    pub(crate) fn new(text: &'a Text) -> Self {
        Self(Source::of(text, 0..text.length().unwrap_or(0), false))
    }

    /// For a segment, the digest of the frames that hold `range`, which is found without unpacking
    /// them. They stay in `buffer`, and [`Self::copy`] of that range unpacks those very bytes.
    pub(crate) fn of_packed(
        &self,
        range: Range<u64>,
        buffer: &mut DigestBuffer,
    ) -> io::Result<Option<blake3::Hash>> {
        let Source::Frames(frames) = self.0 else { return Ok(None) };
        frames.digest_packed(range, &mut buffer.unpacker).map(Some)
    }

    /// The digest of the text in `range`.
    pub(crate) fn of(
        &self,
        range: Range<u64>,
        buffer: &mut DigestBuffer,
    ) -> io::Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        if let Source::Frames(_) = self.0 {
            return Ok(blake3::hash(self.copy(range, buffer)?));
        }
        for start in range.clone().step_by(PIECE_BYTES as usize) {
            hasher.update(self.copy(start..range.end.min(start + PIECE_BYTES), buffer)?);
        }
        Ok(hasher.finalize())
    }

    /// A copy of the text in `range`, which no other process can change. A damaged frame adds
    /// nothing to it, as it adds no lines to a scan.
    pub(crate) fn copy<'b>(
        &self,
        range: Range<u64>,
        buffer: &'b mut DigestBuffer,
    ) -> io::Result<&'b [u8]> {
        let DigestBuffer { bytes, unpacker } = buffer;
        let (start, length) = (range.start, (range.end - range.start) as usize);
        match &self.0 {
            Source::Memory(text) => text[start as usize..][..length].clone_into(bytes),
            Source::File(text) | Source::Mapped { text, .. } => {
                bytes.resize(length, 0);
                text.read_at(bytes, start)?;
            }
            Source::Frames(frames) => frames.copy(range, unpacker, bytes)?,
            Source::Stream => return Err(io::ErrorKind::NotSeekable.into()),
        }
        Ok(bytes)
    }
}
