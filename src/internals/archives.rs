//! Archives for tests, and checks of the readers of their files.

use std::io::Write;
use std::path::Path;

use crate::base::fs::JsonFile;
use crate::base::text::{UTF8_BOM, pretty_json};
use crate::ledger::input::Text;
use crate::ledger::input::archive::ArchiveIndex;
use crate::ledger::input::frames::{Frames, pack};
use crate::{ArchiveOptions, Archived, Ledger};

/// Archives whatever has been written under a grant.
pub fn archive_at_once(ledger: &Ledger, folder: &Path) -> Archived {
    let options = ArchiveOptions { reset_grant_counts: true };
    crate::archive(ledger, folder, &options).expect("a ledger that can be archived")
}

/// An index that can be read is written as the same again, and has no sum that overflows.
pub(super) fn assert_index_round_trips(bytes: &[u8]) {
    let read =
        |bytes: &[u8]| ArchiveIndex::of_file(&JsonFile::decode(Path::new("index.json"), bytes)?);
    if let Ok(index) = read(bytes) {
        let sizes = index.segments.iter().map(|entry| u128::from(entry.bytes.max(entry.count)));
        assert!(sizes.sum::<u128>() < 1 << 60);
        assert_eq!(read(pretty_json(&index).as_bytes()).ok(), Some(index));
    }
}

/// `zstd` and our own reader both get `text` back from its frames. Once the byte `from_the_end` is
/// changed by `flips`, our reader gets that text or an error.
pub fn assert_frames_agree(text: &[u8], frame_bytes: usize, from_the_end: usize, flips: u8) {
    let mut packed = Vec::new();
    pack(text, &mut packed, frame_bytes, |_| ()).expect("a Vec accepts any bytes");
    assert_eq!(zstd::decode_all(&packed[..]).expect("frames"), text);
    let without_bom = text.strip_prefix(UTF8_BOM).unwrap_or(text);
    if !text.is_empty() {
        assert_eq!(read_frames(&packed).as_deref(), Some(without_bom));
    }

    let place = packed.len() - 1 - from_the_end % packed.len();
    packed[place] ^= flips;
    assert!(read_frames(&packed).is_none_or(|read| read == without_bom));
}

fn read_frames(packed: &[u8]) -> Option<Vec<u8>> {
    let mut file = tempfile::tempfile().expect("a temporary file");
    file.write_all(packed).expect("room for it");
    let text = Text::Frames(Frames::open(file, None).expect("a readable file")?);
    let mut bytes = vec![0; text.length()? as usize];
    text.read_at(&mut bytes, 0).ok().map(|()| bytes)
}
