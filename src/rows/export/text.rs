//! Writes a record batch as CSV or as JSON lines.
//!
//! Each column is searched once for anything to escape, and most cells are then only copied.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, RecordBatch, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, FieldRef, Fields, Schema};

use crate::base::text::{any_byte, is_formula_start, is_special_in_csv, owned_text, push_csv_text};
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
    let push_commas = |out: &mut Vec<u8>, count: usize| {
        out.extend_from_slice(&[b','; 32]);
        out.truncate(out.len() - 32 + count);
    };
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
    let members = Member::each(batch.schema_ref().fields(), batch.columns());
    let keys: usize = members.iter().map(|member| member.key_length + "null,".len()).sum();
    let mut out = Vec::with_capacity(batch.get_array_memory_size() + keys * batch.num_rows());
    for row in 0..batch.num_rows() {
        push_object(&members, row, &mut out);
        out.push(b'\n');
    }
    out
}

#[derive(Clone, Copy)]
enum Syntax {
    Csv,
    Json,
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

/// A column as a member of JSON objects.
struct Member<'a> {
    /// `"key":null,` and then spaces. A copy of a fixed length needs no call, and what is too much is cut off again.
    when_null: [u8; 32],
    /// With the quotes and the colon.
    key_length: usize,
    cells: Cells<'a>,
}

impl<'a> Member<'a> {
    fn each(fields: &Fields, arrays: &'a [ArrayRef]) -> Vec<Self> {
        let member = |(field, array): (&FieldRef, &'a ArrayRef)| Self {
            when_null: *format!("{:32}", format!("\"{}\":null,", field.name()))
                .as_bytes()
                .first_chunk()
                .expect("it is padded"),
            key_length: field.name().len() + "\"\":".len(),
            cells: Cells::of(array, Syntax::Json),
        };
        fields.iter().zip(arrays).map(member).collect()
    }
}

struct Texts<'a> {
    array: &'a StringArray,
    /// Whether each has nothing to escape.
    is_plain: Vec<bool>,
}

impl<'a> Texts<'a> {
    fn of(array: &'a StringArray, is_special: impl Fn(u8) -> bool) -> Self {
        const BLOCK: usize = 64;
        let (bytes, offsets) = (array.value_data(), array.value_offsets());
        let (mut is_plain, mut at, mut row) = (vec![true; array.len()], 0, 0);
        while let Some(block) =
            bytes[at..].chunks(BLOCK).position(|block| any_byte(block, &is_special))
        {
            at += block * BLOCK;
            at += bytes[at..].iter().take_while(|byte| !is_special(**byte)).count();
            row += offsets[row + 1..].iter().take_while(|end| **end as usize <= at).count();
            (is_plain[row], at) = (false, offsets[row + 1] as usize);
        }
        Self { array, is_plain }
    }

    #[inline(always)]
    fn if_plain(&self, row: usize) -> Option<&'a [u8]> {
        self.is_plain[row].then(|| self.array.value(row).as_bytes())
    }
}

fn push_object(members: &[Member], row: usize, out: &mut Vec<u8>) {
    out.push(b'{');
    for Member { when_null, key_length, cells } in members {
        let value_start = out.len() + key_length;
        out.extend_from_slice(when_null);
        if cells.has(row) {
            out.truncate(value_start);
            cells.push_json(row, out);
            out.push(b',');
        } else {
            out.truncate(value_start + "null,".len());
        }
    }
    out.pop();
    out.push(b'}');
}

#[inline(always)]
fn range_at(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

impl<'a> Cells<'a> {
    /// Whatever is inside a list is written as JSON.
    fn of(array: &'a dyn Array, syntax: Syntax) -> Self {
        let values = match array.data_type() {
            DataType::Int64 => Values::Integers(array.as_primitive::<Int64Type>().values()),
            DataType::Binary => Values::Digits(array.as_binary()),
            DataType::Boolean => Values::Truths(array.as_boolean()),
            DataType::Utf8 => Values::Texts(match syntax {
                Syntax::Csv => Texts::of(array.as_string(), is_special_in_csv),
                Syntax::Json => Texts::of(array.as_string(), |byte| !string::is_plain(byte)),
            }),
            DataType::List(_) => {
                let lists = array.as_list();
                Values::Lists(lists.value_offsets(), Self::of(lists.values(), Syntax::Json).into())
            }
            DataType::Struct(fields) => {
                Values::Objects(Member::each(fields, array.as_struct().columns()))
            }
            other => unreachable!("no builder makes {other} for text"),
        };
        Self { presence: array.nulls(), values }
    }

    #[inline(always)]
    fn has(&self, row: usize) -> bool {
        self.presence.is_none_or(|presence| presence.is_valid(row))
    }

    #[inline(always)]
    fn push_json(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Integers(values) => {
                out.extend_from_slice(itoa::Buffer::new().format(values[row]).as_bytes())
            }
            Values::Digits(values) => out.extend_from_slice(values.value(row)),
            Values::Truths(values) => {
                out.extend_from_slice(if values.value(row) { b"true" } else { b"false" })
            }
            Values::Texts(texts) => match texts.if_plain(row) {
                Some(text) => {
                    out.push(b'"');
                    out.extend_from_slice(text);
                    out.push(b'"');
                }
                None => string::push_quoted(out, texts.array.value(row)),
            },
            Values::Lists(offsets, items) => items.push_json_list(range_at(offsets, row), out),
            Values::Objects(members) => push_object(members, row, out),
        }
    }

    fn push_json_list(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        out.push(b'[');
        for row in rows.clone() {
            if row > rows.start {
                out.push(b',');
            }
            self.push_json(row, out);
        }
        out.push(b']');
    }

    #[inline(always)]
    fn push_csv(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Texts(texts) => match texts.if_plain(row) {
                Some(text) if !text.first().copied().is_some_and(is_formula_start) => {
                    out.extend_from_slice(text)
                }
                _ => push_csv_text(out, texts.array.value(row)),
            },
            Values::Lists(offsets, items) => items.push_csv_list(range_at(offsets, row), out),
            _ => self.push_json(row, out),
        }
    }

    /// A list is JSON text.
    fn push_csv_list(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        if rows.is_empty() {
            out.extend_from_slice(b"[]");
        } else if let Values::Texts(texts) = &self.values
            && texts.is_plain[rows.clone()].iter().all(|is_plain| *is_plain)
        {
            out.extend_from_slice(b"\"[\"\"");
            for row in rows {
                out.extend_from_slice(texts.array.value(row).as_bytes());
                out.extend_from_slice(b"\"\",\"\"");
            }
            out.truncate(out.len() - ",\"\"".len());
            out.extend_from_slice(b"]\"");
        } else {
            let mut json = Vec::with_capacity(256);
            self.push_json_list(rows, &mut json);
            push_csv_text(out, &owned_text(json));
        }
    }
}
