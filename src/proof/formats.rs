//! The three files that an auditor gets. Each ends with a seal.

use std::fmt;

use serde::Serialize;

use super::note::Seal;
use super::text::{Lines, Malformed, decode, from_base64, hash_from, number_from, to_base64};
use crate::ledger::sha256::Digest;

const ROW_HEADER: &str = "c2sp.org/tlog-proof@v1";
const EXTRA: &str = "extra ";
const INDEX: &str = "index ";
const OLD: &str = "old ";
/// No tree has more levels.
const MAX_HASHES: usize = 65;

/// What a file claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProofKind {
    /// That a history had so many lines, with this root.
    Seal,
    /// That a row is on some line of a sealed history.
    Row,
    /// That a sealed history starts with all lines of an earlier one.
    Growth,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Proof {
    pub(crate) claim: Claim,
    pub(crate) seal: Seal,
}

/// What comes before the seal.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    OnlyTheSeal,
    /// A C2SP `tlog-proof`, whose `extra` is the line's text.
    Row {
        text: Vec<u8>,
        index: u64,
        hashes: Vec<Digest>,
    },
    /// The body of a C2SP `tlog-witness` request.
    Growth {
        old_count: u64,
        hashes: Vec<Digest>,
    },
}

impl ProofKind {
    /// Told by the first line alone, so a damaged file has a kind too.
    pub(super) fn of(bytes: &[u8]) -> Self {
        decode(bytes).map_or(Self::Seal, |text| Self::of_lines(&Lines::new(&text)))
    }

    fn of_lines(lines: &Lines) -> Self {
        match lines.peek() {
            Some(ROW_HEADER) => Self::Row,
            Some(line) if line.starts_with(OLD) => Self::Growth,
            _ => Self::Seal,
        }
    }
}

impl Proof {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let text = decode(bytes)?;
        let mut lines = Lines::new(&text);
        let claim = match ProofKind::of_lines(&lines) {
            ProofKind::Seal => Claim::OnlyTheSeal,
            ProofKind::Row => {
                lines.next();
                let text = lines.expect("it is not `extra` with the row in base64", extra_from)?;
                let index = lines.expect("it is not `index` with a number", |line| {
                    number_from(line.strip_prefix(INDEX)?)
                })?;
                Claim::Row { text, index, hashes: read_hashes(&mut lines)? }
            }
            ProofKind::Growth => {
                let old_count = lines.expect("it is not `old` with a number", |line| {
                    number_from(line.strip_prefix(OLD)?)
                })?;
                Claim::Growth { old_count, hashes: read_hashes(&mut lines)? }
            }
        };
        Ok(Self { claim, seal: Seal::of_lines(lines)? })
    }
}

fn extra_from(line: &str) -> Option<Vec<u8>> {
    // For a blank line of the ledger, the space after the word is at the end, and has been trimmed.
    if line == EXTRA.trim_end() { Some(Vec::new()) } else { from_base64(line.strip_prefix(EXTRA)?) }
}

/// Reads a hash a line, and the empty line after them.
fn read_hashes(lines: &mut Lines) -> Result<Vec<Digest>, Malformed> {
    let mut hashes = Vec::new();
    while lines.peek() != Some("") {
        hashes.push(lines.expect("it is neither a hash in base64 nor empty", hash_from)?);
        if hashes.len() > MAX_HASHES {
            return Err(lines.malformed("no proof has so many hashes"));
        }
    }
    lines.next();
    Ok(hashes)
}

impl fmt::Display for Proof {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hashes = match &self.claim {
            Claim::OnlyTheSeal => return self.seal.fmt(formatter),
            Claim::Row { text, index, hashes } => {
                writeln!(formatter, "{ROW_HEADER}\n{EXTRA}{}\n{INDEX}{index}", to_base64(text))?;
                hashes
            }
            Claim::Growth { old_count, hashes } => {
                writeln!(formatter, "{OLD}{old_count}")?;
                hashes
            }
        };
        for hash in hashes {
            writeln!(formatter, "{}", to_base64(&hash.0))?;
        }
        write!(formatter, "\n{}", self.seal)
    }
}
