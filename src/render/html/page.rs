//! The frame that both pages share.

use askama::Template;

use super::parts::{Card, Section, Tile};
use crate::base::time::Time;

#[derive(Template)]
#[template(path = "page.html")]
pub(super) struct Page {
    /// What kind of page it is.
    pub(super) kind: &'static str,
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) verdict: Card,
    pub(super) findings: Vec<Card>,
    pub(super) tiles: Vec<Tile>,
    /// The answer in a few sentences.
    pub(super) lead: Vec<String>,
    pub(super) sections: Vec<Section>,
    /// Where the figures come from.
    pub(super) sources: Vec<(&'static str, String)>,
}

impl Page {
    pub(super) fn finish(mut self) -> String {
        let made = format!(
            "{} UTC, by ledgerscan {}",
            Time::now().for_people(),
            env!("CARGO_PKG_VERSION")
        );
        self.sources.push(("Made", made));
        self.render().expect("a String accepts any text") + "\n"
    }
}
