//! What was archived, and what a proof shows.

use super::Content;
use crate::base::text::{clipped, counted, cut, thousands};
use crate::ledger::archiving::Archived;

use crate::ledger::json::{Canonicalizer, Json};
use crate::next_step::NextStep;
use crate::proof::ProofCheck;
use crate::render::document::Document;
use crate::render::tone::Tone;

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

impl Content for ProofCheck {
    fn document(&self) -> Document {
        let (mut document, name) = (Document::default(), clipped(&self.name));
        if let Some(problem) = &self.problem {
            document.headline(Tone::Bad, format!("proof: NOT VERIFIED. {problem}"));
            return document;
        }
        let sealed = counted(self.count.unwrap_or(0), "line");
        let shown = match (self.line, self.old_count) {
            (Some(line), _) => {
                format!("This row is line {line} of the {sealed} that {name} sealed")
            }
            (_, Some(old)) => format!(
                "The {sealed} that {name} sealed start with the {} of the old seal, unchanged",
                thousands(old)
            ),
            _ => format!("{name} sealed {sealed}"),
        };
        document.headline(Tone::Good, format!("proof: verified. {shown}"));
        if let Some(text) = &self.text {
            document.facts(fields_of(text));
        }
        document.paragraph(
            Tone::Quiet,
            "It does not show when the seal was made, that the runner recorded the truth, or that no \
             other history was sealed for someone else.",
        );
        document
    }
}

/// A line for each of a row's fields.
fn fields_of(line: &str) -> Vec<String> {
    let mut canonicalizer = Canonicalizer::default();
    let Ok(row) = canonicalizer.object(line.as_bytes()).map(Json) else {
        return vec![format!("not a readable row: {}", cut(line))];
    };
    let members = row.members();
    members.map(|(key, value)| format!("{}: {}", cut(&key.text()), cut(&value.text()))).collect()
}
