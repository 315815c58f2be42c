//! The catalogue, its entries, and a team's selection.

use super::Content;
use crate::base::text::shell_join;
use crate::catalog::{Catalog, Effect, Entry, Pin, Selection, Tool};
use crate::render::document::Document;
use crate::render::grid::{Cell, Grid};
use crate::render::tone::Tone;

fn offer(entry: &Entry) -> &'static str {
    if entry.catalog_default { "default" } else { "opt-in" }
}

fn effect_name(effect: Effect) -> &'static str {
    match effect {
        Effect::Read => "read",
        Effect::Write => "write",
        Effect::Destructive => "destructive",
    }
}

fn describe_pin(pin: &Pin) -> String {
    let Pin { package, version, source, verified_at, .. } = pin;
    let mut text = format!("{package} {version}, from {source}, checked {verified_at}");
    for (key, value) in &pin.further {
        text += &format!("; {key}: {value}");
    }
    text
}

impl Content for Catalog {
    fn document(&self) -> Document {
        let mut document = Document::default().compact();
        document.table(Grid::new(
            &["id", "offer", "trust", "tools", "effect", "domain"],
            self.entries(),
            usize::MAX,
            |entry| {
                let server = &entry.server;
                let most = [Effect::Destructive, Effect::Write]
                    .into_iter()
                    .find(|effect| server.has_tool(*effect));
                vec![
                    Cell::text(&server.server_id),
                    Cell::text(offer(entry)),
                    Cell::text(entry.text_of("trust_tier")),
                    Cell::count(server.tools.len() as u64),
                    Cell::text(effect_name(most.unwrap_or(Effect::Read))),
                    Cell::text(&server.domain),
                ]
            },
        ));
        document
    }
}

impl Content for Entry {
    fn document(&self) -> Document {
        let server = &self.server;
        let mut document = Document::default().compact();
        document.heading(format!(
            "{} ({}, {})",
            server.server_id,
            self.text_of("trust_tier"),
            offer(self)
        ));
        document.facts(server.description.clone());
        document.gap();
        let with_arguments = |command| shell_join([command].into_iter().chain(&server.args));
        let facts = [
            ("domain", Some(server.domain.clone())),
            ("transport", Some(self.text_of("transport").to_owned())),
            ("command", server.command.as_ref().map(with_arguments)),
            ("url", server.auth.as_ref().and_then(|auth| auth.url.clone())),
            ("disclosure", Some(self.text_of("progressive_disclosure").to_owned())),
            ("roles", Some(self.role_scope.join(", "))),
            ("pin", self.pin.as_ref().map(describe_pin)),
        ];
        document.facts(
            facts.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?))),
        );
        document.gap();
        let cells = |tool: &Tool| {
            let description = tool.description.as_deref().unwrap_or_default();
            [&tool.name, effect_name(tool.side_effects), description].map(Cell::text).to_vec()
        };
        document.table(Grid::new(
            &["tool", "effect", "description"],
            &server.tools,
            usize::MAX,
            cells,
        ));
        for (index, caution) in self.cautions().iter().enumerate() {
            if index == 0 {
                document.gap();
            }
            document.paragraph(Tone::Caution, format!("caution: {caution}"));
        }
        document
    }
}

impl Content for Selection {
    fn document(&self) -> Document {
        let list = |ids: &[String]| {
            if ids.is_empty() { "(none)".to_owned() } else { ids.join(", ") }
        };
        let mut document = Document::default().compact();
        document.paragraph(Tone::Plain, format!("opt_ins: {}", list(&self.opt_ins)));
        document.paragraph(Tone::Plain, format!("excludes: {}", list(&self.excludes)));
        document.paragraph(Tone::Plain, format!("wants_pr_agents: {}", self.wants_pr_agents));
        document
    }
}
