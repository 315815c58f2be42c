//! What a scan notices that is worth knowing, and is no finding.

use super::{Ending, Inspection};
use crate::base::text::counted;
use crate::ledger::input::GIVE_UP_LENGTH;
use crate::next_step::flag::{KEY_CHANGED_AFTER, KEY_FILE};

/// What a warning is about, so that a page which says that elsewhere can leave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    ThisLedger,
    /// The keys themselves, whichever ledger they are used for.
    Keys,
    /// Keys were found, and none is this ledger's.
    KeySearch,
    /// What a saved state showed, or that it could not be kept. No later scan says it again.
    SavedState,
    /// Where the job wrote its own files. That says nothing about the ledger, so only the JSON has
    /// it, and the command says it on standard error.
    OwnWrites,
}

impl Inspection<'_> {
    pub(super) fn warnings(&self) -> Vec<(Topic, String)> {
        let of_ledger = [
            self.snapshot.warnings.clone(),
            self.archive_warnings(),
            self.chain_warnings(),
            self.key_warnings(),
        ];
        let mut warnings: Vec<_> =
            of_ledger.concat().into_iter().map(|text| (Topic::ThisLedger, text)).collect();
        let keys = &self.expected.keys;
        if keys.tried > 0 && keys.in_order.is_empty() && self.chain.rows() > 0 {
            let text = format!(
                "Tried {}, and none signed the head or the first row. Either this is someone else's \
                 ledger, or it was forged: name its key with {KEY_FILE}.",
                counted(keys.tried as u64, "key")
            );
            warnings.push((Topic::KeySearch, text));
        }
        for text in &keys.warnings {
            warnings.push((Topic::Keys, text.clone()));
        }

        warnings
    }

    fn archive_warnings(&self) -> Vec<String> {
        let Some(archive) = &self.snapshot.archive else { return Vec::new() };
        let mut warnings = Vec::new();
        if let Some(number) = archive.stood_in_for {
            warnings.push(format!(
                "The live ledger starts with the rows of {}, as after an archiving that was cut \
                 short. They count once, and the next archiving replaces that file.",
                archive.folder.segment(number).display()
            ));
        }
        warnings
    }

    fn chain_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let (chain, rows, numbering) = (self.chain, self.chain.rows(), self.numbering());
        match chain.ending {
            Ending::LineEnd => {}
            Ending::NoLineEnd => warnings.push(format!(
                "The last line ({rows}){} has no final newline (LF), so the runner's next \
                 append would fuse two rows: add one.",
                numbering.aside(rows, rows)
            )),
            Ending::GivenUp => warnings.push(format!(
                "The scan stopped in line {rows}, which had not ended after {} GiB. Nothing \
                 after it was read.",
                GIVE_UP_LENGTH >> 30
            )),
        }
        if self.has_live_ledger() && rows == numbering.archived_lines && self.head.is_none() {
            warnings.push("The ledger is empty, as a failed copy leaves it.".to_owned());
        }
        if let Some(line) = chain.mistyped.first_line {
            let values = counted(chain.mistyped.count, "value");
            warnings.push(format!(
                "{values} of the wrong type or range counted as absent, the first in {}.",
                numbering.line(line)
            ));
        }
        if self.has_live_ledger() && self.head.is_some_and(|head| !head.has_mac()) {
            warnings.push("The head has no mac, so anyone could have written it.".to_owned());
        }

        warnings
    }

    fn key_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let (keys, counts) = (&self.expected.keys, &self.chain.counts);

        if let Some(signer) = &counts.other_signer {
            let (both, line) = match self.inputs.team {
                Some(_) => (
                    "list both under `keys` in the configuration".to_owned(),
                    "under `key_changed_after`".to_owned(),
                ),
                None => (format!("give both with {KEY_FILE}"), format!("with {KEY_CHANGED_AFTER}")),
            };
            warnings.push(format!(
                "The first bad signature is that of the key from {signer}. If the key was \
                 changed, {both}, oldest first, and the older one's last line {line}."
            ));
        } else if let Some(source) = keys.source()
            && counts.bad_signatures > 0
            && counts.signed_lines.is_empty()
        {
            let place = match self.inputs.team {
                Some(_) => "in the configuration".to_owned(),
                None => format!("with {KEY_FILE}"),
            };
            warnings.push(format!(
                "No row verifies, so this is probably the wrong key. It came from {source}; name \
                 the runner's {place}."
            ));
        }
        if let Some(line) = keys.changes.last().filter(|line| **line > self.chain.rows()) {
            warnings.push(format!(
                "The key was changed after line {line}, and the ledger ends at line {}. Either rows \
                 were lost, or {KEY_CHANGED_AFTER} is wrong.",
                self.chain.rows()
            ));
        }
        if let Some(head) = self.head.filter(|_| counts.other_signer.is_none())
            && !keys.in_order.iter().any(|key| head.is_signed_with(&key.hmac))
            && let Some(signer) = keys.passed_over.iter().find(|key| head.is_signed_with(&key.hmac))
        {
            warnings.push(format!(
                "The head is signed with the key from {}, which was \
 not used. If that is the runner's key, name it or remove the other.",
                signer.source
            ));
        }
        warnings
    }
}
