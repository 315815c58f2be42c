//! Fields that few jobs read. The scanner does not note where they are, so they cost the others
//! nothing. Keys are in order, so each is sought just after a field whose place is known.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::schema::{Action, Field, WriteAction};
use super::view::Row;
use crate::ledger::json::Json;

/// How `confined` starts if nothing but the allowlist bounded a run or a gate.
const UNCONFINED: &[u8] = b"unconfined-opt-out";
/// What a row or a gate says of its sandbox.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Confinement {
    Unknown,
    Sandbox,
    /// It had no sandbox, and ran in wasmtime.
    OnlyWasm,
    /// Nothing but the allowlist bounded it.
    OnlyAllowlist,
}

impl Confinement {
    fn of(confined: Option<Json>) -> Self {
        match confined.and_then(Json::raw_str).map(|how| how.strip_prefix(UNCONFINED)) {
            None => Self::Unknown,
            Some(None) => Self::Sandbox,
            Some(Some(b"+wasm")) => Self::OnlyWasm,
            Some(Some(_)) => Self::OnlyAllowlist,
        }
    }

    /// What a row's `members` say, if the first of them settles it. Their keys are in order.
    #[inline(always)]
    fn if_plain(members: &[u8]) -> Option<Self> {
        if members.starts_with(br#", "confined": "bwrap"#)
            || members.starts_with(br#", "confined": "seatbelt"#)
        {
            return Some(Self::Sandbox);
        }
        matches!(members, [b',', b' ', b'"', b'd'..=b'z', ..]).then_some(Self::Unknown)
    }

    /// Whether it counts as unconfined.
    #[inline(always)]
    pub(crate) fn is_lacking(self) -> bool {
        matches!(self, Self::OnlyWasm | Self::OnlyAllowlist)
    }
}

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
    #[inline(always)]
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
    #[inline(always)]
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
    /// The hash of the file after it.
    pub(crate) new: Option<&'a [u8]>,
    pub(crate) is_deletion: bool,
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub(crate) fn extra(&self, extra: Extra) -> Option<Json<'a>> {
        let mut members = match extra.follows().iter().find_map(
            #[inline(always)]
            |field| self.end_of(*field),
        ) {
            Some(end) => self.text_from(end + ", ".len()),
            None => self.json().0.get("{".len()..)?,
        };
        let wanted = extra.key().as_bytes();
        loop {
            // A key with an escape may be taken for an earlier one, which only prolongs the search.
            let key = members
                .get("\"".len()..)
                .filter(|key| key.first_chunk() <= wanted.first_chunk::<2>())?;
            if let Some(value) =
                key.strip_prefix(wanted).and_then(|rest| rest.strip_prefix(b"\": "))
            {
                return Json::sequence(value).next();
            }
            members = Json::after_member(members);
        }
    }

    /// Its text in canonical form, if it is a string.
    #[inline(always)]
    pub(crate) fn extra_str(&self, extra: Extra) -> Option<&'a [u8]> {
        self.extra(extra)?.raw_str()
    }

    /// Every report asks this of every start and run.
    #[inline(always)]
    pub(crate) fn confinement(&self) -> Confinement {
        let rest = self.end_of(Field::Argv).map_or(&[][..], |end| self.text_from(end));
        Confinement::if_plain(rest).unwrap_or_else(|| self.sought_confinement(rest))
    }

    /// `rest` is all that follows the `argv`. A newer runner may have put short members there, and to look
    /// at each comma is cheaper than to parse those. No string holds a bare quote, so only a list or an
    /// object could mislead that.
    #[inline(never)]
    fn sought_confinement(&self, rest: &[u8]) -> Confinement {
        for (at, byte) in rest.iter().enumerate() {
            match byte {
                b'{' | b'[' => break,
                b',' => match Confinement::if_plain(&rest[at..]) {
                    Some(confinement) => return confinement,
                    None if rest[at..].starts_with(br#", "c"#) => break,
                    None => {}
                },
                _ => {}
            }
        }
        Confinement::of(self.extra(Extra::Confined))
    }

    /// A quick test that spares nearly every row [`Self::unconfined_gates`].
    #[inline(always)]
    pub(crate) fn may_have_unconfined_gate(&self) -> bool {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(UNCONFINED));
        self.has_unusual_gate()
            && self.get(Field::Gates).is_some_and(|gates| FINDER.find(gates.0).is_some())
    }

    /// Its gates that were not confined, by name.
    pub(crate) fn unconfined_gates(&self) -> impl Iterator<Item = (&'a [u8], Confinement)> {
        self.get(Field::Gates).into_iter().flat_map(Json::items).filter_map(|gate| {
            let confinement = Confinement::of(gate.get("confined"));
            Some((gate.get("gate")?.raw_str()?, confinement)).filter(|_| confinement.is_lacking())
        })
    }

    /// Why the runner would not honour some grants: a list with a sentence or more.
    pub(crate) fn grant_problems(&self) -> Option<Json<'a>> {
        let problems = self.extra(Extra::Problems).filter(|_| self.action() == Action::Other);
        problems.filter(|list| list.0.starts_with(b"[") && list.0 != b"[]")
    }

    /// The id of the dispatch that it issues.
    #[inline]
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
        self.written_path()?;
        let new = self.extra(Extra::New);
        let is_deletion = match self.action() {
            Action::Write(WriteAction::DeleteProposal) => true,
            Action::Write(WriteAction::ApplyStaged) => new.is_none_or(|new| new.0 == b"null"),
            _ => false,
        };
        Some(FileWrite { new: new.and_then(Json::raw_str).filter(|_| !is_deletion), is_deletion })
    }
}
