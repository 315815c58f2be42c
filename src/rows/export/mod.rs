//! A flat record for each row, for databases and spreadsheets.
//!
//! Each thread fills an Arrow record batch for its chunk, and every format is written from those.

mod builders;
mod columns;
#[cfg(feature = "parquet")]
mod parquet;
mod text;

use std::io::Write;

use arrow_array::RecordBatch;
#[cfg(feature = "arrow")]
use arrow_ipc::writer::StreamWriter;
use builders::Spelling;
pub(crate) use columns::Columns;
use columns::Layout;

use super::masking::RowMasks;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;
use crate::ledger::pass::{Line, Pass};

/// Where the record batches are handed on, chunks are so many times as large, since a reader pays for each batch.
const CHUNK_FACTOR: usize = 4;

/// The syntax of exported records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// With a header. An absent value is an empty cell, and a list is JSON text.
    Csv,
    /// An object a line. An absent value is null.
    Jsonl,
    /// Typed columns in zstd pages: a UTC timestamp, 64-bit integers and real lists.
    #[cfg(feature = "parquet")]
    Parquet,
    /// An Arrow IPC stream, with the types of Parquet.
    #[cfg(feature = "arrow")]
    Arrow,
}

impl ExportFormat {
    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl)
    }
}

/// Checks a ledger, and writes a record for each readable row that passes `filter`.
///
/// The fields are `line`, `time`, `agent`, `action`, `command`, `exit`, `duration_ms`, `failed`,
/// `bytes`, `path`, `reason`, `argv`, `undeclared_writes`, `survivors_killed`, `purpose`,
/// `gates`, `base`, `new`, `sid`, `grant`, `confined` and `dispatch`. Records are written before
/// the verdict is known. Credentials are masked, unless this runs in [`crate::render::unmasked`].
///
/// # Errors
///
/// If there is neither a ledger nor a finding, or reading or writing fails.
pub fn export(
    ledger: &Ledger,
    filter: &Filter,
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    let mut writer = RecordWriter::new(format, Columns::all(false), output)?;
    let verdict = writer.add(ledger, filter, "")?;
    writer.finish().map(|()| verdict)
}

/// An export that takes any number of ledgers.
pub(crate) struct RecordWriter<'a> {
    layout: Layout,
    output: Output<'a>,
    /// After a write has failed, the output lacks a part of its middle.
    write_failure: Option<Error>,
}

type Stream<'a> = &'a mut (dyn Write + Send);

enum Output<'a> {
    /// With what spells a batch. The threads do that.
    Text(Stream<'a>, fn(&RecordBatch) -> Vec<u8>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::RowGroupWriter<Stream<'a>>>),
    #[cfg(feature = "arrow")]
    Arrow(Box<StreamWriter<Stream<'a>>>),
}

impl<'a> RecordWriter<'a> {
    pub(crate) fn new(format: ExportFormat, columns: Columns, stream: Stream<'a>) -> Result<Self> {
        let layout = Layout::new(
            columns,
            if format.is_text() { Spelling::Verbatim } else { Spelling::Typed },
        );
        let output = match format {
            ExportFormat::Csv => {
                stream
                    .write_all(text::csv_header(&layout.schema).as_bytes())
                    .map_err(Error::output)?;
                Output::Text(stream, text::csv)
            }
            ExportFormat::Jsonl => Output::Text(stream, text::jsonl),
            #[cfg(feature = "parquet")]
            ExportFormat::Parquet => {
                Output::Parquet(parquet::RowGroupWriter::new(stream, layout.schema.clone())?.into())
            }
            #[cfg(feature = "arrow")]
            ExportFormat::Arrow => Output::Arrow(
                StreamWriter::try_new(stream, &layout.schema).map_err(arrow_failure)?.into(),
            ),
        };
        Ok(Self { layout, output, write_failure: None })
    }

    /// Checks a ledger, and writes its records. `team` is the value of that column. After an error
    /// further ledgers can still be added, unless it was the writing that failed.
    pub(crate) fn add(&mut self, ledger: &Ledger, filter: &Filter, team: &str) -> Result<Verdict> {
        let filter = filter.compile()?;
        self.write_failure.clone().map_or(Ok(()), Err)?;
        let mut noted = |written: Result<()>| {
            written.inspect_err(|error| self.write_failure = Some(error.clone()))
        };
        let mut ledger = ledger.clone();
        ledger.chunk_bytes *=
            if matches!(self.output, Output::Text(..)) { 1 } else { CHUNK_FACTOR };
        let (pass, layout) = (Pass::open(&ledger)?, &self.layout);
        let (masks, keeps) = (RowMasks::of_one_pass(&pass), |line: &Line| filter.keeps(line));
        let verdict = match &mut self.output {
            Output::Text(stream, spell) => pass.stream(
                || masks.around(keeps, layout.filler(team, |batch| spell(&batch))),
                |text| noted(stream.write_all(&text).map_err(Error::output)),
            ),
            #[cfg(feature = "parquet")]
            Output::Parquet(writer) => {
                writer.use_threads_of(&ledger);
                pass.stream(
                    || masks.around(keeps, layout.filler(team, std::convert::identity)),
                    |batch| noted(writer.add(batch)),
                )
            }
            #[cfg(feature = "arrow")]
            Output::Arrow(writer) => pass.stream(
                || masks.around(keeps, layout.filler(team, std::convert::identity)),
                |batch| match batch.num_rows() {
                    0 => Ok(()),
                    _ => noted(writer.write(&batch).map_err(arrow_failure)),
                },
            ),
        };
        masks.finish();
        let mut verdict = verdict?;
        verdict.warnings.extend(filter.suggestions());
        Ok(verdict)
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.write_failure.map_or(Ok(()), Err)?;
        match self.output {
            Output::Text(..) => Ok(()),
            #[cfg(feature = "parquet")]
            Output::Parquet(writer) => writer.finish(),
            #[cfg(feature = "arrow")]
            Output::Arrow(mut writer) => writer.finish().map_err(arrow_failure),
        }
    }
}

#[cfg(feature = "arrow")]
fn arrow_failure(cause: arrow_schema::ArrowError) -> Error {
    Error::output(match cause {
        arrow_schema::ArrowError::IoError(_, cause) => cause,
        other => std::io::Error::other(other),
    })
}
