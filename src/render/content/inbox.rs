//! The items that need a person, and what was acknowledged.

use super::Content;
use crate::audit::Severity;
use crate::base::text::{counted, shell_command};
use crate::fleet::{InboxItem, Nature, Printed};
use crate::next_step::{Inputs, NextStep};
use crate::render::document::{Document, Item, Label};
use crate::render::grid::{Cell, Grid};
use crate::render::tone::Tone;
use crate::teams::{Acknowledged, AcknowledgementList};

/// The most ids in a suggested command.
const IDS_SUGGESTED: usize = 10;

fn tone(item: &InboxItem) -> Tone {
    if item.severity == Severity::High { Tone::Bad } else { Tone::Caution }
}

/// A line for each item, with `what` is said of it.
fn item_grid<'a>(
    items: impl IntoIterator<Item = &'a InboxItem>,
    what: fn(&InboxItem) -> String,
) -> Grid {
    let cells = |item: &InboxItem| {
        let mark = if item.severity == Severity::High {
            Cell::tag(Tone::Bad, "!")
        } else {
            Cell::text("")
        };
        vec![
            mark,
            Cell::text(&item.id),
            Cell::text(&item.team),
            Cell::prose(format!("{}: {}", item.label(), what(item))),
        ]
    };
    Grid::new(&["", "id", "team", "what"], items, usize::MAX, cells).listed()
}

/// Adds the items as text has them, and what to do with them.
pub(super) fn add_lines(document: &mut Document, all: &[InboxItem], inputs: &Inputs) {
    let printed = Printed::of(all);
    document.table(item_grid(printed.items.iter().copied(), InboxItem::in_words));
    document.facts(left_out(&printed));
    let first = printed.items.iter().find(|item| item.nature == Nature::Observation);
    let look = first.and_then(|item| {
        Some(format!("Look into {} with `{}`. ", item.id, shell_command(item.next.as_ref()?)))
    });
    add_acknowledging(document, &printed, &look.unwrap_or_default(), inputs);
}

/// The same for a page, on which each item has room for its command.
pub(super) fn add_cards(document: &mut Document, all: &[InboxItem], inputs: &Inputs) {
    let printed = Printed::of(all);
    for open in &printed.items {
        let mut item = Item::new(
            tone(open),
            Label::Before(format!("{}, {}", open.team, open.label())),
            open.summary.clone(),
        );
        let remedy = open.remedy.as_ref().map(|remedy| format!(": {remedy}")).unwrap_or_default();
        item.command =
            open.next.as_ref().map(shell_command).filter(|command| !remedy.contains(command));
        item.add_advice(format!("Item {}{remedy}.", open.id));
        document.item(item);
    }
    document.facts(left_out(&printed));
    add_acknowledging(document, &printed, "", inputs);
}

fn left_out(printed: &Printed) -> Vec<String> {
    let note = |(team, count): (&&str, &u64)| {
        format!(
            "{team} has {}, none of them grave. They follow once these are acknowledged; --json has all.",
            counted(*count, "more item")
        )
    };
    printed.left_out.iter().map(note).collect()
}

fn add_acknowledging(document: &mut Document, printed: &Printed, opening: &str, inputs: &Inputs) {
    let open = printed.items.iter().filter(|item| item.nature == Nature::Observation);
    let ids: Vec<_> = open.map(|item| item.id.as_str()).take(IDS_SUGGESTED).collect();
    if !ids.is_empty() {
        let command = NextStep::Acknowledge { ids: &ids }.typed(inputs);
        document.advice(format!("{opening}Acknowledge what you have looked into, as in `{command}`. With --always, its later rows are covered too."));
    }
}

impl Content for Acknowledged {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let later = if self.always { ", and all later rows like them" } else { "" };
        document.headline(
            Tone::Plain,
            match self.items.len() as u64 {
                0 => "Nothing that was shown is left to acknowledge".to_owned(),
                count => format!("Acknowledged {}{later}", counted(count, "item")),
            },
        );
        document.table(item_grid(&self.items, |item| item.summary.clone()));
        if self.remaining > 0 {
            let status = NextStep::Status.typed(&self.inputs);
            document.advice(format!(
                "Still open: {}. See `{status}`.",
                counted(self.remaining, "item")
            ));
        }
        document
    }
}

impl Content for AcknowledgementList {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let count = counted(self.acknowledgements.len() as u64, "acknowledgement");
        document.headline(
            Tone::Plain,
            if self.are_undone { format!("Took back {count}") } else { count },
        );
        let headers = ["", "id", "team", "date", "what"];
        let grid = Grid::new(&headers, &self.acknowledgements, usize::MAX, |entry| {
            let what = format!(
                "{}{} (reason: {})",
                if entry.always { "always, " } else { "" },
                entry.summary,
                entry.reason
            );
            let [mark, id, team, date] =
                ["", &entry.id, &entry.team, &entry.date.to_string()].map(Cell::text);
            vec![mark, id, team, date, Cell::prose(what)]
        });
        document.table(grid.listed());
        document
    }
}
