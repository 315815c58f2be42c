//! Makes seals and proofs, each in one pass that also verifies the history.

use std::ops::Range;
use std::os::unix::fs::PermissionsExt;

use serde::Serialize;

use super::formats::{Claim, Proof, ProofKind};
use super::keys::SigningKey;
use super::merkle::{consistency_nodes, inclusion_nodes, proves_inclusion};
use super::note::Seal;
use crate::base::secret::{Masker, masked_line};
use crate::base::text::{counted, owned_text};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::json::Canonicalizer;
use crate::ledger::pass::Pass;
use crate::ledger::secrets::read_and_learn_secrets;
use crate::ledger::sha256::Digest;
use crate::ledger::tree::{Tree, TreePlan};
use crate::next_step::flag::{FROM, KEY_FILE, NO_REDACT};
use crate::project::resolve;

/// Which of a history's lines a seal covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// Every line.
    #[default]
    All,
    /// So many from the start.
    Count(u64),
    /// Those before the first row at or after this time.
    Until(Time),
}

/// The outcome of [`seal`], [`row`] and [`growth`]. It serialises as their commands' JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Issued {
    /// Whether the history has no finding.
    pub(crate) ok: bool,
    /// What was asked for.
    pub(crate) kind: ProofKind,
    /// How many lines its seal covers, if it was made.
    pub(crate) count: Option<u64>,
    /// The file for the auditor. A seal is made only without a finding, and a proof only if the
    /// history matches its seals.
    #[serde(serialize_with = "serialize_unmasked")]
    pub text: Option<String>,
    /// The verdict on the whole history.
    #[serde(flatten)]
    pub verdict: Verdict,
}

impl Issued {
    fn new(kind: ProofKind, proof: Option<Proof>, verdict: Verdict) -> Self {
        let count = proof.as_ref().map(|proof| proof.seal.count());
        let text = proof.map(|proof| proof.to_string());
        Self { ok: verdict.is_consistent(), kind, count, text, verdict }
    }
}

/// Verifies the history, and gives the tree with what `ask` added to the plan.
fn scan(ledger: &Ledger, ask: impl FnOnce(&mut TreePlan)) -> Result<(Verdict, Tree)> {
    let mut pass = Pass::open(ledger)?;
    ask(pass.want_tree());
    let chain = match pass.want_tree().text_of_line {
        Some(_) => read_and_learn_secrets(&mut pass, || (), |(), _| {})?.0,
        None => pass.check()?,
    };
    let verdict = pass.verdict(&chain);
    verdict.require_ledger(ledger.project().root())?;
    Ok((verdict, chain.tree))
}

fn hashes_of(nodes: &[Range<u64>], tree: &Tree) -> Vec<Digest> {
    nodes.iter().map(|node| tree.node(node).expect("a node beneath a seal that holds")).collect()
}

/// Verifies a history, and seals it if there is no finding. For a configured team use the command,
/// which also holds it to the earlier seals.
///
/// # Errors
///
/// As for [`crate::verify`], and if the history has fewer lines than are to be sealed.
pub fn seal(ledger: &Ledger, key: &SigningKey, extent: Extent) -> Result<Issued> {
    let (mut verdict, tree) = scan(ledger, |plan| match extent {
        Extent::All => {}
        Extent::Count(count) => plan.want_nodes(std::iter::once(0..count)),
        Extent::Until(time) => plan.until = Some(time),
    })?;
    verdict.require_subject()?;
    if !verdict.is_consistent() {
        return Ok(Issued::new(ProofKind::Seal, None, verdict));
    }
    if let dropped @ 1.. = verdict.checked.dropped_rows() {
        return Err(Error::not_found(format!(
            "no seal can be made, because {} of the history were dropped; put their segments back first",
            counted(dropped, "line")
        )));
    }
    let head = match extent {
        Extent::All => tree.head(),
        Extent::Until(_) => tree.head_before_until(),
        Extent::Count(count) => tree.head_at(count).ok_or_else(|| {
            let (wanted, rows) = (counted(count, "line"), counted(verdict.rows, "line"));
            Error::not_found(format!("{wanted} cannot be sealed, because the history has {rows}"))
        })?,
    };
    if verdict.key_source().is_none() {
        verdict.warnings.push(format!(
            "No signature was checked, so the seal may cover forged rows. Give the runner's key \
             with {KEY_FILE}."
        ));
    }
    if head.count == 0 {
        verdict.warnings.push("The seal covers no line.".to_owned());
    }
    verdict.warnings.extend(warning_about(key, ledger));
    let proof = Proof { claim: Claim::OnlyTheSeal, seal: Seal::signed(head, key) };
    Ok(Issued::new(ProofKind::Seal, Some(proof), verdict))
}

/// A warning if others could sign with `key` too.
fn warning_about(key: &SigningKey, ledger: &Ledger) -> Option<String> {
    let (path, project) = (key.file.as_deref()?, ledger.project());
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    if file.permissions().mode() & 0o044 != 0 {
        Some(format!("Others can read {}, and so forge seals: chmod 600 it.", path.display()))
    } else if ledger.is_own() && project.has_files() && resolve(path).starts_with(project.root()) {
        Some(format!(
            "An agent could read {} in the project, and so forge seals: move it.",
            path.display()
        ))
    } else {
        None
    }
}

/// Proves that the row on `line` is among those that `seal` covers. The proof holds that row, with
/// any credential in it, and nothing of the others but hashes.
///
/// # Errors
///
/// As for [`crate::verify`], and if the seal does not cover that line, or the line is longer than
/// 64 MiB. Also if it has a credential, unless this runs in [`crate::render::unmasked`].
pub fn row(ledger: &Ledger, line: u64, seal: &Seal) -> Result<Issued> {
    if !(1..=seal.count()).contains(&line) {
        return Err(Error::usage(format!(
            "the seal covers the first {}, and line {line} is not among them",
            counted(seal.count(), "line")
        )));
    }
    let index = line - 1;
    let nodes = inclusion_nodes(index, seal.count());
    let ask = |plan: &mut TreePlan| {
        plan.want_nodes(nodes.iter().cloned());
        plan.text_of_line = Some(line);
    };
    let mut masker = Masker::current();
    let (verdict, mut tree) = masker.scope(|| scan(&seal.hold(ledger.clone()), ask))?;
    if !tree.holds(seal.head) {
        return Ok(Issued::new(ProofKind::Row, None, verdict));
    }
    let hashes = hashes_of(&nodes, &tree);
    // The text was copied after it was hashed, from a file that another process can change.
    let is_proven = |text: &Vec<u8>| proves_inclusion(&hashes, Digest::of(text), index, seal.head);
    let Some(text) = tree.text.take().filter(is_proven) else {
        let problem = format!("line {line} is longer than 64 MiB, or was changed during the scan");
        return Err(Error::usage(problem));
    };
    let readable = owned_text(text.clone());
    let is_readable = Canonicalizer::default().object(&text).is_ok();
    if masker.scope(|| masked_line(&readable, is_readable)) != readable {
        return Err(Error::usage(format!(
            "line {line} holds a credential, which a proof cannot mask; revoke it, and then give {NO_REDACT}"
        )));
    }
    let proof = Proof { claim: Claim::Row { text, index, hashes }, seal: seal.clone() };
    Ok(Issued::new(ProofKind::Row, Some(proof), verdict))
}

/// Proves that the lines under the `new` seal start with all those under the `old` one.
///
/// # Errors
///
/// As for [`crate::verify`], and if the old seal covers more lines than the new.
pub fn growth(ledger: &Ledger, old: &Seal, new: &Seal) -> Result<Issued> {
    let is_growth = old.count() <= new.count();
    let nodes = if is_growth { consistency_nodes(old.count(), new.count()) } else { Vec::new() };
    let ledger = new.hold(old.hold(ledger.clone()));
    let (mut verdict, tree) = scan(&ledger, |plan| plan.want_nodes(nodes.iter().cloned()))?;
    if !tree.holds(old.head) || !tree.holds(new.head) {
        return Ok(Issued::new(ProofKind::Growth, None, verdict));
    }
    if !is_growth {
        return Err(Error::usage(format!(
            "the seal of {FROM} covers {}, and the other only {}; swap the two",
            counted(old.count(), "line"),
            new.count()
        )));
    }
    if !old.shares_a_key_with(new) {
        verdict.warnings.push(
            "No key has signed both seals, so the proof will not pass an auditor's check."
                .to_owned(),
        );
    }
    let claim = Claim::Growth { old_count: old.count(), hashes: hashes_of(&nodes, &tree) };
    Ok(Issued::new(ProofKind::Growth, Some(Proof { claim, seal: new.clone() }), verdict))
}

/// A seal or a proof with a mask in it would not verify.
fn serialize_unmasked<S: serde::Serializer>(
    text: &Option<String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match text {
        Some(text) => serializer.collect_str(text),
        None => serializer.serialize_none(),
    }
}
