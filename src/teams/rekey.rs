//! Gives a team a new key, from its present last line on.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::ledger::chain::{Keys, Verdict};
use crate::ledger::verify::verify;
use crate::next_step::flag::KEY_FILE;
use crate::project::has_live_runner;
use crate::target::config::{ConfigFile, Editor, absolute};
use crate::target::{Overrides, Subject, Target};

/// The outcome of [`rekey`]. It serialises as `team rekey --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rekeyed {
    /// Whether the key was added. It is not if the ledger has a finding.
    pub(crate) ok: bool,
    pub(crate) team: String,
    /// The verdict with the keys that the team had. The new key applies after its last row.
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
}

/// Verifies a team's ledger, renews its checkpoint, and adds the key in `key_file` with the line
/// after which it applies.
///
/// It fails if the team's runner is alive, the team has no key or has had this one, or a file
/// cannot be read or written.
pub(crate) fn rekey(file: &ConfigFile, name: &str, key_file: &Path) -> Result<Rekeyed> {
    let mut editor = Editor::open(file)?;
    let team = editor.edited()?.team(name)?.clone();
    let name = &team.name;
    if has_live_runner(&team.path) {
        return Err(Error::usage(format!(
            "the runner of {name} is alive, and would go on with the old key; stop it first"
        )));
    }
    if team.settings.keys.is_empty() {
        return Err(Error::usage(format!(
            "{name} has no key to change; first add the team again, with its present key as {KEY_FILE}"
        )));
    }
    let mut files = team.settings.keys.clone();
    files.push(absolute(key_file)?);
    if Keys::configured(&files, &[])?.in_order.len() != files.len() {
        return Err(Error::usage(format!("{name} would have the same key twice; name a new one")));
    }

    let target = Target::new(&Subject::named(&team)?, &Overrides::none())?.whole()?;
    let verdict = verify(&target.ledger, &Default::default())?;
    if !verdict.is_consistent() {
        return Ok(Rekeyed { ok: false, team: team.name, verdict });
    }
    target.renew(&verdict)?;
    let mut changes = team.settings.key_changed_after.clone();
    if changes.is_empty() {
        changes = changes_seen(&verdict);
    }
    changes.push(verdict.rows);
    editor.text.set_keys(name, &files)?;
    editor.text.set_key_changes(name, &changes);
    editor.save()?;
    Ok(Rekeyed { ok: true, team: team.name, verdict })
}

/// The last line that each key but the newest signed. A key that signed none ends where the one
/// before it did.
fn changes_seen(verdict: &Verdict) -> Vec<u64> {
    let (mut lines, mut last) = (Vec::new(), 0);
    for key in verdict.checked.signatures.iter().flat_map(|signatures| &signatures.keys) {
        last = key.lines.map_or(last, |lines| lines.last);
        lines.push(last);
    }
    lines.pop();
    lines
}
