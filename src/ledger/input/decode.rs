//! Turns a ledger copy, however it was packed or saved, back into the runner's bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult};
use flate2::bufread::MultiGzDecoder;

pub(crate) type Reader = Box<dyn Read + Send>;

/// Enough for the longest magic number.
pub(super) const SNIFF_BYTES: usize = 6;
const BUFFER_BYTES: usize = 128 << 10;

/// How a copy is stored, told by its first bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Plain,
    Gzip,
    Zstd,
    Utf16(&'static encoding_rs::Encoding),
    Utf32,
    Unsupported(&'static str),
}

impl Packing {
    pub(super) fn of(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            // A frame, or the skippable frame that parallel compressors start with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Self::Utf32,
            [0xff, 0xfe, ..] => Self::Utf16(encoding_rs::UTF_16LE),
            [0xfe, 0xff, ..] => Self::Utf16(encoding_rs::UTF_16BE),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Unsupported("xz"),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Unsupported("bzip2"),
            [b'P', b'K', 3, 4, ..] => Self::Unsupported("zip"),
            _ => Self::Plain,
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
        Packing::Gzip => peek(Box::new(Archive(MultiGzDecoder::new(buffered(reader)))))?,
        Packing::Zstd => peek(Box::new(Archive(zstd::Decoder::with_buffer(buffered(reader))?)))?,
        _ => (start, reader),
    };
    match Packing::of(&start) {
        Packing::Plain => Ok(reader),
        Packing::Utf16(encoding) => Ok(Box::new(Utf16 {
            source: buffered(reader),
            decoder: Some(encoding.new_decoder_with_bom_removal()),
            decoded: Cursor::default(),
        })),
        Packing::Gzip | Packing::Zstd => {
            Err(io::Error::other("it is compressed twice; unpack it once first"))
        }
        Packing::Utf32 => Err(io::Error::other("it is UTF-32; convert it to UTF-8")),
        Packing::Unsupported(format) => Err(io::Error::other(format!(
            "it is {format}; convert it to plain UTF-8 text and pipe that to --ledger -"
        ))),
    }
}

/// Says what a decompressor's error means for the user.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            let message = format!("the archive is cut short or damaged ({cause}); fetch it again");
            io::Error::new(cause.kind(), message)
        })
    }
}

struct Utf16 {
    source: BufReader<Reader>,
    /// `None` after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl Read for Utf16 {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let units = self.source.fill_buf()?;
            let at_end = units.is_empty();
            let text = self.decoded.get_mut();
            // Small steps: the buffer is cleared again after each malformed unit.
            text.resize(4096, 0);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(units, text, at_end);
            text.truncate(written);
            match result {
                // Never valid in UTF-8, so the line is reported instead of repaired.
                DecoderResult::Malformed(..) => text.push(0xff),
                DecoderResult::InputEmpty if at_end => self.decoder = None,
                _ => {}
            }
            self.source.consume(read);
            self.decoded.set_position(0);
        }
        self.decoded.read(buffer)
    }
}
