//! The export as Parquet.
//!
//! The scan's threads turn rows into columns. Once those fill a row group, its columns are encoded
//! side by side, so memory does not grow with the ledger.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnDescPtr;
use rayon::prelude::*;

use super::record::{COLUMNS, Record, Value, command_line, record};
use crate::base::sync::pool_for;
use crate::error::{Error, Result};
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Line, Visitor};

const TEAM_FIELD: &str = "optional binary team (STRING);";
const FIELDS: &str = "
    required int64 line;
    optional int64 time (TIMESTAMP(MICROS,true));
    optional binary agent (STRING);
    optional binary action (STRING);
    optional binary command (STRING);
    optional int64 exit;
    optional int64 duration_ms;
    optional boolean failed;
    optional int64 bytes;
    optional binary path (STRING);
    optional binary reason (STRING);
    optional group argv (LIST) { repeated group list { required binary element (STRING); } }
    optional group undeclared_writes (LIST) { repeated group list { required binary element (STRING); } }
    optional boolean survivors_killed;
    optional binary purpose (STRING);
    optional group gates (LIST) { repeated group list { required group element {
        required binary gate (STRING);
        optional int64 exit;
        optional int64 duration_ms;
    } } }
    optional binary base (STRING);
    optional binary new (STRING);
    optional binary sid (STRING);
    optional binary grant (STRING);
    optional binary confined (STRING);
    optional binary dispatch (STRING);
";
/// Without this, pandas reads booleans among nulls as objects, and `~` then gives -1 or -2.
const FOR_PANDAS: &str = r#"{"index_columns": [], "column_indexes": [], "columns": [
    {"name": "failed", "field_name": "failed",
     "pandas_type": "bool", "numpy_type": "boolean", "metadata": null},
    {"name": "survivors_killed", "field_name": "survivors_killed",
     "pandas_type": "bool", "numpy_type": "boolean", "metadata": null}]}"#;
/// The start of the year 1, in microseconds. Python fails on an earlier time, so that is left null.
const EARLIEST_TIME: i64 = -62_135_596_800_000_000;
/// The number of leaves of [`FIELDS`]. Each column is one, except that `gates` is three.
const LEAVES: usize = COLUMNS.len() + 2;
const ROW_GROUP_BYTES: usize = 24 << 20;

// A value's definition level counts the optional and repeated steps to it that are present.
const ABSENT: i16 = 0;
/// A plain value, or an empty list.
const PRESENT: i16 = 1;
const ITEM: i16 = 2;
const ITEM_MEMBER: i16 = 3;

/// One chunk's values of one leaf of the schema.
#[derive(Default)]
pub(super) struct Column {
    definitions: Vec<i16>,
    /// In a list, 0 for a record's first item and 1 for the others.
    repetitions: Vec<i16>,
    /// The integers or booleans, or else where each text ends.
    numbers: Vec<i64>,
    text: Vec<u8>,
}

impl Column {
    fn push_levels(&mut self, definition: i16, item: usize) {
        self.definitions.push(definition);
        self.repetitions.push(i16::from(item > 0));
    }

    /// `definition` is the level of a number that is there.
    fn push_number(&mut self, number: Option<i64>, definition: i16, item: usize) {
        self.push_levels(definition - i16::from(number.is_none()), item);
        self.numbers.extend(number);
    }

    fn push_text(&mut self, definition: i16, item: usize, write: impl FnOnce(&mut Vec<u8>)) {
        self.push_levels(definition, item);
        write(&mut self.text);
        self.numbers.push(self.text.len() as i64);
    }

    fn bytes(&self) -> usize {
        4 * self.definitions.len() + 8 * self.numbers.len() + self.text.len()
    }

    /// An empty column with room for as much as this one has.
    fn successor(&self) -> Self {
        Self {
            definitions: Vec::with_capacity(self.definitions.len() * 9 / 8),
            repetitions: Vec::with_capacity(self.repetitions.len() * 9 / 8),
            numbers: Vec::with_capacity(self.numbers.len() * 9 / 8),
            text: Vec::with_capacity(self.text.len() * 9 / 8),
        }
    }
}

/// Adds a value to the first of `leaves`, or to the first three for the gates.
#[inline(always)]
fn push_value(leaves: &mut [Column], value: Value) {
    let integer = |digits: Json| digits.text().parse().ok();
    let leaf = &mut leaves[0];
    match value {
        Value::Line(line) => leaf.push_number(Some(line as i64), PRESENT, 0),
        Value::Time(_, time) => {
            let time = time.map(|time| time.unix_microseconds());
            leaf.push_number(time.filter(|time| *time >= EARLIEST_TIME), PRESENT, 0)
        }
        Value::Integer(digits) => leaf.push_number(integer(digits), PRESENT, 0),
        Value::Bool(truth) => leaf.push_number(Some(truth.into()), PRESENT, 0),
        Value::Text(text) => leaf.push_text(PRESENT, 0, |out| string::push_decoded(out, text)),
        Value::Command(argv) => {
            leaf.push_text(PRESENT, 0, |out| out.extend_from_slice(command_line(argv).as_bytes()))
        }
        Value::Texts(Json(b"[]")) => leaf.push_levels(PRESENT, 0),
        Value::Texts(list) => {
            for (index, item) in list.items().enumerate() {
                leaf.push_text(ITEM, index, |out| match item.raw_str() {
                    Some(text) => string::push_decoded(out, text),
                    None => out.extend_from_slice(item.0),
                });
            }
        }
        Value::Gates(row) if row.gates().next().is_none() => {
            leaves.iter_mut().for_each(|leaf| leaf.push_levels(PRESENT, 0))
        }
        Value::Gates(row) => {
            for (index, gate) in row.gates().enumerate() {
                leaves[0].push_text(ITEM, index, |out| string::push_decoded(out, gate.name));
                leaves[1].push_number(gate.exit.and_then(integer), ITEM_MEMBER, index);
                leaves[2].push_number(gate.duration_ms.map(|ms| ms as i64), ITEM_MEMBER, index);
            }
        }
    }
}

pub(super) struct Shredder<'a> {
    team: Option<&'a str>,
    /// The team's comes first, if there is one.
    leaves: Vec<Column>,
}

impl Visitor for Shredder<'_> {
    fn visit(&mut self, line: &Line) {
        self.push(&record(line));
    }
}

impl<'a> Shredder<'a> {
    pub(super) fn new(team: Option<&'a str>) -> Self {
        let leaves = std::iter::repeat_with(Column::default).take(LEAVES + team.iter().len());
        Self { team, leaves: leaves.collect() }
    }

    fn push(&mut self, record: &Record) {
        if let Some(team) = self.team {
            self.leaves[0].push_text(PRESENT, 0, |out| out.extend_from_slice(team.as_bytes()));
        }
        let mut rest = &mut self.leaves[self.team.iter().len()..];
        for (column, value) in COLUMNS.iter().zip(record) {
            let leaves;
            (leaves, rest) = rest.split_at_mut(if *column == "gates" { 3 } else { 1 });
            match *value {
                Some(value) => push_value(leaves, value),
                None => leaves.iter_mut().for_each(|leaf| leaf.push_levels(ABSENT, 0)),
            }
        }
    }
}

impl Batcher for Shredder<'_> {
    type Batch = Vec<Column>;

    fn take_batch(&mut self) -> Self::Batch {
        let next = self.leaves.iter().map(Column::successor).collect();
        std::mem::replace(&mut self.leaves, next)
    }
}

pub(super) struct RowGroupWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    /// By leaf, the chunks that are not yet written.
    waiting: Vec<Vec<Column>>,
    waiting_bytes: usize,
    pool: Option<rayon::ThreadPool>,
}

impl<W: Write + Send> RowGroupWriter<W> {
    pub(super) fn new(output: W, has_teams: bool) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_key_value_metadata(Some(vec![KeyValue::new(
                "pandas".into(),
                FOR_PANDAS.to_owned(),
            )]))
            .set_statistics_enabled(EnabledStatistics::Chunk);
        for seldom_repeated in ["line", "time", "base", "new", "sid", "dispatch"] {
            properties = properties.set_column_dictionary_enabled(seldom_repeated.into(), false);
        }
        let message =
            format!("message row {{ {} {FIELDS} }}", if has_teams { TEAM_FIELD } else { "" });
        let file = parse_message_type(&message)
            .and_then(|schema| {
                SerializedFileWriter::new(output, schema.into(), Arc::new(properties.build()))
            })
            .map_err(write_failure)?;
        let waiting =
            std::iter::repeat_with(Vec::new).take(file.schema_descr().num_columns()).collect();
        Ok(Self { file, waiting, waiting_bytes: 0, pool: None })
    }

    /// Encodes on so many threads from now on, unless it has some already.
    pub(super) fn use_threads(&mut self, threads: usize) {
        if self.pool.is_none() {
            self.pool = pool_for(threads.min(LEAVES));
        }
    }

    pub(super) fn add(&mut self, batch: Vec<Column>) -> Result<()> {
        if batch[0].definitions.is_empty() {
            return Ok(());
        }
        for (waiting, column) in self.waiting.iter_mut().zip(batch) {
            self.waiting_bytes += column.bytes();
            waiting.push(column);
        }
        if self.waiting_bytes < ROW_GROUP_BYTES {
            Ok(())
        } else {
            self.flush().map_err(write_failure)
        }
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.flush().and_then(|()| self.file.close()).map(drop).map_err(write_failure)
    }

    fn flush(&mut self) -> ParquetResult<()> {
        if std::mem::take(&mut self.waiting_bytes) == 0 {
            return Ok(());
        }
        let leaves: Vec<_> = self
            .file
            .schema_descr()
            .columns()
            .iter()
            .cloned()
            .zip(self.waiting.iter_mut().map(std::mem::take))
            .collect();
        let properties = self.file.properties().clone();
        let encode_leaf = |(leaf, chunks)| encode(leaf, chunks, properties.clone());
        let encoded: ParquetResult<Vec<_>> = match &self.pool {
            Some(pool) => {
                pool.install(|| leaves.into_par_iter().with_max_len(1).map(encode_leaf).collect())
            }
            None => leaves.into_iter().map(encode_leaf).collect(),
        };
        let mut row_group = self.file.next_row_group()?;
        for (pages, summary) in encoded? {
            row_group.append_column(&pages, summary)?;
        }
        row_group.close().map(drop)
    }
}

fn encode(
    leaf: ColumnDescPtr,
    chunks: Vec<Column>,
    properties: WriterPropertiesPtr,
) -> ParquetResult<(Bytes, ColumnCloseResult)> {
    let mut pages = TrackedWrite::new(Vec::new());
    let mut writer =
        get_column_writer(leaf, properties, Box::new(SerializedPageWriter::new(&mut pages)));
    for Column { definitions, repetitions, numbers, text } in chunks {
        let (definitions, repetitions) = (Some(&definitions[..]), Some(&repetitions[..]));
        match &mut writer {
            ColumnWriter::Int64ColumnWriter(writer) => {
                writer.write_batch(&numbers, definitions, repetitions)
            }
            ColumnWriter::BoolColumnWriter(writer) => {
                let truths: Vec<_> = numbers.iter().map(|number| *number != 0).collect();
                writer.write_batch(&truths, definitions, repetitions)
            }
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                let (text, mut start) = (Bytes::from(text), 0);
                let slice = |end: &i64| {
                    ByteArray::from(
                        text.slice(std::mem::replace(&mut start, *end as usize)..*end as usize),
                    )
                };
                writer.write_batch(
                    &numbers.iter().map(slice).collect::<Vec<_>>(),
                    definitions,
                    repetitions,
                )
            }
            _ => unreachable!("the schema has no other type"),
        }?;
    }
    let summary = writer.close()?;
    Ok((pages.into_inner()?.into(), summary))
}

fn write_failure(cause: ParquetError) -> Error {
    Error::output(match cause {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |cause| *cause)
        }
        other => io::Error::other(other),
    })
}
