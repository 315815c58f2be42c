//! Checkpoints: a line count and the hash of that line, kept outside the project.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::{Chain, Head, Pin};
use crate::base::fs::{Origin, read_document};
use crate::base::text::decode;
use crate::error::{Error, Result};
use crate::ledger::json::Json;

/// A ledger's length and last hash at one moment, to be kept where the runner cannot write.
///
/// The runner's next append hides a truncation from every other check. Through the chain, a
/// checkpoint holds only if every line up to its own is as it was. It serialises as the stored
/// format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The number of lines.
    pub count: u64,
    /// The SHA-256 of line `count` in hex, or `None` if `count` is 0.
    pub last: Option<String>,
    /// One for each line on which an accepted finding cuts the chain, and for the last line of each
    /// archived segment.
    #[serde(rename = "cuts", skip_serializing_if = "Vec::is_empty")]
    pub(crate) pins: Vec<Pin>,
    /// The name of its file, for the finding if it does not hold.
    #[serde(skip)]
    pub(crate) name: String,
    /// Whether it is an old head file. The runner writes a head over any damage, and pins none.
    #[serde(skip)]
    pub(crate) is_old_head: bool,
}

/// How a ledger stands to a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    /// Every line up to the checkpoint's is as it was.
    Whole,
    /// The lines from this break on are as they were, and an old head cannot tell about the others.
    From(u64),
    /// This line is gone, or is not as it was pinned.
    LineDiffers(u64),
    /// The chain breaks at this line, and did not when the checkpoint was taken.
    NewBreak(u64),
}

impl Hold {
    pub(crate) fn is_match(self) -> bool {
        matches!(self, Self::Whole | Self::From(_))
    }
}

impl Checkpoint {
    /// Reads a stored checkpoint, or an old head file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is neither of the two.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_document(&Origin::Named.open(path)?, path)?, path)
    }

    /// Reads a checkpoint from its JSON text. Errors and findings call it `name`.
    ///
    /// It fails if the text is not a checkpoint or a head.
    pub(crate) fn parse(text: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        let invalid = |problem: &str| {
            let advice = "name a file that the `checkpoint` command wrote, or an old head file";
            Error::invalid(name, format!("not a checkpoint: {problem}; {advice}"))
        };
        let text = decode(text).whole().map_err(|problem| invalid(&problem))?;
        if text.trim_ascii().is_empty() {
            return Err(invalid(
                "it is empty, as `> FILE` leaves it when the same command reads FILE",
            ));
        }
        let head =
            Head::parse(text.as_bytes()).ok_or_else(|| invalid("it is not one JSON object"))?;
        let count = head.count.ok_or_else(|| invalid("\"count\" is not a whole number"))?;
        let is_hash =
            |text: &String| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let last = match &head.last {
            _ if count == 0 => None,
            Some(last) if is_hash(last) => Some(last.to_ascii_lowercase()),
            _ => return Err(invalid("\"last\" is not 64 hex digits")),
        };
        let pins = Json(&head.canonical).get("cuts").map(|pins| serde_json::from_slice(pins.0));
        let pins: Option<Vec<Pin>> =
            pins.transpose().map_err(|_| invalid("\"cuts\" is not a list of lines and hashes"))?;
        Ok(Self {
            count,
            last,
            is_old_head: head.has_mac() && pins.is_none(),
            pins: pins.unwrap_or_default(),
            name: name.display().to_string(),
        })
    }

    /// Whether the two would be stored alike.
    pub(crate) fn pins_the_same_as(&self, other: &Self) -> bool {
        (self.count, &self.last, &self.pins) == (other.count, &other.last, &other.pins)
    }

    /// The lines whose hashes it pins.
    pub(crate) fn lines(&self) -> impl Iterator<Item = u64> {
        self.pins.iter().flat_map(Pin::lines).chain([self.count])
    }

    /// Compares it with a `chain` that has kept the hashes of [`Self::lines`].
    pub(crate) fn verify(&self, chain: &Chain) -> Hold {
        if self.count > 0 && !chain.has_hash(self.count, self.last.as_deref()) {
            return Hold::LineDiffers(self.count);
        }
        if let Some(failed) = self.pins.iter().find(|pin| !chain.holds(pin)) {
            let is_earlier_line = chain.hash_of(failed.line) == Some(failed.hash)
                && chain.hash_of(failed.line.saturating_sub(1)).is_some()
                && !chain.seams.is_dropped(failed.line);
            return Hold::LineDiffers(failed.line - u64::from(is_earlier_line));
        }

        // A hash holds the lines before its own back to the last break. If that break is pinned,
        // the pin's second hash takes over from there. At a seam, the line before it has the pin.
        let pinned: HashSet<_> = self.pins.iter().map(|pin| pin.line).collect();
        let mut held = self.count;
        while let Some(line) = chain.last_break_up_to(held) {
            if self.is_old_head {
                return Hold::From(line);
            }
            let is_pinned_seam = chain.seams.is_after(line - 1) && pinned.contains(&(line - 1));
            if !pinned.contains(&line) && !is_pinned_seam {
                return Hold::NewBreak(line);
            }
            held = line - 1;
        }
        Hold::Whole
    }
}
