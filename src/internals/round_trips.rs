//! What is written into the register reads back, and disturbs nothing else.

use std::path::Path;

use crate::base::fs::JsonFile;
use crate::base::text::{printable, unguard_formula};
use crate::ledger::chain::AcceptedFindings;
use crate::need::evidence::{self, Evidence};
use crate::next_step::Inputs;
use crate::project::register::encoding::Encoding;
use crate::project::register::{Column, Edit, Sheet};

/// Any bytes either read as a register that `text` can be written into, or are refused with a line
/// number.
pub fn assert_register_round_trips(bytes: &[u8], text: &str) {
    let path = Path::new("mcp-needs.csv");
    let Ok(before) = Sheet::parse(bytes, path, &Inputs::default()) else {
        return;
    };
    assert!(before.warnings.iter().all(|warning| warning.starts_with("Register line ")));
    let value = unguard_formula(&printable(text.trim())).to_owned();
    let cells = || vec![(Column::Capability, value.clone()), (Column::Status, "open".to_owned())];

    for row in [None, before.rows.len().checked_sub(1)] {
        let edit = Edit { row, cells: cells() };
        let (saved, after) = match before.edited(&edit, path) {
            Ok(edited) => edited,
            Err(refusal) => {
                // A clean UTF-8 register with the standard header takes any text. The exception is
                // an old row of several lines, which more commas can make look like several rows.
                let is_standard = bytes.starts_with((Column::NAMES.join(",") + "\n").as_bytes());
                let is_exception =
                    row.is_some() && refusal.to_string().contains("put that cell on one line");
                assert!(before.damage.is_some() || !is_standard || is_exception, "{refusal}");
                continue;
            }
        };
        assert!(before.damage.is_none());
        let target = row.unwrap_or(before.rows.len());
        assert_eq!(after.rows[target].cell(Column::Capability), value);
        for (index, old) in before.rows.iter().enumerate().filter(|(index, _)| *index != target) {
            assert_eq!(
                serde_json::to_value(old).ok().map(filled),
                serde_json::to_value(&after.rows[index]).ok().map(filled)
            );
        }
        let (encoding, decoded) =
            Encoding::read(bytes, path, &Inputs::default()).expect("it was read");
        assert_eq!(encoding.encode(&decoded.text), bytes, "the encoding loses bytes");

        let same_again = Edit { row: Some(target), cells: cells() };
        assert_eq!(after.edited(&same_again, path).ok().map(|(bytes, _)| bytes), Some(saved));
    }
}

fn filled(mut row: serde_json::Value) -> serde_json::Value {
    if let Some(cells) = row.as_object_mut() {
        cells.retain(|_, cell| cell != "");
    }
    row
}

/// Citations in any text print and parse alike, and the same text as a note is nothing but a note.
pub fn assert_evidence_round_trips(text: &str) {
    let items = evidence::parse(text);
    for item in &items {
        let raw = match item {
            Evidence::Pinned(citation) => citation.to_string(),
            Evidence::Typed(lines) => lines.to_string(),
            Evidence::Note(_) | Evidence::Malformed(_) => continue,
        };
        assert_eq!(evidence::parse(&raw), std::slice::from_ref(item));
    }
    let note = evidence::format_note(text);
    assert_eq!(printable(&note), note);
    let twice = evidence::appended(&note, &note).expect("a note can follow a note");
    assert_eq!(
        evidence::parse(&twice),
        [Evidence::Note(text.to_owned()), Evidence::Note(text.to_owned())]
    );
    if let Some(joined) = evidence::appended(text, &note) {
        assert_eq!(
            evidence::parse(&joined).split_last(),
            Some((&Evidence::Note(text.to_owned()), &items[..]))
        );
    }
}

/// Any bytes are refused as accepted findings, or read as a list that survives being stored.
pub fn assert_accepted_round_trips(bytes: &[u8]) {
    let path = Path::new("accepted.json");
    let read = |bytes: &[u8]| AcceptedFindings::of_file(&JsonFile::decode(path, bytes)?);
    if let Ok(accepted) = read(bytes) {
        assert!(accepted.entries().is_sorted_by_key(|entry| entry.line));
        let stored = accepted.to_text(path).expect("a short list");
        assert_eq!(read(stored.as_bytes()).ok(), Some(accepted));
    }
}
