//! A team's evidence as whole lines. It shares no code with the product, and compares texts where that
//! compares hashes.

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub text: String,
    /// The line that it was written after. A torn one has none, and neither has a ledger's first.
    pub follows: Option<String>,
    /// The index of the key whose signature it bears.
    pub signer: Option<usize>,
    pub is_torn: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub count: usize,
    pub last: Option<String>,
    pub signer: usize,
}

/// What a backup of the project holds.
#[derive(Clone, Debug)]
pub struct Live {
    pub lines: Vec<Line>,
    pub head: Head,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    There,
    Lost,
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub lines: Vec<Line>,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    Torn,
    Link,
    Signature,
}

/// A flaw with its line, counted from 0, and the texts of that line and the one before.
#[derive(Clone, Debug, PartialEq)]
struct Finding {
    index: usize,
    flaw: Flaw,
    text: String,
    before: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub segments: Vec<Segment>,
    pub live: Live,
    /// How many lines each key but the newest is valid for.
    pub key_changes: Vec<usize>,
    checkpoint: Vec<String>,
    accepted: Vec<Finding>,
}

impl Model {
    pub fn new() -> Self {
        let live = Live { lines: Vec::new(), head: Head { count: 0, last: None, signer: 0 } };
        Self {
            segments: Vec::new(),
            live,
            key_changes: Vec::new(),
            checkpoint: Vec::new(),
            accepted: Vec::new(),
        }
    }

    /// Without the newest if the live ledger stands in for it.
    fn counted_segments(&self) -> &[Segment] {
        match &self.segments[..] {
            [earlier @ .., newest]
                if newest.fate != Fate::Dropped && self.has_last_line_of(newest) =>
            {
                earlier
            }
            all => all,
        }
    }

    /// That line must end at the same byte, which an edit of an earlier one can move.
    fn has_last_line_of(&self, segment: &Segment) -> bool {
        let bytes = |lines: &[Line]| lines.iter().map(|line| line.text.len()).sum::<usize>();
        let start = self.live.lines.get(..segment.lines.len());
        start.is_some_and(|own| {
            own.last() == segment.lines.last() && bytes(own) == bytes(&segment.lines)
        })
    }

    /// Each line, with whether it can be read and the line before it in its own ledger.
    fn history(&self) -> Vec<(&Line, bool, Option<&String>)> {
        let segments =
            self.counted_segments().iter().map(|one| (&one.lines, one.fate == Fate::There));
        let mut history = Vec::new();
        for (lines, is_there) in segments.chain([(&self.live.lines, true)]) {
            let before = std::iter::once(None).chain(lines.iter().map(|line| Some(&line.text)));
            history.extend(lines.iter().zip(before).map(|(line, before)| (line, is_there, before)));
        }
        history
    }

    /// The number and the text of each line that can be read.
    pub fn readable_lines(&self) -> Vec<(u64, &str)> {
        let numbered = (1..).zip(self.history());
        numbered
            .filter(|(_, (_, is_there, _))| *is_there)
            .map(|(number, (line, ..))| (number, line.text.as_str()))
            .collect()
    }

    fn texts(&self) -> Vec<String> {
        self.history().into_iter().map(|(line, ..)| line.text.clone()).collect()
    }

    pub fn rows(&self) -> usize {
        self.history().len()
    }

    pub fn dropped_rows(&self) -> usize {
        self.counted_segments()
            .iter()
            .filter(|one| one.fate == Fate::Dropped)
            .map(|one| one.lines.len())
            .sum()
    }

    fn key_at(&self, line: usize) -> usize {
        self.key_changes.iter().filter(|last| **last < line).count()
    }

    fn open_findings(&self) -> Vec<Finding> {
        let (mut findings, texts) = (Vec::new(), self.texts());
        for (index, (line, is_there, before)) in self.history().into_iter().enumerate() {
            let flaws = [
                (Flaw::Torn, line.is_torn),
                (Flaw::Link, !line.is_torn && line.follows.as_ref() != before),
                (Flaw::Signature, !line.is_torn && line.signer != Some(self.key_at(index + 1))),
            ];
            for (flaw, _) in flaws.into_iter().filter(|(_, is_so)| *is_so && is_there) {
                let before = texts[..index].last().cloned();
                findings.push(Finding { index, flaw, text: line.text.clone(), before });
            }
        }
        findings.retain(|finding| !self.accepted.contains(finding));
        findings
    }

    fn holds(&self, accepted: &Finding) -> bool {
        let (history, texts) = (self.history(), self.texts());
        history
            .get(accepted.index)
            .is_some_and(|(line, is_there, _)| *is_there && line.text == accepted.text)
            && texts[..accepted.index].last() == accepted.before.as_ref()
    }

    pub fn is_head_sound(&self) -> bool {
        let Live { lines, head } = &self.live;
        let fits = |lines: &[Line]| {
            (head.count, head.last.as_ref()) == (lines.len(), lines.last().map(|last| &last.text))
        };
        let is_left_over =
            lines.is_empty() && self.segments.last().is_some_and(|newest| fits(&newest.lines));
        is_left_over || (fits(lines) && head.signer >= self.key_at(self.rows()))
    }

    /// The first segment that starts as the live ledger does.
    fn overtaken(&self) -> Option<usize> {
        let first_row =
            |lines: &[Line]| lines.iter().find(|line| !line.is_torn).map(|line| line.text.clone());
        let own = first_row(&self.live.lines)?;
        self.counted_segments()
            .iter()
            .position(|one| one.fate == Fate::There && first_row(&one.lines) == Some(own.clone()))
    }

    pub fn is_sound(&self) -> bool {
        self.open_findings().is_empty()
            && self.is_head_sound()
            && self.counted_segments().iter().all(|one| one.fate != Fate::Lost)
            && self.overtaken().is_none()
            && self.texts().starts_with(&self.checkpoint)
            && self.accepted.iter().all(|accepted| self.holds(accepted))
    }

    /// As each command does that verifies the team. Returns whether it has no finding.
    pub fn verify(&mut self) -> bool {
        let is_sound = self.is_sound();
        if is_sound {
            self.checkpoint = self.texts();
        }
        is_sound
    }

    /// The lines count from 1.
    pub fn accept(&mut self, lines: impl Fn(usize) -> bool) {
        let findings = self.open_findings().into_iter().filter(|finding| lines(finding.index + 1));
        self.accepted.extend(findings);
    }

    pub fn archive(&mut self) {
        self.segments.truncate(self.counted_segments().len());
        self.segments
            .push(Segment { lines: std::mem::take(&mut self.live.lines), fate: Fate::There });
        self.live.head = Head { count: 0, last: None, signer: self.key_changes.len() };
    }

    /// Returns whether that leaves no finding. Else nothing has changed.
    pub fn reset(&mut self) -> bool {
        let mut after = self.clone();
        let counted = after.counted_segments().len();
        for segment in after.segments[..counted].iter_mut().filter(|one| one.fate == Fate::Lost) {
            segment.fate = Fate::Dropped;
        }
        after.segments.truncate(after.overtaken().unwrap_or(usize::MAX));

        let [old, new] = [&*self, &after].map(|model| model.rows() - model.live.lines.len());
        let last_archived = after.texts()[..new].last().cloned();
        for finding in self.accepted.iter().filter(|finding| finding.index >= old) {
            let before = if finding.index == old { &last_archived } else { &finding.before };
            after.accepted.push(Finding {
                index: finding.index - old + new,
                before: before.clone(),
                ..finding.clone()
            });
        }
        after.accepted =
            after.accepted.iter().filter(|accepted| after.holds(accepted)).cloned().collect();

        for key in 0..after.key_changes.len() {
            let later = after
                .history()
                .iter()
                .position(|(line, is_there, _)| *is_there && line.signer > Some(key));
            after.key_changes[key] = after.key_changes[key].min(later.unwrap_or(after.rows()));
        }
        after.checkpoint.clear();
        let is_sound = after.verify();
        if is_sound {
            *self = after;
        }
        is_sound
    }
}
