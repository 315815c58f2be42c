//! Signs and chains rows as the runner does.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use crate::ledger::chain::Head;
use crate::ledger::json::string;
use crate::ledger::sha256::{Digest, HmacKey};

/// A row under construction. Members may be added in any order.
#[derive(Clone, Default)]
pub(super) struct Body {
    /// Each key, and where its value's canonical text lies in `values`.
    members: Vec<(&'static str, Range<usize>)>,
    values: Vec<u8>,
}

impl Body {
    fn with(mut self, key: &'static str, write_value: impl FnOnce(&mut Vec<u8>)) -> Self {
        let start = self.values.len();
        self.values.reserve(256);
        write_value(&mut self.values);
        let position = self.members.partition_point(|(earlier, _)| *earlier < key);
        self.members.insert(position, (key, start..self.values.len()));
        self
    }

    pub(super) fn text(self, key: &'static str, text: &str) -> Self {
        self.with(key, |out| string::push_quoted(out, text))
    }

    /// A list of the words of `text`.
    pub(super) fn words(self, key: &'static str, text: &str) -> Self {
        let words: Vec<_> = text.split_whitespace().map(String::from).collect();
        self.with(key, |out| out.extend([b"[", &string::encode_words(&words)[..], b"]"].concat()))
    }

    /// `json` must be canonical.
    pub(super) fn json(self, key: &'static str, json: impl Display) -> Self {
        self.with(key, |out| write!(out, "{json}").expect("a Vec accepts any bytes"))
    }

    fn write_to(&self, line: &mut Vec<u8>) {
        line.clear();
        for (key, value) in &self.members {
            let opener: &[u8] = if line.is_empty() { b"{\"" } else { b", \"" };
            for part in [opener, key.as_bytes(), b"\": ", &self.values[value.clone()]] {
                line.extend_from_slice(part);
            }
        }
        line.push(b'}');
    }
}

pub(super) struct ChainWriter<W> {
    out: W,
    key: HmacKey,
    pub(super) rows: u64,
    last_hash: Option<Digest>,
    line: Vec<u8>,
}

impl<W: Write> ChainWriter<W> {
    pub(super) fn new(out: W, key: HmacKey) -> Self {
        Self { out, key, rows: 0, last_hash: None, line: Vec::new() }
    }

    fn sign(&mut self, body: Body) {
        body.write_to(&mut self.line);
        let mac = self.key.sign(&self.line);
        body.json("mac", format_args!("\"{mac}\"")).write_to(&mut self.line);
    }

    pub(super) fn append(&mut self, body: Body) -> io::Result<()> {
        let prev = self.last_hash.map(|hash| hash.to_string()).unwrap_or_default();
        self.sign(body.text("prev", &prev));
        self.last_hash = Some(Digest::of(&self.line));
        self.rows += 1;
        self.line.push(b'\n');
        self.out.write_all(&self.line)
    }

    /// Half a row, which the next one links to.
    pub(super) fn append_torn(&mut self) -> io::Result<()> {
        let torn = "{\"action\": \"run-request\", \"agent\": \"pro";
        self.last_hash = Some(Digest::of(torn.as_bytes()));
        self.rows += 1;
        writeln!(self.out, "{torn}")
    }

    /// Flushes the ledger, and gives the text of its head.
    pub(super) fn finish(mut self) -> io::Result<Vec<u8>> {
        self.out.flush()?;
        Ok(Head::text(self.rows, self.last_hash, Some(&self.key)))
    }
}
