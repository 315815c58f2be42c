//! Changes a register by splicing its text, so that every other byte stays as it was.

use std::ops::Range;
use std::path::Path;

use super::row::Column;
use super::sheet::Sheet;
use crate::base::fs::MAX_DOCUMENT;
use crate::base::text::{csv_cell, unguard_formula};
use crate::error::{Error, Result};
use crate::next_step::Inputs;

/// New values for some cells of a row.
pub(crate) struct Edit {
    /// An index into the rows, or `None` to append one.
    pub(crate) row: Option<usize>,
    pub(crate) cells: Vec<(Column, String)>,
}

struct Splice {
    replaced: Range<usize>,
    text: String,
}

impl Sheet {
    /// The file's bytes after `edit`, and the sheet that they read as.
    pub(crate) fn edited(&self, edit: &Edit, path: &Path) -> Result<(Vec<u8>, Self)> {
        self.require_whole(path)?;
        let text = match &self.header {
            Some(_) => self.spliced(edit),
            None => {
                let header = Column::NAMES.join(",") + self.line_end();
                return Self::parse(&self.encoding.encode(&header), path, &Inputs::default())?
                    .edited(edit, path);
            }
        };
        let bytes = self.encoding.encode(&text);
        let edited = Self::parse(&bytes, path, &Inputs::default())?;
        if bytes.len() > MAX_DOCUMENT {
            return Err(Error::invalid(
                path,
                "the change would pass the limit of 64 MiB; archive the closed rows",
            ));
        }
        if let Some(damage) = &edited.damage {
            let problem = format!("nothing was changed, since it would then read as if {damage}");
            return Err(Error::invalid(path, problem));
        }
        if !edited.is_result_of(self, edit) {
            let problem = "the change would not read back as written, so nothing was changed; \
                save the file as UTF-8 CSV";
            return Err(Error::invalid(path, problem));
        }
        Ok((bytes, edited))
    }

    pub(crate) fn require_whole(&self, path: &Path) -> Result<()> {
        match &self.damage {
            Some(damage) => Err(Error::invalid(path, format!("{damage}. Nothing was changed"))),
            None => Ok(()),
        }
    }

    /// Fails for a file that has text and no header. An empty file passes, as an empty register.
    pub(crate) fn require_header(&self, path: &Path) -> Result<()> {
        if self.header.is_none() { self.require_whole(path) } else { Ok(()) }
    }

    fn line_end(&self) -> &'static str {
        let after_header = &self.text[self.header.as_ref().map_or(0, |header| header.end())..];
        ["\r\n", "\r"].into_iter().find(|end| after_header.starts_with(end)).unwrap_or("\n")
    }

    /// The file's text after `edit`. A column that the edit needs is added to the header.
    fn spliced(&self, edit: &Edit) -> String {
        let separator = char::from(self.separator).to_string();
        let mut columns: Vec<&str> = self.columns.iter().map(String::as_str).collect();
        let needed = edit.cells.iter().filter(|(_, value)| !value.is_empty());
        let added: Vec<_> = needed
            .map(|(column, _)| column.name())
            .filter(|name| !columns.contains(name))
            .collect();
        columns.extend(&added);

        let mut splices = Vec::new();
        let mut insert = |at: usize, text: String| splices.push(Splice { replaced: at..at, text });
        if !added.is_empty()
            && let Some(header) = &self.header
        {
            insert(header.end(), separator.clone() + &added.join(&separator));
            // The other rows get empty cells for the new columns, since some readers reject short
            // rows.
            for (index, record) in self.records.iter().enumerate() {
                if Some(index) != edit.row {
                    let missing = columns.len().saturating_sub(record.cells.len());
                    insert(record.end(), separator.repeat(missing));
                }
            }
        }
        splices.push(self.edited_row(edit, &columns, &separator));
        splices.sort_by_key(|splice| splice.replaced.start);

        let (mut text, mut copied) = (String::new(), 0);
        for splice in splices {
            text.extend([&self.text[copied..splice.replaced.start], &splice.text]);
            copied = splice.replaced.end;
        }
        text + &self.text[copied..]
    }

    fn edited_row(&self, edit: &Edit, columns: &[&str], separator: &str) -> Splice {
        let record = edit.row.map(|index| &self.records[index]);
        let old_cells = record.iter().flat_map(|record| &record.cells);
        let mut cells: Vec<String> =
            old_cells.map(|cell| self.text[cell.clone()].to_owned()).collect();
        cells.resize(cells.len().max(columns.len()), String::new());
        for (column, value) in &edit.cells {
            let is_unchanged =
                edit.row.is_some_and(|index| self.rows[index].cell(*column) == value);
            if !is_unchanged
                && let Some(index) = columns.iter().position(|name| *name == column.name())
            {
                cells[index] = csv_cell(value, self.separator);
            }
        }
        let text = cells.join(separator);
        match record {
            Some(record) => Splice { replaced: record.cells[0].start..record.end(), text },
            None => {
                let line_end = self.line_end();
                let before = if self.text.ends_with(['\r', '\n']) { "" } else { line_end };
                Splice {
                    replaced: self.text.len()..self.text.len(),
                    text: [before, &text, line_end].concat(),
                }
            }
        }
    }

    /// Whether this sheet holds all that `before` held, except for what `edit` changes.
    fn is_result_of(&self, before: &Self, edit: &Edit) -> bool {
        let target = edit.row.unwrap_or(before.rows.len());
        let is_edited = |index: usize, name: &str| {
            index == target && edit.cells.iter().any(|(column, _)| column.name() == name)
        };
        let is_kept = |index: usize| {
            let cells =
                before.columns.iter().zip(&before.rows[index].values).zip(&self.rows[index].values);
            cells.into_iter().all(|((name, old), new)| old == new || is_edited(index, name))
        };
        let is_written = |(column, value): &(Column, String)| {
            self.rows[target].cell(*column) == unguard_formula(value)
        };
        self.columns.starts_with(&before.columns)
            && self.rows.len() == before.rows.len().max(target + 1)
            && (0..before.rows.len()).all(is_kept)
            && edit.cells.iter().all(is_written)
    }
}
