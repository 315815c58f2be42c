//! Fields that few jobs read. The scanner does not note where they are, so they cost the others
//! nothing. Keys are in order, so each is sought just after a field whose place is known.

use super::schema::{Action, Field, WriteAction};
use super::view::Row;
use crate::ledger::json::Json;

/// How `confined` starts if nothing but the allowlist bounded a run or a gate.
const UNCONFINED: &[u8] = b"unconfined-opt-out";
/// The least text between a run's `argv` and its duration that has room to say so.
const UNCONFINED_GAP: usize = r#", "confined": "unconfined-opt-out", "duration_ms": "#.len();

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extra {
    Base,
    Confined,
    Grant,
    Id,
    Kind,
    New,
    Problems,
    Sid,
}

impl Extra {
    fn key(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Confined => "confined",
            Self::Grant => "grant",
            Self::Id => "id",
            Self::Kind => "kind",
            Self::New => "new",
            Self::Problems => "problems",
            Self::Sid => "sid",
        }
    }

    /// Some fields whose keys sort before its own, the nearest first.
    fn follows(self) -> &'static [Field] {
        match self {
            Self::Base => &[Field::Argv, Field::Agent],
            Self::Confined => &[Field::Bytes, Field::Argv, Field::Agent],
            Self::Grant | Self::Id | Self::Kind => {
                &[Field::Gates, Field::Exit, Field::DurationMs, Field::Argv, Field::Agent]
            }
            Self::New => &[Field::Mac],
            Self::Problems => &[Field::Prev],
            Self::Sid => &[Field::Reason, Field::Rationale, Field::Purpose, Field::Prev],
        }
    }
}

/// A row by which the runner changed a file. Its texts are in canonical form.
#[derive(Clone, Copy)]
pub(crate) struct FileWrite<'a> {
    pub(crate) path: &'a [u8],
    /// The hash of the file after it.
    pub(crate) new: Option<&'a [u8]>,
    pub(crate) is_deletion: bool,
}

impl<'a> Row<'a> {
    pub(crate) fn extra(&self, extra: Extra) -> Option<Json<'a>> {
        let members = match extra.follows().iter().find_map(|field| self.end_of(*field)) {
            Some(end) => self.text_from(end + ", ".len()),
            None => self.json().0.get("{".len()..)?,
        };
        let (mut parts, wanted) = (Json::sequence(members), extra.key().as_bytes());
        loop {
            // A key with an escape may be taken for an earlier one, which only prolongs the search.
            let key = parts.next()?.raw_str()?;
            if key >= wanted {
                return if key == wanted { parts.next() } else { None };
            }
            parts.next();
        }
    }

    /// Its text in canonical form, if it is a string.
    pub(crate) fn extra_str(&self, extra: Extra) -> Option<&'a [u8]> {
        self.extra(extra)?.raw_str()
    }

    /// Whether it says that it was not confined. Every report asks this of every run.
    #[inline(always)]
    pub(crate) fn is_unconfined(&self) -> bool {
        // Its key sorts between these two, where there is mostly no room for it, or no hyphen.
        let gap = self.text_between(Field::Argv, Field::DurationMs);
        let may_say =
            |gap: &[u8]| gap.len() >= UNCONFINED_GAP && memchr::memchr(b'-', gap).is_some();
        gap.is_none_or(may_say) && self.says_unconfined()
    }

    #[inline(never)]
    fn says_unconfined(&self) -> bool {
        self.extra(Extra::Confined).is_some_and(means_unconfined)
    }

    /// The names of its gates that were not confined.
    pub(crate) fn unconfined_gates(&self) -> impl Iterator<Item = &'a [u8]> {
        let may_say = |gates: &Json| memchr::memmem::find(gates.0, UNCONFINED).is_some();
        let gates = self.get(Field::Gates).filter(may_say).into_iter().flat_map(Json::items);
        let unconfined = gates.filter(|gate| gate.get("confined").is_some_and(means_unconfined));
        unconfined.filter_map(|gate| gate.get("gate")?.raw_str())
    }

    /// Why the runner would not honour some grants, a sentence each.
    pub(crate) fn grant_problems(&self) -> impl Iterator<Item = Json<'a>> + use<'a> {
        let problems =
            if self.action() == Action::Other { self.extra(Extra::Problems) } else { None };
        problems.filter(|list| list.0.starts_with(b"[")).into_iter().flat_map(Json::items)
    }

    /// If it is the runner's list of its grants: whether any of them is active.
    pub(crate) fn lists_active_grant(&self) -> Option<bool> {
        let is_list = self.action() == Action::Other
            && self.raw_str(Field::Action) == Some(b"direct-grants-loaded");
        let has_any = |active: Json| !matches!(active.0, b"[]" | b"null");
        is_list.then(|| self.json().get("active").is_some_and(has_any))
    }

    /// The id of the dispatch that it issues.
    pub(crate) fn dispatch_id(&self) -> Option<&'a [u8]> {
        if self.action() == Action::Dispatch { self.extra_str(Extra::Id) } else { None }
    }

    /// The path of the file that it changes. A change that is only staged changes none.
    #[inline]
    pub(crate) fn written_path(&self) -> Option<&'a [u8]> {
        use WriteAction::{ApplyDirect, ApplyStaged, DeleteProposal};
        match self.action() {
            Action::ApplyProposal | Action::Write(ApplyStaged | ApplyDirect | DeleteProposal) => {
                self.raw_str(Field::Path)
            }
            _ => None,
        }
    }

    pub(crate) fn file_write(&self) -> Option<FileWrite<'a>> {
        let (path, new) = (self.written_path()?, self.extra(Extra::New));
        let is_deletion = match self.action() {
            Action::Write(WriteAction::DeleteProposal) => true,
            Action::Write(WriteAction::ApplyStaged) => new.is_none_or(|new| new.0 == b"null"),
            _ => false,
        };
        Some(FileWrite {
            path,
            new: new.and_then(Json::raw_str).filter(|_| !is_deletion),
            is_deletion,
        })
    }
}

fn means_unconfined(confined: Json) -> bool {
    confined.raw_str().is_some_and(|how| how.starts_with(UNCONFINED))
}
