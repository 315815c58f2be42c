//! Holds what the caches give to the plain twins, which remember nothing.

use std::collections::HashMap;

use sha2::{Digest as _, Sha256};

use super::plain_row::{PlainRow, assert_row};
use crate::base::cache::CacheLimits;
use crate::ledger::backend::Backend;
use crate::ledger::pass::KnownStates;
use crate::ledger::row::{BatchReader, Field, Index};
use crate::ledger::sha256::{BatchHasher, MessageBatch, Midstate};

/// Limits of the scan's caches. All but the first have no warm-up, never pause, and learn at first
/// sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caches {
    /// Those of a real scan, whose warm-up a small ledger does not get past.
    Usual,
    /// Enough entries for all.
    Roomy,
    /// So few entries that they are evicted and learned again.
    Small,
    /// One entry, and so few slots that hashes collide all the time.
    Tiny,
}

impl Caches {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Roomy, Self::Small, Self::Tiny, Self::Usual];

    pub(super) fn limits(self) -> CacheLimits {
        match self {
            Self::Usual => CacheLimits::USUAL,
            Self::Roomy => CacheLimits::eager(256),
            Self::Small => CacheLimits::eager(8),
            Self::Tiny => CacheLimits::eager(1),
        }
    }
}

/// How often the caches were of use, which shows that a test has reached them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheHits {
    /// The rows that had a known beginning.
    pub beginnings: usize,
    /// The rows that followed a plan.
    pub plans: usize,
    /// The blocks that were not hashed.
    pub blocks: usize,
}

/// Each line of `text` is hashed as `sha2` does and read as the plain parser does, when the lines
/// come in batches of `batch_lines`.
pub fn assert_cached_rows_agree(
    backend: Backend,
    caches: Caches,
    text: &[u8],
    batch_lines: usize,
) -> CacheHits {
    let (mut index, mut hasher) = (Index::default(), BatchHasher::new(backend.kernel));
    let mut reader = BatchReader::new(backend.classifier, caches.limits());
    let mut states = KnownStates::new(Midstate::FRESH);
    let (mut hashes, mut hits) = (Vec::new(), CacheHits::default());
    let mut fields_by_id = HashMap::new();

    let source = index.build(backend.classifier, text);
    for lines in source.lines().collect::<Vec<_>>().chunks(batch_lines) {
        reader.begin(text, lines);
        let mut messages = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            hits.blocks += reader.shared_blocks(index).count;
            messages.push(states.message(reader.shared_blocks(index), line.clone()));
        }
        hasher.sha256(
            &MessageBatch { text, states: states.states(), messages: &messages },
            &mut hashes,
        );

        for (index, line) in lines.iter().enumerate() {
            let bytes = &text[line.clone()];
            assert_eq!(hashes[index].0[..], Sha256::digest(bytes)[..], "{}", bytes.escape_ascii());
            let row = backend.classifier.with_widest_vectors(
                #[inline(always)]
                || reader.read(&source, index, line.clone()).ok(),
            );
            assert_row(row.as_ref(), PlainRow::of(bytes).as_ref(), bytes);
            if let Some(row) = row
                && let Some(id) = row.beginning_id()
            {
                let fields = [Field::Action, Field::Agent, Field::Argv]
                    .map(|field| row.get(field).map(|value| value.0.to_vec()));
                assert_eq!(*fields_by_id.entry(id).or_insert_with(|| fields.clone()), fields);
                hits.beginnings += 1;
            }
        }
        hits.plans += reader.plan_misses().map_or(0, |misses| lines.len() - misses);
        reader.end(text, lines);
    }
    hits
}
