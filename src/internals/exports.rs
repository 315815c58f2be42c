//! Holds each format of an export to its plain twin, and a log to one that keeps no excerpt.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, TimestampMicrosecondType};
use arrow_ipc::reader::StreamReader;
use arrow_schema::DataType;

use super::agreement::Tuning;
use super::jobs::logged;
use super::plain_export::{Cell, Record, record};
use super::plain_json::{Object, parse_object};
use super::plain_verifier::lines;
use crate::base::secret::unmasked;
use crate::rows::{Columns, ExportFormat, LogOptions, RecordWriter};
use crate::{Filter, Ledger};

/// Each of the `choices` picks a column. Without any, it is all of them.
pub fn assert_exports_agree(text: &[u8], choices: &[u8], tuning: Tuning) {
    let ledger = tuning.apply(Ledger::from_bytes(text));
    let all = Vec::from_iter(record(0, &Object::new(), false).into_iter().map(|(name, _)| name));
    let typed =
        Vec::from_iter(choices.iter().map(|choice| all[usize::from(*choice) % all.len()].clone()));
    let mut names = if typed.is_empty() { all } else { typed.clone() };
    names = names
        .iter()
        .enumerate()
        .filter(|(at, name)| !names[..*at].contains(name))
        .map(|(_, name)| name.clone())
        .collect();
    let records = |is_typed| -> Vec<Record> {
        let rows = lines(text)
            .into_iter()
            .zip(1..)
            .filter_map(|(line, number)| Some(record(number, &parse_object(line)?, is_typed)));
        rows.map(|whole| {
            names
                .iter()
                .filter_map(|name| whole.iter().find(|(own, _)| own == name).cloned())
                .collect()
        })
        .collect()
    };
    let export = |format| {
        let mut output = Vec::new();
        let columns = Columns::named(&typed, false).expect("known names");
        let mut writer =
            RecordWriter::new(format, columns, &mut output).expect("a Vec accepts any bytes");
        unmasked(|| writer.add(&ledger, &Filter::default(), "")).expect("bytes in memory");
        writer.finish().expect("a Vec accepts any bytes");
        output
    };
    let as_text = |format| String::from_utf8(export(format)).expect("UTF-8");

    let jsonl: String =
        records(false).into_iter().map(|record| Cell::Object(record).json() + "\n").collect();
    assert_eq!(as_text(ExportFormat::Jsonl), jsonl);

    let csv_line = |record: Record| match Vec::from_iter(record.iter().map(|(_, cell)| cell.csv()))
        .join(",")
    {
        line if line.is_empty() => "\"\"\n".to_owned(),
        line => line + "\n",
    };
    let csv = as_text(ExportFormat::Csv);
    let (header, body) = csv.split_once('\n').expect("a header");
    assert_eq!(
        (header.replace('"', ""), body),
        (names.join(","), &*String::from_iter(records(false).into_iter().map(csv_line)))
    );

    let (stream, mut read) = (export(ExportFormat::Arrow), Vec::new());
    for batch in StreamReader::try_new(&stream[..], None).expect("a stream") {
        let table = arrow_array::StructArray::from(batch.expect("a batch"));
        read.extend((0..table.len()).map(|row| cell_of(&table, row)));
    }
    assert_eq!(read, Vec::from_iter(records(true).into_iter().map(Cell::Object)));
}

fn cell_of(array: &dyn Array, row: usize) -> Cell {
    match array.data_type() {
        _ if array.is_null(row) => Cell::Null,
        DataType::Int64 => Cell::Bare(array.as_primitive::<Int64Type>().value(row).to_string()),
        DataType::Timestamp(..) => {
            Cell::Bare(array.as_primitive::<TimestampMicrosecondType>().value(row).to_string())
        }
        DataType::Boolean => Cell::Bare(array.as_boolean().value(row).to_string()),
        DataType::Utf8 => Cell::Text(array.as_string::<i32>().value(row).to_owned()),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            Cell::List((0..items.len()).map(|item| cell_of(&items, item)).collect())
        }
        _ => {
            let members = array.as_struct().fields().iter().zip(array.as_struct().columns());
            Cell::Object(
                members.map(|(field, array)| (field.name().clone(), cell_of(array, row))).collect(),
            )
        }
    }
}

/// The `choice` picks a filter and a format. A log of the last rows keeps no excerpt.
pub fn assert_logs_agree(text: &[u8], choice: u8, tuning: Tuning) {
    let (ledger, mut options) = (tuning.apply(Ledger::from_bytes(text)), LogOptions::default());
    match choice / 2 % 5 {
        0 => options.failed = true,
        1 => options.unfinished = true,
        2 => options.filter.agents = vec!["a".to_owned()],
        3 => options.filter.lines = "3-6".parse().ok(),
        _ => {}
    }
    let all_again = LogOptions { last: Some(u64::MAX), ..options.clone() };
    assert_eq!(
        logged(&ledger, &options, choice % 2 == 1),
        logged(&ledger, &all_again, choice % 2 == 1)
    );
}
