//! Records that findings have been explained.

use std::path::Path;

use serde::Serialize;

use super::Ledger;
use super::chain::{Acceptance, AcceptedFindings, Chain, Ending, MAX_COLLECTED, Verdict};
use super::last_row::refuse_writing_during_a_command;
use super::lines::{LineRange, LineSet};
use super::pass::Pass;
use crate::base::fs::{DirEntry, Draft, JsonFile, LOCK_TIMEOUT, Lock, Origin};
use crate::base::text::{kept_reason, thousands};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::project::resolve;

/// The outcome of [`accept`]. It serialises as `accept --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Accepting {
    /// Whether no finding remains.
    pub ok: bool,
    /// How many findings were added. It is 0, and the file is left as it was, if one of its
    /// entries no longer holds.
    pub(crate) added: u64,
    /// The ledger's verdict with the file as it now is.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// Adds the findings on `lines` to the accepted findings in `file`, which is created if need be.
///
/// A bad signature is seen only if `ledger` has [keys](Ledger::keys).
///
/// # Errors
///
/// If `reason` is empty, `lines` have no finding, or `file` is something else or cannot be written.
pub fn accept(
    ledger: &Ledger,
    lines: &[LineRange],
    reason: &str,
    file: impl AsRef<Path>,
) -> Result<Accepting> {
    let (file, reason) = (file.as_ref(), kept_reason(reason, "what explains the damage")?);
    let holding = |accepted: AcceptedFindings| {
        let mut ledger = ledger.clone().accepted(accepted);
        ledger.expected.accepted_file = Some(file.to_owned());
        ledger
    };
    // `file` may be the one that the ledger's accepted findings came from.
    let inputs = ledger.clone().accepted(AcceptedFindings::default()).files();
    ledger.project().check_output(file, &inputs)?;
    refuse_writing_during_a_command(file)?;
    let entry = DirEntry::at(&resolve(file))?;
    let _lock = Lock::exclusive(entry.folder(), LOCK_TIMEOUT)
        .map_err(|cause| Error::io("lock", file, cause))?;
    let mut accepted = AcceptedFindings::default();
    // `mktemp` leaves an empty file, which holds nothing that could be lost.
    if file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        accepted = AcceptedFindings::of_file(&JsonFile::read(file, Origin::Found)?)?;
    }

    let before = holding(accepted.clone());
    let mut pass = Pass::open(&before)?;
    pass.spool()?;
    pass.want_findings(LineSet::new(lines.iter().copied()));
    let chain = pass.check()?;
    let verdict = pass.verdict(&chain);
    verdict.require_ledger(ledger.project().root())?;
    // A team's entries that no longer hold stay findings until a reset, which in turn waits for this.
    let is_teams = before.expected.has_accepted_of_team();
    if !is_teams && !accepted.entries().iter().all(|entry| chain.holds(&entry.pin())) {
        return Ok(Accepting { ok: false, added: 0, verdict });
    }
    check_count(&chain, lines, verdict.key_source().is_some())?;

    let date = Time::now().day();
    accepted.add(chain.collected.iter().map(|(pin, kind)| Acceptance {
        line: pin.line,
        kind: *kind,
        reason: reason.clone(),
        date,
        hash: pin.hash,
        previous_hash: pin.previous_hash,
    }));
    let draft = Draft::holding(entry, accepted.to_text(file)?.as_bytes())?.for_owner_of_folder();
    if !file.exists() {
        draft.restrict_to(ledger.mode())?;
    }

    // A second pass gives the verdict that the next check will give. It also counts what the ledger
    // already accepts through another file.
    accepted.add(ledger.expected.accepted.entries().iter().cloned());
    let after = holding(accepted);
    let mut pass = pass.with_expectations_of(&after)?;
    let checked = pass.check()?;
    let mut verdict = pass.verdict(&checked);
    verdict.warnings.extend(warnings(&chain, lines));
    draft.replace()?;
    Ok(Accepting { ok: verdict.is_consistent(), added: chain.collected.len() as u64, verdict })
}

/// Fails if the scan found nothing to accept on `lines`, or too much.
fn check_count(chain: &Chain, lines: &[LineRange], has_key: bool) -> Result<()> {
    if chain.collected.len() > MAX_COLLECTED {
        let limit = thousands(MAX_COLLECTED as u64);
        return Err(Error::usage(format!(
            "more than {limit} findings cannot be accepted at once; is this the right key, \
             and the right ledger?"
        )));
    }
    if chain.collected.is_empty() {
        let lines: Vec<_> = lines.iter().map(ToString::to_string).collect();
        let key = if has_key { "" } else { " A bad signature is seen only with a key." };
        return Err(Error::not_found(format!(
            "there is no finding to accept on {}. Those of the head or a checkpoint have no \
             line, and cannot be accepted.{key}",
            lines.join(", ")
        )));
    }
    Ok(())
}

fn warnings(chain: &Chain, asked_for: &[LineRange]) -> Vec<String> {
    let found = LineSet::new(
        chain.collected.iter().filter_map(|(pin, _)| LineRange::new(pin.line, pin.line)),
    );
    let without_finding = asked_for.iter().filter(|lines| !found.overlaps(lines.first, lines.last));
    let mut warnings: Vec<_> = without_finding
        .map(|lines| format!("There was no finding to accept on {lines}."))
        .collect();
    if chain.ending == Ending::NoLineEnd && found.contains(chain.rows()) {
        warnings.push(
            "Add that newline before the runner appends. Otherwise the accepted line changes, and \
             its entry no longer holds."
                .to_owned(),
        );
    }
    warnings
}
