//! The columns of an export, and the job that fills a record batch with them for each chunk.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Schema, SchemaRef};
use serde_json::json;

use super::builders::{
    Builder, Commands, ExitCodes, Gates, Integers, Lists, Spelling, Texts, Times, Truths,
};
use crate::base::text::{clipped, nearest};
use crate::error::{Error, Result};
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::row::{Extra, Field, Words};

/// Takes each column's name, its builder, and its value in a row, which is `None` where it is absent.
macro_rules! columns {
    (|$team:ident, $line:ident, $row:ident| $($name:ident: $builder:ty = $value:expr;)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];

        /// Only the chosen columns have one.
        struct Builders {
            $($name: Option<$builder>),*
        }

        impl Builders {
            fn new(chosen: &[&str]) -> Self {
                Self { $($name: chosen.contains(&stringify!($name)).then(Default::default)),* }
            }

            fn set(&mut self, index: usize, $team: &[u8], $line: &Line, spelling: Spelling) {
                let $row = &$line.row;
                $(if let Some(builder) = &mut self.$name && let Some(value) = $value {
                    builder.set(index, value, spelling);
                })*
            }

            fn take(&mut self, name: &str, length: usize, spelling: Spelling) -> Option<ArrayRef> {
                match name {
                    $(stringify!($name) => Some(self.$name.as_mut()?.take(length, spelling)),)*
                    _ => None,
                }
            }
        }
    };
}

columns! { |team, line, row|
    team: Texts = Some(team);
    line: Integers = Some(line.number.cast_signed());
    time: Times = row.raw_str(Field::Time).map(|text| (text, line.time));
    agent: Texts = Some(row.agent());
    action: Texts = row.raw_str(Field::Action);
    command: Commands = row.argv();
    exit: ExitCodes = row.get(Field::Exit);
    duration_ms: Integers = row.amount(Field::DurationMs).map(u64::cast_signed);
    failed: Truths = row.run().map(|_| row.failures().any());
    bytes: Integers = row.amount(Field::Bytes).map(u64::cast_signed);
    path: Texts = row.raw_str(Field::Path);
    reason: Texts = row.raw_str(Field::Reason);
    argv: Lists<Texts> = row.argv().map(Words::iter);
    undeclared_writes: Lists<Texts> = row.get(Field::UndeclaredWrites).map(Json::items);
    survivors_killed: Truths = row.get(Field::SurvivorsKilled).map(|_| row.failures().survivors);
    purpose: Texts = row.raw_str(Field::Purpose).or_else(|| row.raw_str(Field::Rationale));
    gates: Lists<Gates> = row.get(Field::Gates).map(|_| row.gates());
    base: Texts = row.extra_str(Extra::Base);
    new: Texts = row.extra_str(Extra::New);
    sid: Texts = row.extra_str(Extra::Sid);
    grant: Texts = row.extra_str(Extra::Grant);
    confined: Texts = row.extra_str(Extra::Confined);
    dispatch: Texts = row.dispatch_id();
}

/// Some columns, in order and each once.
pub(crate) struct Columns(Vec<&'static str>);

impl Columns {
    /// Only an export that `has_teams` has the column `team`.
    pub(crate) fn all(has_teams: bool) -> Self {
        Self(NAMES.iter().copied().filter(|name| has_teams || *name != "team").collect())
    }

    /// Those with these names, or all if there are none. A name that is given again counts once.
    pub(crate) fn named(names: &[String], has_teams: bool) -> Result<Self> {
        let (Self(all), mut chosen) = (Self::all(has_teams), Vec::new());
        for typed in names.iter().map(|name| name.trim()) {
            let Some(name) = all.iter().find(|name| name.eq_ignore_ascii_case(typed)) else {
                let advice = match nearest(typed, all.iter().copied()) {
                    _ if typed == "team" => "only an export of several teams has it".to_owned(),
                    Some(name) => format!("did you mean {name}?"),
                    None => format!("choose among {}", all.join(", ")),
                };
                return Err(Error::usage(format!(
                    "there is no column `{}`; {advice}",
                    clipped(typed)
                )));
            };
            chosen.extend((!chosen.contains(name)).then_some(name));
        }
        Ok(Self(if chosen.is_empty() { all } else { chosen }))
    }
}

/// Some columns with their types.
pub(super) struct Layout {
    columns: Columns,
    spelling: Spelling,
    pub(super) schema: SchemaRef,
}

impl Layout {
    pub(super) fn new(columns: Columns, spelling: Spelling) -> Self {
        let mut builders = Builders::new(&columns.0);
        let field_of = |name: &&str| {
            let data_type = builders.take(name, 0, spelling)?.data_type().clone();
            Some(arrow_schema::Field::new(*name, data_type, *name != "line"))
        };
        let fields: Vec<_> = columns.0.iter().filter_map(field_of).collect();
        // Without this, pandas reads booleans among nulls as objects, and `~` then gives -1 or -2.
        let masks = fields.iter().filter(|field| *field.data_type() == DataType::Boolean).map(|field| {
            json!({"name": field.name(), "field_name": field.name(), "pandas_type": "bool", "numpy_type": "boolean", "metadata": null})
        });
        let for_pandas =
            json!({"index_columns": [], "column_indexes": [], "columns": Vec::from_iter(masks)});
        let metadata = HashMap::from([("pandas".to_owned(), for_pandas.to_string())]);
        Self { columns, spelling, schema: Arc::new(Schema::new(fields).with_metadata(metadata)) }
    }

    /// One thread's job. It hands on what `finish` makes of each chunk's records.
    pub(super) fn filler<T: Send>(
        &self,
        team: &str,
        finish: impl Fn(RecordBatch) -> T + Send,
    ) -> impl Batcher<Batch = T> {
        Filler {
            layout: self,
            team: string::encode(team),
            builders: Builders::new(&self.columns.0),
            length: 0,
            finish,
        }
    }
}

struct Filler<'a, F> {
    layout: &'a Layout,
    /// In canonical form.
    team: Vec<u8>,
    builders: Builders,
    length: usize,
    finish: F,
}

impl<F: Send> Visitor for Filler<'_, F> {
    fn visit(&mut self, line: &Line) {
        self.builders.set(self.length, &self.team, line, self.layout.spelling);
        self.length += 1;
    }
}

impl<T: Send, F: Fn(RecordBatch) -> T + Send> Batcher for Filler<'_, F> {
    type Batch = T;

    fn take_batch(&mut self) -> T {
        let (Layout { columns, spelling, schema }, length) =
            (self.layout, std::mem::take(&mut self.length));
        let arrays =
            columns.0.iter().filter_map(|name| self.builders.take(name, length, *spelling));
        (self.finish)(
            RecordBatch::try_new(schema.clone(), arrays.collect())
                .expect("the builders made the schema"),
        )
    }
}
