//! What was archived, and what a proof shows.

use super::Content;
use crate::base::text::counted;
use crate::ledger::archiving::Archived;
use crate::next_step::NextStep;
use crate::render::document::{Document, Tone};

impl Content for Archived {
    fn document(&self) -> Document {
        let (mut document, inputs) = (self.verdict.document(), &self.verdict.inputs);
        let Some(segment) = &self.segment else {
            document.heading("Nothing was archived, because there is a finding.");
            return document;
        };
        document.heading(format!(
            "Moved {} to {}",
            counted(self.segment_rows, "row"),
            segment.display()
        ));
        let report = NextStep::Report.typed(inputs);
        let mut advice = format!("Next: start the runner. `{report}` reads the whole history.");
        if inputs.team.is_none() {
            let checkpoint = NextStep::Checkpoint.typed(inputs);
            advice += &format!(
                " Only a checkpoint shows if this segment is lost, so keep what `{checkpoint}` prints."
            );
        }
        document.paragraph(Tone::Plain, advice);
        document
    }
}
