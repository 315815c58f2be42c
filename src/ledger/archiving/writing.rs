//! Writes a segment, its head and the index, in that order.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::live::LockedLedger;
use crate::base::fs::{DirEntry, Draft, Origin, StoredPath, create_private_folder};
use crate::base::text::pretty_json;
use crate::base::time::TimeRange;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::chain::{Chain, Head};
use crate::ledger::input::archive::{ArchiveFolder, ArchiveIndex, IndexEntry};
use crate::ledger::input::{frames, zstd_reader};
use crate::ledger::pass::Pass;
use crate::project::resolve;

/// Adds the `live` ledger to the archive, durably. `chain` is what `pass` made of the whole history,
/// and `times` are those of the live ledger's rows.
pub(super) fn add_segment(
    folder: &ArchiveFolder,
    live: &LockedLedger,
    pass: &Pass,
    chain: &Chain,
    times: TimeRange,
) -> Result<IndexEntry> {
    let snapshot = pass.snapshot();
    let count = chain.rows() - snapshot.numbering().archived_lines;
    let (Some(last), Some(head)) = (chain.position.last_hash, live.head.text()) else {
        return Err(Error::not_found("the ledger is empty, so there is nothing to archive"));
    };
    let number = snapshot.segments().len() as u64 + 1;
    let stands_in = snapshot.archive.as_ref().is_some_and(|archive| archive.stood_in_for.is_some());
    if stands_in {
        refuse_to_lose_rows(&folder.segment(number), live)?;
    }
    // Only what the ledger stands in for is ever overwritten.
    let put_in_place = if stands_in { Draft::replace } else { Draft::create };
    // The files are as confidential as the ledger.
    let draft_of = |path: &Path| {
        let entry = DirEntry::at(&resolve(path))?;
        Draft::with_permissions(entry, live.permissions.clone()).map(Draft::for_owner_of_folder)
    };

    create_private_folder(&resolve(folder.path()))?;
    let segment = draft_of(&folder.segment(number))?;
    let total_bytes = snapshot.live_start() + live.size;
    let progress =
        |done| pass.ledger.report_progress(snapshot.live_start() + done, Some(total_bytes));
    let packed_bytes =
        frames::pack(live.reader()?, segment.file(), pass.ledger.chunk_bytes, progress)
            .and_then(|()| Ok(segment.file().metadata()?.len()))
            .map_err(|cause| segment.failure(cause))?;
    put_in_place(segment)?;
    // A live head may have a newer key than its last row, and a segment's has that row's.
    let key = pass.expected().keys.in_order.get(usize::from(chain.position.key));
    let head = match key.map(|key| &key.hmac) {
        Some(key) if !Head::parse(head).is_some_and(|head| head.is_signed_with(key)) => {
            &Head::text(count, Some(last), Some(key))
        }
        _ => head,
    };
    put_in_place(draft_of(&folder.head(number))?.filled(head)?)?;

    let bytes = chain.position.offset - snapshot.live_start();
    let entry = IndexEntry::new(number, count, last, times, bytes, packed_bytes);
    let earlier = snapshot.segments().iter().map(|segment| segment.entry.clone());
    let project = StoredPath::of(pass.ledger.project().root());
    let index = ArchiveIndex::new(Some(project), earlier.chain([entry.clone()]).collect());
    draft_of(&folder.index())?.filled(pretty_json(&index).as_bytes())?.replace()?;
    Ok(entry)
}

/// Fails unless the ledger starts with every byte that can be unpacked from the segment at `path`.
fn refuse_to_lose_rows(path: &Path, live: &LockedLedger) -> Result<()> {
    let file = match Origin::Found.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    let unpacked = zstd_reader(Box::new(file)).map_err(|cause| Error::io("read", path, cause))?;
    let (mut unpacked, mut ledger, mut own) =
        (BufReader::new(unpacked), live.reader()?, Vec::new());
    loop {
        let piece = match unpacked.fill_buf() {
            Err(cause) if cause.raw_os_error().is_some() => {
                return Err(Error::io("read", path, cause));
            }
            // The rest of a damaged file holds nothing that could be lost.
            Ok([]) | Err(_) => return Ok(()),
            Ok(piece) => piece,
        };
        own.clear();
        let read = ledger.by_ref().take(piece.len() as u64).read_to_end(&mut own);
        read.map_err(|cause| Error::io("read", live.path(), cause))?;
        if own != piece {
            let problem = "the ledger seems to stand in for it, and yet lacks some of its bytes; \
                compare the two, and move this file out of the archive if it is of no use";
            return Err(Error::invalid(path, problem));
        }
        unpacked.consume(own.len());
    }
}
