//! The stretches of a history that a follower has read, and the proof that their bytes are unchanged.

use std::io;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::base::sync::{lock, run_on_threads};
use crate::base::time::TimeRange;
use crate::error::{Error, Result};
use crate::ledger::chain::Position;
use crate::ledger::input::{DigestBuffer, Digester};
use crate::ledger::pass::Part;

/// Consecutive lines of one file, or the seam after a segment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Stretch {
    /// The offset at which it starts.
    pub(super) start: u64,
    pub(super) end: Position,
    pub(super) times: TimeRange,
    /// That of the very bytes which were checked. A seam has none.
    pub(super) digest: Option<blake3::Hash>,
    /// That of the frames of a segment which were seen to unpack to those bytes.
    pub(super) packed_digest: Option<blake3::Hash>,
}

impl Stretch {
    pub(super) fn is_seam(&self) -> bool {
        self.digest.is_none()
    }
}

/// Puts short neighbours together, so that small appends do not each leave a stretch for good.
pub(super) fn grouped(stretches: &[Stretch], most_bytes: u64) -> Vec<&[Stretch]> {
    let (mut groups, mut rest, of_nothing) = (Vec::new(), stretches, blake3::hash(b""));
    while let Some(first) = rest.first() {
        // A damaged frame has offsets and no bytes, so it stays by itself.
        let fits = |one: &&Stretch| {
            one.end.offset - first.start <= most_bytes && one.digest != Some(of_nothing)
        };
        let group;
        (group, rest) = rest.split_at(rest.iter().take_while(fits).count().max(1));
        groups.push(group);
    }
    groups
}

/// One stretch for each of the `groups`, or `None` if a byte of one differs.
pub(super) fn prove_part(
    part: &Part,
    groups: &[&[Stretch]],
    threads: usize,
) -> Result<Option<Vec<Stretch>>> {
    let in_text = part.start..=part.start + part.text.length().unwrap_or(0);
    let is_in_text =
        |one: &Stretch| in_text.contains(&one.start) && in_text.contains(&one.end.offset);
    if !groups.iter().copied().flatten().all(is_in_text) {
        return Ok(None);
    }
    let (digester, origin) = (Digester::new(part.text), part.start);
    let (waiting, outcomes) = (Mutex::new(groups.iter()), Mutex::new(Vec::new()));
    run_on_threads(threads, &|| {
        let mut buffer = DigestBuffer::default();
        while let Some(group) = { lock(&waiting).next() } {
            let outcome = prove_group(group, origin, &digester, &mut buffer);
            if !matches!(outcome, Ok(Some(_))) {
                *lock(&waiting) = [].iter();
            }
            lock(&outcomes).push(outcome);
        }
    });
    let outcomes: io::Result<Option<Vec<_>>> = lock(&outcomes).drain(..).collect();
    let mut proven = outcomes.map_err(|cause| Error::io("read", part.name, cause))?;
    proven.iter_mut().for_each(|proven| proven.sort_unstable_by_key(|one| one.start));
    Ok(proven)
}

/// `origin` is the offset in the history at which the text starts.
fn prove_group(
    group: &[Stretch],
    origin: u64,
    digester: &Digester,
    buffer: &mut DigestBuffer,
) -> io::Result<Option<Stretch>> {
    let (first, last) = (group[0], group[group.len() - 1]);
    let range = first.start - origin..last.end.offset - origin;
    let packed_digest = digester.of_packed(range.clone(), buffer)?;
    if let [only] = group {
        let holds = (packed_digest.is_some() && packed_digest == only.packed_digest)
            || Some(digester.of(range, buffer)?) == only.digest;
        return Ok(holds.then_some(Stretch { packed_digest, ..*only }));
    }
    // The new digest has to be of the same bytes as the old ones, so they are copied first.
    let (bytes, mut times) = (digester.copy(range, buffer)?, TimeRange::default());
    for one in group {
        let own =
            bytes.get((one.start - first.start) as usize..(one.end.offset - first.start) as usize);
        if own.map(blake3::hash) != one.digest {
            return Ok(None);
        }
        times.merge(one.times);
    }
    Ok(Some(Stretch {
        end: last.end,
        times,
        digest: Some(blake3::hash(bytes)),
        packed_digest,
        ..first
    }))
}
