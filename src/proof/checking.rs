//! The auditor's side: checks a seal or a proof with nothing but the public key.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;

use super::formats::{Claim, Proof, ProofKind};
use super::keys::PublicKey;
use super::merkle::{proves_consistency, proves_inclusion};
use super::note::Seal;
use super::text::read_file;
use crate::base::fs::Origin;
use crate::base::secret::masked_line;
use crate::base::text::{counted, owned_text};
use crate::error::{Error, Result};
use crate::ledger::chain::SCHEMA_VERSION;
use crate::ledger::json::{Canonicalizer, Json};
use crate::ledger::sha256::Digest;
use crate::next_step::flag::FROM;

/// The outcome of [`check`]. It serialises as `proof check --json`. Of a file that did not verify,
/// it repeats nothing but the kind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProofCheck {
    schema_version: u32,
    /// Whether the key signed the seal, and the proof leads to that seal's root.
    pub ok: bool,
    /// What the file claims.
    pub(crate) kind: ProofKind,
    /// Why it did not verify.
    pub(crate) problem: Option<String>,
    /// The name of the key, which is that of the history.
    pub(crate) name: String,
    /// How many lines the seal covers.
    pub(crate) count: Option<u64>,
    /// For a proof of growth, how many lines the old seal covers.
    pub(crate) old_count: Option<u64>,
    /// For a row's proof, its line in the history.
    pub line: Option<u64>,
    /// That line as JSON, if it is a readable row.
    row: Option<Box<RawValue>>,
    /// That line as it stands in the ledger, apart from any masks.
    pub(crate) text: Option<String>,
}

/// Checks a seal or a proof. For a proof of growth, `from` is the text of the old seal.
///
/// A file that is damaged does not verify, and is no error.
///
/// # Errors
///
/// If `from` is missing for a proof of growth, or is given for another kind.
pub fn check(file: &[u8], key: &PublicKey, from: Option<&[u8]>) -> Result<ProofCheck> {
    let kind = ProofKind::of(file);
    let mut outcome = ProofCheck {
        schema_version: SCHEMA_VERSION,
        ok: false,
        kind,
        problem: None,
        name: key.name().to_owned(),
        count: None,
        old_count: None,
        line: None,
        row: None,
        text: None,
    };
    let proof = match Proof::parse(file) {
        Ok(proof) => proof,
        Err(malformed) => {
            let problem = Some(format!("it is damaged, or no seal or proof: {malformed}"));
            return Ok(ProofCheck { problem, ..outcome });
        }
    };
    let of_claim = match (&proof.claim, from) {
        (Claim::OnlyTheSeal, None) => None,
        (Claim::Row { text, index, hashes }, None) => {
            let is_proven = proves_inclusion(hashes, Digest::of(text), *index, proof.seal.head);
            (!is_proven).then(|| "the seal does not cover that row on that line".to_owned())
        }
        (Claim::Growth { old_count, hashes }, Some(old)) => {
            objection_to_growth(*old_count, hashes, old, &proof.seal, key)
        }
        (Claim::Growth { .. }, None) => {
            let problem = format!(
                "this is a proof of growth; name the seal that you already have with {FROM}"
            );
            return Err(Error::usage(problem));
        }
        (_, Some(_)) => {
            let problem =
                format!("this is no proof of growth, so it says nothing about the seal of {FROM}");
            return Err(Error::usage(problem));
        }
    };
    let of_seal = proof.seal.objection(key).map(|objection| format!("the seal {objection}"));
    outcome.problem = of_seal.or(of_claim);
    if outcome.problem.is_none() {
        outcome.show(proof);
    }
    Ok(outcome)
}

/// [`check`] for files. A problem then starts with the file's name.
///
/// It fails if a file cannot be read or is larger than 96 MiB.
pub(crate) fn check_file(
    file: impl AsRef<Path>,
    key: &PublicKey,
    from: Option<&Path>,
) -> Result<ProofCheck> {
    let file = file.as_ref();
    let from = from.map(|path| read_file(path, Origin::Named)).transpose()?;
    let mut outcome = check(&read_file(file, Origin::Named)?, key, from.as_deref())?;
    outcome.problem = outcome.problem.map(|problem| format!("{}: {problem}", file.display()));
    Ok(outcome)
}

fn objection_to_growth(
    old_count: u64,
    hashes: &[Digest],
    old: &[u8],
    new: &Seal,
    key: &PublicKey,
) -> Option<String> {
    let old = match Seal::parse(old, "the old seal") {
        Ok(old) => old,
        Err(error) => return Some(error.to_string()),
    };
    if let Some(objection) = old.objection(key) {
        Some(format!("the old seal {objection}"))
    } else if old.count() != old_count {
        let (claimed, sealed) = (counted(old_count, "line"), old.count());
        Some(format!("it starts from a seal of {claimed}, and the old seal covers {sealed}"))
    } else if !proves_consistency(hashes, old.head, new.head) {
        Some(
            "the new seal does not follow from the old one, so lines under that may have changed"
                .to_owned(),
        )
    } else {
        None
    }
}

impl ProofCheck {
    /// Fills in what a `proof` that has verified says.
    fn show(&mut self, proof: Proof) {
        (self.ok, self.count) = (true, Some(proof.seal.count()));
        match proof.claim {
            Claim::OnlyTheSeal => {}
            Claim::Growth { old_count, .. } => self.old_count = Some(old_count),
            Claim::Row { text, index, .. } => {
                self.line = Some(index + 1);
                let masked = masked_line(&owned_text(text.clone()), strict_json(&text).is_some());
                self.row = strict_json(masked.as_bytes()).filter(|_| strict_json(&text).is_some());
                self.text = Some(masked);
            }
        }
    }
}

/// A row as JSON that any parser accepts.
fn strict_json(line: &[u8]) -> Option<Box<RawValue>> {
    let mut strict = Vec::new();
    Json(Canonicalizer::default().object(line).ok()?).push_strict(&mut strict);
    RawValue::from_string(owned_text(strict)).ok()
}
