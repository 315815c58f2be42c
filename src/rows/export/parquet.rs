//! Writes record batches as Parquet. Once they fill a row group, its columns are encoded side by side,
//! so memory does not grow with the ledger.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use crate::base::sync::map_on;
use crate::error::{Error, Result};
use crate::ledger::Ledger;

const ROW_GROUP_BYTES: usize = 24 << 20;

pub(super) struct RowGroupWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    pool: Option<rayon::ThreadPool>,
}

impl<W: Write + Send> RowGroupWriter<W> {
    pub(super) fn new(output: W, schema: SchemaRef) -> Result<Self> {
        let metadata =
            schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_key_value_metadata(Some(metadata.collect()))
            .set_statistics_enabled(EnabledStatistics::None);
        // The least and the greatest of a free text let no reader skip a row group.
        for selective in
            ["team", "line", "time", "agent", "action", "exit", "duration_ms", "failed", "bytes"]
        {
            properties = properties
                .set_column_statistics_enabled(selective.into(), EnabledStatistics::Chunk);
        }
        for seldom_repeated in ["line", "time", "base", "new", "sid", "dispatch"] {
            properties = properties.set_column_dictionary_enabled(seldom_repeated.into(), false);
        }
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true)
            .with_schema_root("row".to_owned());
        let (file, factory) = ArrowWriter::try_new_with_options(output, schema.clone(), options)
            .and_then(ArrowWriter::into_serialized_writer)
            .map_err(write_failure)?;
        Ok(Self { file, factory, schema, waiting: Vec::new(), waiting_bytes: 0, pool: None })
    }

    /// Encodes on as many threads as `ledger` may use from now on, unless it has some already.
    pub(super) fn use_threads_of(&mut self, ledger: &Ledger) {
        if self.pool.is_none() {
            self.pool = ledger.pool(self.schema.fields().len());
        }
    }

    pub(super) fn add(&mut self, batch: RecordBatch) -> Result<()> {
        if batch.num_rows() > 0 {
            self.waiting_bytes += batch.get_array_memory_size();
            self.waiting.push(batch);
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
        let (batches, leaves) = (std::mem::take(&mut self.waiting), self.file.schema_descr());
        // A column has a writer for each of its leaves.
        let mut writers = Vec::from_iter(self.schema.fields().iter().map(|_| Vec::new()));
        for (leaf, writer) in self
            .factory
            .create_column_writers(self.file.flushed_row_groups().len())?
            .into_iter()
            .enumerate()
        {
            writers[leaves.get_column_root_idx(leaf)].push(writer);
        }
        let fields = self.schema.fields();
        let encoded = map_on(self.pool.as_ref(), writers, |column, mut writers| {
            for batch in &batches {
                let leaves = compute_leaves(&fields[column], batch.column(column))?;
                writers
                    .iter_mut()
                    .zip(&leaves)
                    .try_for_each(|(writer, leaf)| writer.write(leaf))?;
            }
            writers.into_iter().map(|writer| writer.close()).collect::<ParquetResult<Vec<_>>>()
        });
        let mut row_group = self.file.next_row_group()?;
        for chunks in encoded {
            chunks?.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut row_group))?;
        }
        row_group.close().map(drop)
    }
}

fn write_failure(cause: ParquetError) -> Error {
    Error::output(match cause {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |cause| *cause)
        }
        other => io::Error::other(other),
    })
}
