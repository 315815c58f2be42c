//! The job that picks out of the new rows what may raise an alert as it happens.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::alert::WatchOptions;
use super::conduct::{Conduct, Event};
use crate::base::secret::Secret;
use crate::base::sync::lock;
use crate::ledger::conduct::{LastLines, ViolationKind, ViolationLog};
use crate::ledger::pass::{Batcher, picking};
use crate::ledger::scan::{Job, Scope};
use crate::ledger::secrets::RowSeeker;

pub(super) struct Noticing<'a> {
    pub(super) options: &'a WatchOptions,
    /// The kinds of violation that are none of its business.
    pub(super) ignored: &'a [ViolationKind],
    /// It outlasts a rewrite, so it is no part of the state.
    pub(super) conduct: &'a Mutex<Conduct>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Noticed {
    has_begun: bool,
    pub(super) last_lines: LastLines,
}

#[derive(Default)]
pub(super) struct Batch {
    violations: ViolationLog,
    events: Vec<Event>,
    last_lines: LastLines,
    /// A row that raises nothing may still name a credential that a later alert would show.
    secrets: Vec<Secret>,
    last_line: u64,
}

impl Job for Noticing<'_> {
    type State = Noticed;
    type Batch = Batch;

    fn scope(&self) -> Scope<'_, Noticed> {
        Scope::saved("watch", String::new())
    }

    fn picker(&self, _: &Mutex<Noticed>) -> impl Batcher<Batch = Batch> {
        let mut seeker = RowSeeker::default();
        picking(move |batch: &mut Batch, line| {
            batch.last_line = line.number;
            batch.violations.add_row(line, self.ignored);
            batch.events.extend(Event::of(line, self.options));
            if self.options.stuck.is_some() {
                batch.last_lines.add_row(line);
            }
            batch.secrets.extend(seeker.secrets_in(&line.row));
        })
    }

    fn take_in(&self, noticed: &mut Noticed, batch: Batch) {
        let mut conduct = lock(self.conduct);
        // A state that has not begun is that of a ledger which is read from its first line.
        if !std::mem::replace(&mut noticed.has_begun, true) {
            conduct.start_over();
        }
        noticed.last_lines.extend(batch.last_lines);
        conduct.masker.learn_all(&batch.secrets);
        conduct.judge_rows(&batch.violations, batch.events, batch.last_line);
    }
}
