//! The plain twin of an export: a tree for each record, spelled one value at a time.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::plain_figures::{field, gates, is_run};
use super::plain_json::{Object, Value, shown, text};
use super::plain_verifier::text_of;
use crate::base::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Null,
    /// A number or a truth, as JSON spells it.
    Bare(String),
    Text(String),
    List(Vec<Cell>),
    Object(Record),
}

pub(super) type Record = Vec<(String, Cell)>;

fn bare(value: Option<impl ToString>) -> Cell {
    value.map_or(Cell::Null, |value| Cell::Bare(value.to_string()))
}

fn named<const N: usize>(cells: [(&str, Cell); N]) -> Record {
    cells.map(|(name, cell)| (name.to_owned(), cell)).into()
}

/// If it `is_typed`, the time is in microseconds, and what does not fit its type is null.
pub(super) fn record(line: usize, row: &Object, is_typed: bool) -> Record {
    let text = |name| text_of(row, name).map_or(Cell::Null, Cell::Text);
    let dumped = |object: &Object, name| field(object, name).map(Value::dumps);
    let exit = |object: &Object| {
        bare(dumped(object, "exit").filter(|code| !is_typed || code.parse::<i64>().is_ok()))
    };
    let item = |item: &Value| item.as_text().map_or_else(|| item.dumps(), shown);
    let words = |name| Some(Vec::from_iter(field(row, name)?.as_list()?.iter().map(item)));
    let list = |name| {
        words(name)
            .map_or(Cell::Null, |words| Cell::List(words.into_iter().map(Cell::Text).collect()))
    };
    let gate = |gate: &Object| {
        let name = Cell::Text(text_of(gate, "gate").unwrap_or_default());
        Cell::Object(named([
            ("gate", name),
            ("exit", exit(gate)),
            ("duration_ms", bare(dumped(gate, "duration_ms"))),
        ]))
    };
    let action = text_of(row, "action").unwrap_or_default();
    let has_failed = action == "run-request-timeout"
        || dumped(row, "exit").is_some_and(|code| code != "0")
        || dumped(row, "survivors_killed").is_some_and(|killed| killed == "true")
        || words("undeclared_writes").is_some_and(|paths| !paths.is_empty());
    let time = text_of(row, "time")
        .and_then(|time| Time::absolute(&time))
        .filter(|time| Some(*time) >= Time::absolute("0001-01-01T00:00:00Z"));
    named([
        ("line", bare(Some(line))),
        ("time", if is_typed { bare(time.map(Time::unix_microseconds)) } else { text("time") }),
        (
            "agent",
            Cell::Text(
                text_of(row, "agent").filter(|name| !name.is_empty()).unwrap_or("?".to_owned()),
            ),
        ),
        ("action", text("action")),
        (
            "command",
            words("argv").map_or(Cell::Null, |words| {
                Cell::Text(Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" "))
            }),
        ),
        ("exit", exit(row)),
        ("duration_ms", bare(dumped(row, "duration_ms"))),
        ("failed", bare(is_run(row).then_some(has_failed))),
        ("bytes", bare(dumped(row, "bytes"))),
        ("path", text("path")),
        ("reason", text("reason")),
        ("argv", list("argv")),
        ("undeclared_writes", list("undeclared_writes")),
        ("survivors_killed", bare(dumped(row, "survivors_killed"))),
        (
            "purpose",
            if text("purpose") == Cell::Null { text("rationale") } else { text("purpose") },
        ),
        (
            "gates",
            field(row, "gates").map_or(Cell::Null, |_| Cell::List(gates(row).map(gate).collect())),
        ),
        ("base", text("base")),
        ("new", text("new")),
        ("sid", text("sid")),
        ("grant", text("grant")),
        ("confined", text("confined")),
        ("dispatch", if action == "issue-dispatch" { text("id") } else { Cell::Null }),
    ])
}

fn shell_word(word: &str) -> String {
    if !word.is_empty()
        && word.chars().all(|sign| sign.is_ascii_alphanumeric() || "_@%+=:,./-".contains(sign))
    {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r#"'"'"'"#))
}

impl Cell {
    pub(super) fn json(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bare(value) => value.clone(),
            Self::Text(value) => Value::Text(text(value)).dumps(),
            Self::List(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(Self::json)).join(","))
            }
            Self::Object(members) => {
                let members =
                    members.iter().map(|(name, cell)| format!("\"{name}\":{}", cell.json()));
                format!("{{{}}}", Vec::from_iter(members).join(","))
            }
        }
    }

    pub(super) fn csv(&self) -> String {
        use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
        let inert = |sign: char| match (get_general_category(sign), u32::from(sign)) {
            _ if "\t\n\r".contains(sign) => sign.to_string(),
            (Control | Format | LineSeparator | ParagraphSeparator, point @ ..=0xffff) => {
                format!("\\u{point:04x}")
            }
            (Format, point) => format!("\\U{point:08x}"),
            _ => sign.to_string(),
        };
        let cell = match self {
            Self::Null => String::new(),
            Self::Text(text) => {
                let guard =
                    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
                guard.to_owned() + &text.chars().map(inert).collect::<String>()
            }
            _ => self.json(),
        };
        if cell.contains([',', ';', '"', '\t', '\n', '\r']) {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell
        }
    }
}
