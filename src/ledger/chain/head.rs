//! The head: the runner's signed note of how many lines there are, and of the last one's hash.

use crate::ledger::json::Json;
use crate::ledger::row::{Classifier, Field, Index, RowReader};
use crate::ledger::sha256::{Digest, HmacKey};

/// What a head claims. A member of the wrong type is `None`, and matches nothing.
#[derive(Debug)]
pub(crate) struct Head {
    pub(crate) count: Option<u64>,
    pub(crate) last: Option<String>,
    /// The whole head in canonical form.
    pub(super) canonical: Vec<u8>,
    mac: Option<Vec<u8>>,
    signed_text: Vec<u8>,
}

impl Head {
    /// `None` if `text` is no JSON object. A head is written and signed as a row is.
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let (mut index, mut reader) = (Index::default(), RowReader::new(Classifier::Portable));
        let row = reader.read(&index.build(Classifier::Portable, text), 0..text.len()).ok()?;
        let last = row.json().get("last").filter(|last| last.raw_str().is_some());
        Some(Self {
            count: row.json().get("count").and_then(Json::whole_number),
            last: last.map(|last| last.text()),
            canonical: row.json().0.to_vec(),
            mac: row.get(Field::Mac).map(|mac| mac.raw_str().unwrap_or_default().to_vec()),
            signed_text: row.signed_parts().concat(),
        })
    }

    /// The text of a head, as the runner writes it. Without a key it has no `mac`.
    pub(crate) fn text(count: u64, last: Option<Digest>, key: Option<&HmacKey>) -> Vec<u8> {
        let last = last.map_or("null".to_owned(), |hash| format!("\"{hash}\""));
        let members = format!("\"count\": {count}, \"last\": {last}");
        let mac = key.map(|key| key.sign(format!("{{{members}}}").as_bytes()));
        let mac = mac.map(|mac| format!(", \"mac\": \"{mac}\"")).unwrap_or_default();
        format!("{{{members}{mac}}}\n").into_bytes()
    }

    /// The line of the history that it claims to be the last, if its ledger comes after so many.
    pub(crate) fn last_line(&self, archived_lines: u64) -> Option<u64> {
        Some(self.count?.saturating_add(archived_lines))
    }

    pub(crate) fn has_mac(&self) -> bool {
        self.mac.is_some()
    }

    pub(crate) fn is_signed_with(&self, key: &HmacKey) -> bool {
        self.mac.as_ref().is_some_and(|mac| key.sign(&self.signed_text).verifies(mac))
    }
}
