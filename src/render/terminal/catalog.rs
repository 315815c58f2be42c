//! The catalogue, its entries, and a team's selection.

use super::page::Page;
use super::{Style, ToText};
use crate::base::text::shell_join;
use crate::catalog::{Catalog, Effect, Entry, Selection};
use crate::render::document::Tone;
use crate::render::grid::{Cell, Grid};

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

impl ToText for Catalog {
    fn to_text(&self, style: &Style) -> String {
        let mut page = Page::new(style);
        page.table(&Grid::new(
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
        page.finish()
    }
}

impl ToText for Entry {
    fn to_text(&self, style: &Style) -> String {
        let server = &self.server;
        let mut page = Page::new(style);
        page.heading(&format!(
            "{} ({}, {})",
            server.server_id,
            self.text_of("trust_tier"),
            offer(self)
        ));
        page.line(2, Tone::Plain, server.description.as_deref().unwrap_or_default());
        page.blank_line();
        let facts = [
            ("domain", Some(server.domain.clone())),
            ("transport", Some(self.text_of("transport").to_owned())),
            (
                "command",
                server
                    .command
                    .as_ref()
                    .map(|command| shell_join([command].into_iter().chain(&server.args))),
            ),
            ("url", server.auth.as_ref().and_then(|auth| auth.url.clone())),
            ("disclosure", Some(self.text_of("progressive_disclosure").to_owned())),
            ("roles", Some(self.role_scope.join(", "))),
            (
                "pin",
                self.pin.as_ref().map(|pin| {
                    format!(
                        "{} {}, from {}, checked {}",
                        pin.package, pin.version, pin.source, pin.verified_at
                    ) + &pin
                        .further
                        .iter()
                        .map(|(key, text)| format!("; {key}: {text}"))
                        .collect::<String>()
                }),
            ),
        ];
        for (name, value) in facts {
            page.line(
                2,
                Tone::Plain,
                &value.map(|value| format!("{name}: {value}")).unwrap_or_default(),
            );
        }
        page.blank_line();
        page.table(&Grid::new(
            &["tool", "effect", "description"],
            &server.tools,
            usize::MAX,
            |tool| {
                [
                    &tool.name,
                    effect_name(tool.side_effects),
                    tool.description.as_deref().unwrap_or_default(),
                ]
                .map(Cell::text)
                .to_vec()
            },
        ));
        for (index, caution) in self.cautions().iter().enumerate() {
            if index == 0 {
                page.blank_line();
            }
            page.line(0, Tone::Caution, &format!("caution: {caution}"));
        }
        page.finish()
    }
}

impl ToText for Selection {
    fn to_text(&self, style: &Style) -> String {
        let list = |ids: &[String]| {
            if ids.is_empty() { "(none)".to_owned() } else { ids.join(", ") }
        };
        let mut page = Page::new(style);
        page.line(0, Tone::Plain, &format!("opt_ins: {}", list(&self.opt_ins)));
        page.line(0, Tone::Plain, &format!("excludes: {}", list(&self.excludes)));
        page.line(0, Tone::Plain, &format!("wants_pr_agents: {}", self.wants_pr_agents));
        page.finish()
    }
}
