//! Writes a record batch as CSV or as JSON lines.
//!
//! Each column is searched once for anything to escape, and most cells are then only copied.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, RecordBatch, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, FieldRef, Fields, Schema};

use crate::base::text::{is_formula_start, push_csv_text, push_doubling_quotes};
use crate::ledger::json::string;

/// DuckDB and others guess the quote character from the first lines, so the last name is quoted to show it.
pub(super) fn csv_header(schema: &Schema) -> String {
    let mut names: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
    names.last_mut().into_iter().for_each(|last| *last = format!("\"{last}\""));
    names.join(",") + "\n"
}

pub(super) fn csv(batch: &RecordBatch) -> Vec<u8> {
    let columns: Vec<_> =
        batch.columns().iter().map(|array| Cells::of(array, Syntax::Csv)).collect();
    // A row has about half of the columns, so it goes only through those. There are fewer than 32.
    let mut present = vec![0_u32; batch.num_rows()];
    for (column, cells) in columns.iter().enumerate() {
        match cells.presence {
            Some(presence) => presence.valid_indices().for_each(|row| present[row] |= 1 << column),
            None => present.iter_mut().for_each(|present| *present |= 1 << column),
        }
    }
    let push_commas = |out: &mut Vec<u8>, count| push_part(out, &[b','; 32], 0..count);
    let mut out = Vec::with_capacity(batch.get_array_memory_size());
    for (row, mut present) in present.into_iter().enumerate() {
        let (start, mut column) = (out.len(), 0);
        while present != 0 {
            let next = present.trailing_zeros() as usize;
            push_commas(&mut out, next - column);
            columns[next].push_csv(row, &mut out);
            (column, present) = (next, present & (present - 1));
        }
        push_commas(&mut out, columns.len() - 1 - column);
        // Readers pass over an empty line.
        if out.len() == start {
            out.extend_from_slice(b"\"\"");
        }
        out.push(b'\n');
    }
    out
}

pub(super) fn jsonl(batch: &RecordBatch) -> Vec<u8> {
    let members = Member::each(batch.schema_ref().fields(), batch.columns(), Syntax::Json);
    let keys: usize = members.iter().map(|member| member.key_length + "null,".len()).sum();
    let mut out = Vec::with_capacity(batch.get_array_memory_size() + keys * batch.num_rows());
    for row in 0..batch.num_rows() {
        push_object(&members, row, &mut out);
        out.push(b'\n');
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Csv,
    Json,
    /// A list in CSV is JSON text, in which each quote is doubled.
    JsonInCsv,
}

/// One array, ready to be written.
struct Cells<'a> {
    presence: Option<&'a NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Integers(&'a [i64]),
    Digits(&'a BinaryArray),
    Truths(&'a BooleanArray),
    Texts(Texts<'a>),
    Lists(&'a [i32], Box<Cells<'a>>),
    Objects(Vec<Member<'a>>),
}

impl<'a> Cells<'a> {
    fn of(array: &'a dyn Array, syntax: Syntax) -> Self {
        let inside = if syntax == Syntax::Json { syntax } else { Syntax::JsonInCsv };
        let values = match array.data_type() {
            DataType::Int64 => Values::Integers(array.as_primitive::<Int64Type>().values()),
            DataType::Binary => Values::Digits(array.as_binary()),
            DataType::Boolean => Values::Truths(array.as_boolean()),
            DataType::Utf8 => Values::Texts(Texts::of(array.as_string(), syntax)),
            DataType::List(_) => {
                let lists = array.as_list();
                Values::Lists(lists.value_offsets(), Self::of(lists.values(), inside).into())
            }
            DataType::Struct(fields) => {
                Values::Objects(Member::each(fields, array.as_struct().columns(), inside))
            }
            other => unreachable!("no builder makes {other} for text"),
        };
        Self { presence: array.nulls(), values }
    }

    #[inline(always)]
    fn push(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Integers(values) => {
                out.extend_from_slice(itoa::Buffer::new().format(values[row]).as_bytes())
            }
            Values::Digits(values) => {
                push_part(out, values.value_data(), range_at(values.value_offsets(), row))
            }
            Values::Truths(values) if values.value(row) => out.extend_from_slice(b"true"),
            Values::Truths(_) => out.extend_from_slice(b"false"),
            Values::Texts(texts) => texts.push(row, out),
            Values::Lists(offsets, items) => items.push_list(range_at(offsets, row), out),
            Values::Objects(members) => push_object(members, row, out),
        }
    }

    fn push_list(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        out.push(b'[');
        for row in rows.clone() {
            self.push(row, out);
            out.push(b',');
        }
        out.truncate(out.len() - usize::from(!rows.is_empty()));
        out.push(b']');
    }

    #[inline(always)]
    fn push_csv(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Lists(offsets, _) if range_at(offsets, row).is_empty() => {
                out.extend_from_slice(b"[]")
            }
            Values::Lists(offsets, items) => {
                out.push(b'"');
                items.push_list(range_at(offsets, row), out);
                out.push(b'"');
            }
            _ => self.push(row, out),
        }
    }
}

/// A column as a member of JSON objects.
struct Member<'a> {
    /// `"key":null,` and then spaces.
    when_null: [u8; 32],
    /// With the quotes and the colon.
    key_length: usize,
    cells: Cells<'a>,
}

impl<'a> Member<'a> {
    fn each(fields: &Fields, arrays: &'a [ArrayRef], syntax: Syntax) -> Vec<Self> {
        let quote = if syntax == Syntax::JsonInCsv { "\"\"" } else { "\"" };
        let member = |(field, array): (&FieldRef, &'a ArrayRef)| {
            let key = format!("{quote}{}{quote}:", field.name());
            let when_null =
                *format!("{key}{:32}", "null,").as_bytes().first_chunk().expect("it is padded");
            Self { when_null, key_length: key.len(), cells: Cells::of(array, syntax) }
        };
        fields.iter().zip(arrays).map(member).collect()
    }
}

fn push_object(members: &[Member], row: usize, out: &mut Vec<u8>) {
    out.push(b'{');
    for Member { when_null, key_length, cells } in members {
        if cells.presence.is_none_or(|presence| presence.is_valid(row)) {
            push_part(out, when_null, 0..*key_length);
            cells.push(row, out);
            out.push(b',');
        } else {
            push_part(out, when_null, 0..key_length + "null,".len());
        }
    }
    out.pop();
    out.push(b'}');
}

struct Texts<'a> {
    array: &'a StringArray,
    syntax: Syntax,
    /// For each, how many quotes it needs on each side. `None` if it needs more than that.
    quotes: Vec<Option<u8>>,
}

impl<'a> Texts<'a> {
    fn of(array: &'a StringArray, syntax: Syntax) -> Self {
        let (bytes, offsets) = (array.value_data(), array.value_offsets());
        let usual = match syntax {
            Syntax::Csv => 0,
            Syntax::Json => 1,
            Syntax::JsonInCsv => 2,
        };
        let mut quotes = vec![Some(usual); array.len()];
        let mut mark = |needed: Option<u8>, find: fn(&[u8]) -> Option<usize>| {
            let (mut at, mut row) = (0, 0);
            while let Some(step) = find(&bytes[at..]) {
                row +=
                    offsets[row + 1..].iter().take_while(|end| **end as usize <= at + step).count();
                (quotes[row], at) = (needed, offsets[row + 1] as usize);
            }
        };
        if syntax == Syntax::Csv {
            mark(Some(1), |bytes| memchr::memchr2(b',', b';', bytes));
        }
        mark(None, |bytes| {
            Some(string::plain_length(bytes)).filter(|length| *length < bytes.len())
        });
        Self { array, syntax, quotes }
    }

    #[inline(always)]
    fn push(&self, row: usize, out: &mut Vec<u8>) {
        let (bytes, text) = (self.array.value_data(), range_at(self.array.value_offsets(), row));
        let is_formula = || !text.is_empty() && is_formula_start(bytes[text.start]);
        let Some(quotes) = self.quotes[row].filter(|_| self.syntax != Syntax::Csv || !is_formula())
        else {
            return self.push_escaped(self.array.value(row), out);
        };
        push_part(out, &[b'"'; 32], 0..quotes.into());
        push_part(out, bytes, text);
        push_part(out, &[b'"'; 32], 0..quotes.into());
    }

    #[inline(never)]
    fn push_escaped(&self, text: &str, out: &mut Vec<u8>) {
        match self.syntax {
            Syntax::Csv => push_csv_text(out, text),
            Syntax::Json => string::push_quoted(out, text),
            Syntax::JsonInCsv => {
                let mut json = Vec::with_capacity(2 * text.len());
                string::push_quoted(&mut json, text);
                push_doubling_quotes(out, &json);
            }
        }
    }
}

#[inline(always)]
fn range_at(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// A copy of a fixed length needs no call and no branch on the length, so a short part takes the bytes
/// after it along, and those are cut off again.
#[inline(always)]
fn push_part(out: &mut Vec<u8>, bytes: &[u8], part: Range<usize>) {
    let end = out.len() + part.len();
    match bytes[part.start..].first_chunk::<32>() {
        Some(window) if part.len() <= window.len() => out.extend_from_slice(window),
        _ => out.extend_from_slice(&bytes[part]),
    }
    out.truncate(end);
}
