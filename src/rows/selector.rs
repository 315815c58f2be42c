//! Which rows a `log` shows.

use super::dispatch::DispatchLines;
use super::grep::Grep;
use super::path_pattern::PathPattern;
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::filter::{Filter, RowFilter};
use crate::ledger::json::string;
use crate::ledger::names::NameChoice;
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Field};
use crate::project::Project;

const AROUND_SECONDS: i64 = 5 * 60;

/// Which rows [`super::log`] shows. A row must pass all that is set.
#[derive(Clone, Debug, Default)]
pub(crate) struct LogOptions {
    /// By agent, time and line.
    pub(crate) filter: Filter,
    /// Only the five minutes on each side of this time.
    pub(crate) around: Option<Time>,
    /// Only these actions, if there are any. Naming `run-request-start` shows closed starts too.
    pub(crate) actions: Vec<String>,
    /// Only rows whose `path`, or one of whose `undeclared_writes`, matches this glob. `*` does not
    /// cross `/`, and `**` does. A path also matches itself, brackets and all, with `./` in front, or
    /// as an absolute path in the project.
    pub(crate) path: Option<String>,
    /// Only failed runs.
    pub(crate) failed: bool,
    /// Only starts that no run closes.
    pub(crate) unfinished: bool,
    /// Only rows whose `argv` starts with these words, if there are any.
    pub(crate) words: Vec<String>,
    /// Only runs that wrote undeclared files or left processes behind.
    pub(crate) incidents: bool,
    /// Only rows that have this text in some value other than `prev` and `mac`. Letter case counts
    /// only if it has a capital.
    pub(crate) grep: Option<String>,
    /// Only the `issue-dispatch` row whose id starts so, and its agent's rows until its next one.
    pub(crate) dispatch: Option<String>,
    /// Only the last so many of the rows that match.
    pub(crate) last: Option<u64>,
    /// A team's name for each row: as `team` in JSON, and in front of a line of text.
    pub(crate) team: Option<String>,
}

/// [`LogOptions`] that are ready to be applied to each row.
pub(super) struct Selector<'a> {
    options: &'a LogOptions,
    filter: RowFilter,
    actions: NameChoice,
    /// In canonical form.
    words: Vec<u8>,
    pub(super) path: Option<PathPattern<'a>>,
    grep: Option<Grep>,
    /// The caller finds these, since that takes a pass.
    pub(super) dispatch: Option<DispatchLines>,
    pub(super) shows_closed_starts: bool,
}

impl<'a> Selector<'a> {
    pub(super) fn new(options: &'a LogOptions, project: &'a Project) -> Result<Self> {
        Ok(Self {
            options,
            filter: options.filter.compile()?,
            actions: NameChoice::new(&options.actions),
            words: string::encode_words(&options.words),
            path: options.path.as_deref().map(|path| PathPattern::new(path, project)),
            grep: options.grep.as_deref().map(Grep::new),
            dispatch: None,
            shows_closed_starts: !options.unfinished
                && options.actions.iter().any(|action| action == "run-request-start"),
        })
    }

    /// After a scan, a warning for each agent or action that seems to be mistyped.
    pub(super) fn suggestions(&self) -> Vec<String> {
        [self.filter.suggestions(), self.actions.suggestions("action")].concat()
    }

    /// If not, the starts need no pairing.
    pub(super) fn may_match_start(&self) -> bool {
        let LogOptions { failed, incidents, actions, .. } = self.options;
        !failed
            && !incidents
            && (actions.is_empty() || actions.iter().any(|action| action == "run-request-start"))
    }

    /// A start that matches may still be left out for being closed. `scratch` is room to work in.
    #[inline]
    pub(super) fn matches(&self, line: &Line, scratch: &mut Vec<u8>) -> bool {
        let (row, options) = (&line.row, self.options);
        let is_near = |around: Time| {
            line.time.is_some_and(|time| time.seconds_since(around).abs() <= AROUND_SECONDS)
        };
        let has_action = || row.raw_str(Field::Action).is_some_and(|name| self.actions.keeps(name));
        self.filter.keeps(line)
            && options.around.is_none_or(is_near)
            && (!options.failed || (row.run().is_some() && row.failures().any()))
            && (!options.incidents || (row.run().is_some() && row.failures().is_incident()))
            && (!options.unfinished || row.action() == Action::RunStart)
            && (options.actions.is_empty() || has_action())
            && (self.words.is_empty()
                || row.argv().is_some_and(|argv| argv.first(options.words.len()) == self.words))
            && self.path.as_ref().is_none_or(|pattern| touches(line, pattern))
            && self.dispatch.as_ref().is_none_or(|dispatch| dispatch.has(line))
            && self.grep.as_ref().is_none_or(|grep| grep.is_in(row.json(), scratch))
    }
}

fn touches(line: &Line, pattern: &PathPattern) -> bool {
    let undeclared =
        line.row.get(Field::UndeclaredWrites).into_iter().flat_map(|list| list.items());
    let mut paths = line.row.get(Field::Path).into_iter().chain(undeclared);
    paths.any(|path| pattern.matches(&path.text()))
}
