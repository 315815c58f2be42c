//! Text in zstd's seekable format: independent frames, and then a table of their sizes.
//!
//! Every frame here ends at a line end, so each is a chunk that any thread can unpack. The table is
//! a skippable frame, which `zstd -d` passes over.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;

use memchr::memrchr;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::CParameter;

use crate::base::sync::lock;
use crate::base::text::UTF8_BOM;
use crate::ledger::row::MAX_LINE;

const SKIPPABLE_MAGIC: u32 = 0x184d_2a5e;
const SEEKABLE_MAGIC: u32 = 0x8f92_eab1;
/// The skippable frame's magic number and size.
const HEADER_BYTES: u64 = 8;
/// A frame's packed and unpacked size.
const ENTRY_BYTES: u64 = 8;
/// The number of frames, a byte of flags, and the seekable format's magic number.
const FOOTER_BYTES: u64 = 9;
/// A text with a larger frame is not unpacked in memory.
const MAX_FRAME: u32 = 2 * MAX_LINE as u32;
/// A terabyte of text has so many frames.
const MAX_FRAMES: u32 = 1 << 22;
/// A segment is packed once and unpacked for years, so this was chosen for the speed of unpacking.
const LEVEL: i32 = 1;

/// Packs all of `text` into frames of about `frame_bytes`. Only a longer line makes a larger frame.
/// `progress` gets the number of bytes that are done.
pub(crate) fn pack(
    mut text: impl Read,
    mut output: impl Write,
    frame_bytes: usize,
    progress: impl Fn(u64),
) -> io::Result<()> {
    let as_size = |length: usize| u32::try_from(length).map_err(io::Error::other);
    let mut compressor = Compressor::new(LEVEL)?;
    compressor.set_parameter(CParameter::ChecksumFlag(true))?;
    let (mut pending, mut entries, mut done) = (Vec::new(), Vec::new(), 0);
    loop {
        let searched = pending.len();
        let read = text.by_ref().take(frame_bytes as u64).read_to_end(&mut pending)?;
        let length = match memrchr(b'\n', &pending[searched..]) {
            _ if pending.len() > MAX_FRAME as usize => {
                return Err(io::Error::other("a segment cannot hold a line of 128 MiB or more"));
            }
            Some(line_end) => searched + line_end + 1,
            None if read > 0 => continue,
            None if pending.is_empty() => break,
            None => pending.len(),
        };
        let frame = compressor.compress(&pending[..length])?;
        output.write_all(&frame)?;
        entries.extend([as_size(frame.len())?, as_size(length)?].map(u32::to_le_bytes).concat());
        pending.drain(..length);
        done += length as u64;
        progress(done);
    }

    let table_bytes = as_size(entries.len() + FOOTER_BYTES as usize)?;
    let frame_count = as_size(entries.len() / ENTRY_BYTES as usize)?;
    let header = [SKIPPABLE_MAGIC, table_bytes].map(u32::to_le_bytes).concat();
    let footer = [&frame_count.to_le_bytes()[..], &[0], &SEEKABLE_MAGIC.to_le_bytes()].concat();
    output.write_all(&[header, entries, footer].concat())
}

/// Where a frame starts, in the file and in the unpacked bytes.
#[derive(Clone, Copy, Default)]
struct Boundary {
    packed: u64,
    unpacked: u64,
}

/// A file that [`pack`] wrote. Offsets count from after any BOM.
pub(crate) struct Frames {
    file: File,
    /// One for each frame, and one for the end.
    boundaries: Vec<Boundary>,
    bom_length: u64,
    /// For [`Self::read_at`], whose callers stay within a few lines.
    recent: Mutex<Unpacker>,
}

/// One thread's means of unpacking, and the frame that it unpacked last.
#[derive(Default)]
pub(super) struct Unpacker {
    decompressor: Option<Decompressor<'static>>,
    /// The frames with the indices `read`, as the file had them.
    packed: Vec<u8>,
    read: Range<usize>,
    unpacked: Vec<u8>,
    /// The index of the frame in `unpacked`, if that is sound.
    holds: Option<usize>,
}

impl Unpacker {
    pub(super) fn forget_frames(&mut self) {
        (self.read, self.holds) = (0..0, None);
    }
}

impl Frames {
    /// `None` unless the file ends in a table that fits it. If the text's `length` is known and the frames
    /// have just that, they have no BOM, and none needs to be unpacked yet.
    pub(crate) fn open(file: File, length: Option<u64>) -> io::Result<Option<Self>> {
        let Some(boundaries) = read_table(&file)? else { return Ok(None) };
        let mut frames = Self { file, boundaries, bom_length: 0, recent: Mutex::default() };
        let has_bom = length != Some(frames.length())
            && frames
                .unpack(0..frames.length(), &mut lock(&frames.recent))?
                .is_some_and(|text| text.starts_with(UTF8_BOM));
        frames.bom_length = if has_bom { UTF8_BOM.len() as u64 } else { 0 };
        Ok(Some(frames))
    }

    pub(super) fn length(&self) -> u64 {
        self.boundaries.last().map_or(0, |end| end.unpacked) - self.bom_length
    }

    fn index_at(&self, offset: u64) -> usize {
        self.boundaries.partition_point(|start| start.unpacked <= offset + self.bom_length) - 1
    }

    /// Where the frame ends that holds `offset`, which must lie in the text.
    pub(super) fn end_of_frame(&self, offset: u64) -> u64 {
        self.boundaries[self.index_at(offset) + 1].unpacked - self.bom_length
    }

    /// As much of `range` as lies in the frame where it starts. `None` if that frame is damaged.
    pub(super) fn unpack<'u>(
        &self,
        range: Range<u64>,
        unpacker: &'u mut Unpacker,
    ) -> io::Result<Option<&'u [u8]>> {
        let index = self.index_at(range.start);
        let (start, end) = (self.boundaries[index], self.boundaries[index + 1]);
        if unpacker.holds != Some(index) {
            if !unpacker.read.contains(&index) {
                self.read(index..index + 1, unpacker)?;
            }
            let origin = self.boundaries[unpacker.read.start].packed;
            let frame = (start.packed - origin) as usize..(end.packed - origin) as usize;
            let is_whole = unpacker.unpack(frame, (end.unpacked - start.unpacked) as usize)?;
            let is_last = index + 2 == self.boundaries.len();
            let is_sound = is_whole && (is_last || unpacker.unpacked.ends_with(b"\n"));
            unpacker.holds = is_sound.then_some(index);
        }
        let in_frame =
            |offset: u64| ((offset + self.bom_length).min(end.unpacked) - start.unpacked) as usize;
        Ok(unpacker.holds.map(|_| &unpacker.unpacked[in_frame(range.start)..in_frame(range.end)]))
    }

    fn read(&self, frames: Range<usize>, unpacker: &mut Unpacker) -> io::Result<()> {
        let (start, end) =
            (self.boundaries[frames.start].packed, self.boundaries[frames.end].packed);
        (unpacker.read, unpacker.holds) = (0..0, None);
        unpacker.packed.resize((end - start) as usize, 0);
        self.file.read_exact_at(&mut unpacker.packed, start)?;
        unpacker.read = frames;
        Ok(())
    }

    /// Reads the frames that hold `range`, and gives a digest of all that their text depends on.
    pub(super) fn digest_packed(
        &self,
        range: Range<u64>,
        unpacker: &mut Unpacker,
    ) -> io::Result<blake3::Hash> {
        let frames = self.index_at(range.start)..self.index_at(range.end - 1) + 1;
        self.read(frames.clone(), unpacker)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&unpacker.packed).update(&self.bom_length.to_le_bytes());
        for Boundary { packed, unpacked } in &self.boundaries[frames.start..=frames.end] {
            hasher.update(&packed.to_le_bytes()).update(&unpacked.to_le_bytes());
        }
        Ok(hasher.finalize())
    }

    /// Puts the text of `range` into `text`, without that of any damaged frame.
    pub(super) fn copy(
        &self,
        range: Range<u64>,
        unpacker: &mut Unpacker,
        text: &mut Vec<u8>,
    ) -> io::Result<()> {
        text.clear();
        let mut at = range.start;
        while at < range.end {
            text.extend_from_slice(self.unpack(at..range.end, unpacker)?.unwrap_or_default());
            at = self.end_of_frame(at);
        }
        Ok(())
    }

    /// Fills `buffer` from `offset` on. A damaged frame gives the error `InvalidData`.
    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let (mut at, end) = (offset, offset + buffer.len() as u64);
        if end > self.length() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut unpacker = lock(&self.recent);
        while at < end {
            let text = self.unpack(at..end, &mut unpacker)?.ok_or(io::ErrorKind::InvalidData)?;
            buffer[(at - offset) as usize..][..text.len()].copy_from_slice(text);
            at += text.len() as u64;
        }
        Ok(())
    }
}

impl Unpacker {
    /// Unpacks a `frame` of `packed`, and returns whether that gave exactly `length` bytes.
    fn unpack(&mut self, frame: Range<usize>, length: usize) -> io::Result<bool> {
        let decompressor = match &mut self.decompressor {
            Some(decompressor) => decompressor,
            none => none.insert(Decompressor::new()?),
        };
        self.unpacked.clear();
        self.unpacked.reserve(length);
        let written = decompressor.decompress_to_buffer(&self.packed[frame], &mut self.unpacked);
        Ok(written.is_ok_and(|written| written == length))
    }
}

/// The boundaries of at least one frame, or `None` if the table is missing or does not fit the file.
fn read_table(file: &File) -> io::Result<Option<Vec<Boundary>>> {
    let number = |bytes: &[u8]| u32::from_le_bytes(bytes[..4].try_into().expect("four bytes"));
    let size = file.metadata()?.len();
    let Some(footer_start) = size.checked_sub(FOOTER_BYTES) else { return Ok(None) };
    let mut footer = [0; FOOTER_BYTES as usize];
    file.read_exact_at(&mut footer, footer_start)?;
    let (frame_count, flags, magic) = (number(&footer), footer[4], number(&footer[5..]));
    if magic != SEEKABLE_MAGIC || flags != 0 || !(1..=MAX_FRAMES).contains(&frame_count) {
        return Ok(None);
    }

    let entry_bytes = u64::from(frame_count) * ENTRY_BYTES;
    let Some(start) = footer_start.checked_sub(HEADER_BYTES + entry_bytes) else { return Ok(None) };
    let mut table = vec![0; (HEADER_BYTES + entry_bytes) as usize];
    file.read_exact_at(&mut table, start)?;
    let (header, entries) = table.split_at(HEADER_BYTES as usize);
    if number(header) != SKIPPABLE_MAGIC
        || u64::from(number(&header[4..])) != entry_bytes + FOOTER_BYTES
    {
        return Ok(None);
    }

    let (mut boundaries, mut end) = (vec![Boundary::default()], Boundary::default());
    for entry in entries.chunks_exact(ENTRY_BYTES as usize) {
        let (packed, unpacked) = (number(entry), number(&entry[4..]));
        if packed > MAX_FRAME || !(1..=MAX_FRAME).contains(&unpacked) {
            return Ok(None);
        }
        end.packed += u64::from(packed);
        end.unpacked += u64::from(unpacked);
        boundaries.push(end);
    }
    Ok((end.packed == start).then_some(boundaries))
}
