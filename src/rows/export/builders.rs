//! Collect one chunk's values of a column, and make an Arrow array of them.
//!
//! Most of a row's columns are absent. So unlike Arrow's own builders, these are told only of the values
//! that are there, each with its place.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Int64Array, ListArray, StringArray, StructArray,
    TimestampMicrosecondArray,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::Field;

use crate::base::arena::successor;
use crate::base::time::Time;
use crate::ledger::json::{Json, string};
use crate::ledger::row::{Gate, Words};
use crate::rows::command::push_command;

/// The start of the year 1, in microseconds. Python fails on an earlier time, so that is left null.
const EARLIEST_TIME: i64 = -62_135_596_800_000_000;

/// How times and exit codes are kept, which may be anything in a ledger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// As timestamps and 64-bit integers. One that is neither is null.
    Typed,
    /// As the row has them: a time as text, and the digits of an exit code as bytes.
    Verbatim,
}

pub(super) trait Builder: Default {
    /// The array of so many places. The builder is then empty again.
    fn take(&mut self, length: usize, spelling: Spelling) -> ArrayRef;
}

/// A list that has a zero wherever nothing was put.
#[derive(Default)]
struct Sparse<T>(Vec<T>);

impl<T: Copy + Default> Sparse<T> {
    #[inline(always)]
    fn at(&mut self, index: usize) -> &mut T {
        if index >= self.0.len() {
            self.grow(index);
        }
        &mut self.0[index]
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.0.resize((2 * index + 1).max(self.0.capacity()), T::default());
    }

    fn take(&mut self, length: usize) -> Vec<T> {
        self.0.resize(length, T::default());
        let next = successor(&self.0);
        std::mem::replace(&mut self.0, next)
    }
}

#[derive(Default)]
struct Bits(Sparse<u8>);

impl Bits {
    #[inline(always)]
    fn set(&mut self, index: usize, bit: bool) {
        *self.0.at(index / 8) |= u8::from(bit) << (index % 8);
    }

    fn take(&mut self, length: usize) -> BooleanBuffer {
        BooleanBuffer::new(self.0.take(length.div_ceil(8)).into(), 0, length)
    }

    fn take_as_presence(&mut self, length: usize) -> Option<NullBuffer> {
        Some(NullBuffer::new(self.take(length))).filter(|presence| presence.null_count() > 0)
    }
}

/// Where each text or list ends that is there. A chunk has at most one long line, so the offsets fit.
#[derive(Default)]
struct Ends {
    offsets: Sparse<i32>,
    presence: Bits,
}

impl Ends {
    #[inline(always)]
    fn set(&mut self, index: usize, end: usize) {
        *self.offsets.at(index + 1) = end as i32;
        self.presence.set(index, true);
    }

    fn take(&mut self, length: usize) -> (Vec<i32>, Option<NullBuffer>) {
        let (mut offsets, mut last) = (self.offsets.take(length + 1), 0);
        let presence = self.presence.take_as_presence(length);
        // An absent value ends where the one before it does.
        if presence.as_ref().is_some_and(|presence| presence.null_count() < length) {
            for offset in &mut offsets {
                last = last.max(*offset);
                *offset = last;
            }
        }
        (offsets, presence)
    }
}

#[derive(Default)]
pub(super) struct Integers {
    values: Sparse<i64>,
    presence: Bits,
}

impl Integers {
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, value: i64, _: Spelling) {
        *self.values.at(index) = value;
        self.presence.set(index, true);
    }

    fn take_integers(&mut self, length: usize) -> Int64Array {
        Int64Array::new(self.values.take(length).into(), self.presence.take_as_presence(length))
    }
}

impl Builder for Integers {
    fn take(&mut self, length: usize, _: Spelling) -> ArrayRef {
        Arc::new(self.take_integers(length))
    }
}

#[derive(Default)]
pub(super) struct Truths {
    values: Bits,
    presence: Bits,
}

impl Truths {
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, value: bool, _: Spelling) {
        self.values.set(index, value);
        self.presence.set(index, true);
    }
}

impl Builder for Truths {
    fn take(&mut self, length: usize, _: Spelling) -> ArrayRef {
        Arc::new(BooleanArray::new(
            self.values.take(length),
            self.presence.take_as_presence(length),
        ))
    }
}

/// Strings of bytes, one after the other.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    ends: Ends,
}

impl Strings {
    #[inline(always)]
    fn set(&mut self, index: usize, value: &[u8]) {
        self.bytes.extend_from_slice(value);
        self.ends.set(index, self.bytes.len());
    }

    fn take(&mut self, length: usize) -> (Vec<i32>, Vec<u8>, Option<NullBuffer>) {
        let ((offsets, presence), next) = (self.ends.take(length), successor(&self.bytes));
        (offsets, std::mem::replace(&mut self.bytes, next), presence)
    }
}

fn text_array(offsets: Vec<i32>, bytes: Vec<u8>, presence: Option<NullBuffer>) -> ArrayRef {
    let (offsets, bytes) = (OffsetBuffer::new(offsets.into()), Buffer::from_vec(bytes));
    let array = StringArray::try_new(offsets.clone(), bytes.clone(), presence.clone());
    // It is UTF-8 unless mapped bytes were changed after they were checked.
    let as_ascii = || bytes.iter().map(|byte| if byte.is_ascii() { *byte } else { b'?' }).collect();
    Arc::new(array.unwrap_or_else(|_| StringArray::new(offsets, as_ascii(), presence)))
}

/// It takes text in canonical form, which needs no decoding unless it has a backslash.
#[derive(Default)]
pub(super) struct Texts(Strings);

impl Texts {
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, canonical: &[u8], _: Spelling) {
        self.0.set(index, canonical);
    }
}

impl Builder for Texts {
    fn take(&mut self, length: usize, _: Spelling) -> ArrayRef {
        let (mut offsets, canonical, presence) = self.0.take(length);
        let escape_from = |at: usize| {
            memchr::memchr(b'\\', &canonical[at..]).map_or(usize::MAX, |step| at + step)
        };
        let mut escape = escape_from(0);
        if escape == usize::MAX {
            return text_array(offsets, canonical, presence);
        }
        let (mut decoded, mut copied, mut start) = (Vec::with_capacity(canonical.len()), 0, 0);
        for offset in &mut offsets {
            let end = *offset as usize;
            if escape < end {
                decoded.extend_from_slice(&canonical[copied..start]);
                string::push_decoded(&mut decoded, &canonical[start..end]);
                (copied, escape) = (end, escape_from(end));
            }
            (*offset, start) = ((decoded.len() + end - copied) as i32, end);
        }
        decoded.extend_from_slice(&canonical[copied..]);
        text_array(offsets, decoded, presence)
    }
}

#[derive(Default)]
pub(super) struct Commands {
    lines: Strings,
    /// The last `argv`, and where its line starts. A run has that of its start.
    last: (Vec<u8>, usize),
}

impl Commands {
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, argv: Words, _: Spelling) {
        let (Strings { bytes, ends }, (last_argv, last_start)) = (&mut self.lines, &mut self.last);
        let start = bytes.len();
        if argv.all() == last_argv {
            bytes.extend_from_within(*last_start..);
        } else {
            push_command(bytes, argv);
            argv.all().clone_into(last_argv);
        }
        *last_start = start;
        ends.set(index, bytes.len());
    }
}

impl Builder for Commands {
    fn take(&mut self, length: usize, _: Spelling) -> ArrayRef {
        let (offsets, bytes, presence) = self.lines.take(length);
        self.last = Default::default();
        text_array(offsets, bytes, presence)
    }
}

#[derive(Default)]
pub(super) struct Times {
    typed: Integers,
    verbatim: Texts,
}

impl Times {
    /// It takes the text, and the instant if that can be read.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        index: usize,
        (text, time): (&[u8], Option<Time>),
        spelling: Spelling,
    ) {
        if spelling == Spelling::Verbatim {
            self.verbatim.set(index, text, spelling);
        } else if let Some(time @ EARLIEST_TIME..) = time.map(Time::unix_microseconds) {
            self.typed.set(index, time, spelling);
        }
    }
}

impl Builder for Times {
    fn take(&mut self, length: usize, spelling: Spelling) -> ArrayRef {
        if spelling == Spelling::Verbatim {
            return self.verbatim.take(length, spelling);
        }
        let times: TimestampMicrosecondArray = self.typed.take_integers(length).reinterpret_cast();
        Arc::new(times.with_timezone("UTC"))
    }
}

#[derive(Default)]
pub(super) struct ExitCodes {
    typed: Integers,
    verbatim: Strings,
}

impl ExitCodes {
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, digits: Json, spelling: Spelling) {
        if spelling == Spelling::Verbatim {
            self.verbatim.set(index, digits.0);
        } else if let Some(code) = digits.integer() {
            self.typed.set(index, code, spelling);
        }
    }
}

impl Builder for ExitCodes {
    fn take(&mut self, length: usize, spelling: Spelling) -> ArrayRef {
        if spelling == Spelling::Typed {
            return self.typed.take(length, spelling);
        }
        let (offsets, digits, presence) = self.verbatim.take(length);
        Arc::new(BinaryArray::new(OffsetBuffer::new(offsets.into()), digits.into(), presence))
    }
}

/// What a list can hold.
pub(super) trait Items: Builder {
    type Item<'a>;

    fn set_item(&mut self, index: usize, item: Self::Item<'_>, spelling: Spelling);
}

impl Items for Texts {
    type Item<'a> = Json<'a>;

    /// An item that is no string is given as its JSON.
    #[inline(always)]
    fn set_item(&mut self, index: usize, item: Json, spelling: Spelling) {
        match item.raw_str() {
            Some(text) => self.set(index, text, spelling),
            None => self.set(index, &string::encode(&item.text()), spelling),
        }
    }
}

#[derive(Default)]
pub(super) struct Gates {
    names: Texts,
    exits: ExitCodes,
    durations: Integers,
}

impl Items for Gates {
    type Item<'a> = Gate<'a>;

    #[inline(always)]
    fn set_item(&mut self, index: usize, gate: Gate, spelling: Spelling) {
        self.names.set(index, gate.name, spelling);
        gate.exit.into_iter().for_each(|exit| self.exits.set(index, exit, spelling));
        gate.duration_ms
            .into_iter()
            .for_each(|ms| self.durations.set(index, ms.cast_signed(), spelling));
    }
}

impl Builder for Gates {
    fn take(&mut self, length: usize, spelling: Spelling) -> ArrayRef {
        let member = |name, array: ArrayRef, is_optional| {
            (Arc::new(Field::new(name, array.data_type().clone(), is_optional)), array)
        };
        Arc::new(StructArray::from(vec![
            member("gate", self.names.take(length, spelling), false),
            member("exit", self.exits.take(length, spelling), true),
            member("duration_ms", self.durations.take(length, spelling), true),
        ]))
    }
}

#[derive(Default)]
pub(super) struct Lists<B> {
    items: B,
    item_count: usize,
    ends: Ends,
}

impl<B: Items> Lists<B> {
    #[inline(always)]
    pub(super) fn set<'a>(
        &mut self,
        index: usize,
        items: impl Iterator<Item = B::Item<'a>>,
        spelling: Spelling,
    ) {
        for item in items {
            self.items.set_item(self.item_count, item, spelling);
            self.item_count += 1;
        }
        self.ends.set(index, self.item_count);
    }
}

impl<B: Items> Builder for Lists<B> {
    fn take(&mut self, length: usize, spelling: Spelling) -> ArrayRef {
        let (items, (offsets, presence)) = (
            self.items.take(std::mem::take(&mut self.item_count), spelling),
            self.ends.take(length),
        );
        let field = Field::new("element", items.data_type().clone(), false);
        Arc::new(ListArray::new(field.into(), OffsetBuffer::new(offsets.into()), items, presence))
    }
}
