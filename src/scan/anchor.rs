//! Heads and checkpoints: a line count, and the hash of that line.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::files::Origin;
use crate::hash::HmacKey;
use crate::input::{HeadFile, MAX_HEAD, read_own_head};
use crate::json::Json;
use crate::row::{Field, Index, RowReader};
use crate::simd::Backend;
use crate::text::UTF8_BOM;

/// What a head claims. A member of the wrong type is `None`, and matches nothing.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub(crate) count: Option<u64>,
    pub(crate) last: Option<String>,
    pub(crate) has_mac: bool,
    /// False without a key.
    pub(crate) is_signed: bool,
}

impl Head {
    /// `None` if `text` is no JSON object. A head is spelled and signed as a row is.
    pub(crate) fn parse(text: &[u8], backend: Backend, key: Option<&HmacKey>) -> Option<Self> {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let (mut index, mut reader) = (Index::default(), RowReader::new(backend));
        let row = reader
            .read(&index.build(backend, text), 0..text.len())
            .ok()?;
        let last = row
            .json()
            .get("last")
            .filter(|last| last.spelled_text().is_some());
        let signature = key.map(|key| key.sign(&row.signed_parts().concat()));
        Some(Self {
            count: row.json().get("count").and_then(Json::whole_number),
            last: last.map(|last| last.text().into_owned()),
            has_mac: row.get(Field::Mac).is_some(),
            is_signed: signature
                .zip(row.spelled(Field::Mac))
                .is_some_and(|(ours, mac)| ours.signs(mac)),
        })
    }
}

/// A ledger's length and last hash at one moment, to be kept where the runner cannot write.
///
/// The runner's next append hides a truncation from every other check. Through the chain, a
/// checkpoint pins all the lines up to its own. It serialises as the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The number of lines.
    pub count: u64,
    /// The SHA-256 of line `count` in hex, or `None` if `count` is 0.
    pub last: Option<String>,
    /// What findings call it.
    #[serde(skip)]
    pub(crate) name: String,
}

impl Checkpoint {
    /// Reads a stored checkpoint, or an old head file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match read_own_head(path, Origin::Named)? {
            HeadFile::Text(text) => Self::parse(&text, path),
            _ => Err(Error::invalid(
                path,
                format!("not a checkpoint: it is larger than {} KiB", MAX_HEAD >> 10),
            )),
        }
    }

    /// Reads a checkpoint from its JSON text. Errors and findings call it `name`.
    pub fn parse(text: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        let invalid = |problem: &str| {
            let advice = "name the output of `ledgerscan checkpoint`, or an old head file";
            Error::invalid(name, format!("not a checkpoint: {problem}; {advice}"))
        };
        let text = text.strip_prefix(UTF8_BOM).unwrap_or(text);
        let head = Head::parse(text, Backend::Portable, None)
            .ok_or_else(|| invalid("it is not one JSON object"))?;
        let count = head
            .count
            .ok_or_else(|| invalid("\"count\" is not a whole number"))?;
        let is_hash =
            |text: &String| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let last = head.last.filter(|last| count > 0 && is_hash(last));
        if count > 0 && last.is_none() {
            return Err(invalid("\"last\" is not 64 hex digits"));
        }
        let last = last.map(|last| last.to_ascii_lowercase());
        Ok(Self {
            count,
            last,
            name: name.display().to_string(),
        })
    }
}
