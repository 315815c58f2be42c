//! Turns a ledger copy, however it was packed or saved, back into the runner's bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::GzDecoder;

pub(crate) type Reader = Box<dyn Read + Send>;

/// Enough for the magic number of a tar header, which comes last.
pub(super) const SNIFF_BYTES: usize = 265;
/// The largest window that `zstd --long` writes is 2 to this power.
const MAX_WINDOW_LOG: u32 = 31;
const BUFFER_BYTES: usize = 128 << 10;

/// How a copy is stored, told by its first bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Plain,
    Gzip,
    Zstd,
    Utf16,
    LfsPointer,
    Utf32,
    /// Plainly no ledger. It has the format's media type.
    Other(&'static str),
}

impl Packing {
    pub(super) fn of(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            // A frame, or the skippable frame that parallel compressors start with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Self::Utf32,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Self::Utf16,
            _ if start.starts_with(b"version https://git-lfs.") => Self::LfsPointer,
            // Some magic numbers lie far enough in to be the text of a row.
            [b'{' | b'\n' | b'\r' | b' ', ..] => Self::Plain,
            // `infer` lacks these four.
            [b'P', b'A', b'R', b'1', ..] => Self::Other("application/vnd.apache.parquet"),
            [0xff, 0xff, 0xff, 0xff, _, _, 0, 0, ..] => {
                Self::Other("application/vnd.apache.arrow.stream")
            }
            [0x5d, 0, 0, ..] => Self::Other("application/x-lzma"),
            [0xff, 6, 0, 0, b's', ..] => Self::Other("application/x-snappy-framed"),
            _ => infer::get(start)
                .filter(|kind| kind.matcher_type() == infer::MatcherType::Archive)
                .map_or(Self::Plain, |kind| Self::Other(kind.mime_type())),
        }
    }
}

/// The first bytes of `reader`, and a reader that still starts with them.
pub(super) fn peek(mut reader: Reader) -> io::Result<(Vec<u8>, Reader)> {
    let mut start = Vec::new();
    reader.by_ref().take(SNIFF_BYTES as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

/// Undoes one layer of compression, and then UTF-16.
pub(super) fn unpack(reader: Reader) -> io::Result<Reader> {
    let buffered = |reader| BufReader::with_capacity(BUFFER_BYTES, reader);
    let (start, reader) = peek(reader)?;
    let (start, reader) = match Packing::of(&start) {
        Packing::Gzip => {
            peek(Box::new(Compressed(GzipMembers(Some(GzDecoder::new(buffered(reader)))))))?
        }
        Packing::Zstd => peek(Box::new(Compressed(zstd_reader(reader)?)))?,
        _ => (start, reader),
    };
    match Packing::of(&start) {
        Packing::Plain => Ok(reader),
        Packing::Utf16 => Ok(Box::new(DecodeReaderBytes::new(reader))),
        Packing::LfsPointer => {
            Err(io::Error::other("it is a Git LFS pointer; fetch the ledger with `git lfs pull`"))
        }
        Packing::Gzip | Packing::Zstd => {
            Err(io::Error::other("it is compressed twice; unpack it once first"))
        }
        Packing::Utf32 => Err(io::Error::other("it is UTF-32; convert it to UTF-8")),
        Packing::Other(format) => Err(io::Error::other(format!(
            "it is {format}, not a ledger; take the ledger out of it, as plain text, gzip or zstd"
        ))),
    }
}

pub(crate) fn zstd_reader(packed: Reader) -> io::Result<Reader> {
    let mut decoder = zstd::Decoder::with_buffer(BufReader::with_capacity(BUFFER_BYTES, packed))?;
    decoder.window_log_max(MAX_WINDOW_LOG)?;
    Ok(Box::new(decoder))
}

/// Says what a decompressor's error means for the user.
struct Compressed<R>(R);

impl<R: Read> Read for Compressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            let message = format!("the archive is cut short or damaged ({cause}); fetch it again");
            io::Error::new(cause.kind(), message)
        })
    }
}

/// Every member of a gzip file. Unlike `MultiGzDecoder` it allows the zeros that tapes and block
/// devices pad the last with, as `gzip` does.
struct GzipMembers(Option<GzDecoder<BufReader<Reader>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let read = member.read(buffer);
            if !matches!(read, Ok(0)) || buffer.is_empty() {
                self.0 = Some(member);
                return read;
            }
            let mut rest = member.into_inner();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|byte| **byte == 0).count() {
                rest.consume(zeros);
            }
            if !rest.fill_buf()?.is_empty() {
                self.0 = Some(GzDecoder::new(rest));
            }
        }
        Ok(0)
    }
}
