//! Cuts a valid row into stretches.
//!
//! A string or a digit is part of a stretch as long as every value of its key has had one length.
//! So `"host": "ci-1"` is learned as `"host": "####"`. After `"host": "ci-12"` all is learned anew,
//! and `host` is a gap from then on. `true`, `false`, `null` and `[]` stand for themselves.

use std::ops::Range;

use super::place::{KeyIndex, MAX_KEYS, Place};
use super::stretch::{ByteRange, Gap, GapKind, Next, Stretch};
use crate::base::byte_map::ByteMap;
use crate::ledger::row::copy::ValidCopy;
use crate::ledger::row::keys::Context;
use crate::ledger::row::layout::RelativeMarks;
use crate::ledger::row::schema::{Action, Field};
use crate::ledger::row::tokens::string_end;

/// Where a member of the row's top level lies. Its key has no quotes.
pub(super) struct Member {
    key: Range<usize>,
    value: Range<usize>,
    field: Field,
}

/// The members of a row. `None` if they are too many, or if a key has an escape, which no stretch
/// admits.
pub(super) fn members(row: &mut ValidCopy) -> Option<Vec<Member>> {
    let (text, mut members) = (row.source.text, Vec::new());
    let mut at = "{".len();
    while at < text.len() - "}".len() {
        let key = at + 1..string_end(&row.source, at)? - 1;
        if text[key.clone()].contains(&b'\\') || members.len() == MAX_KEYS / 2 {
            return None;
        }
        let (field, start) = (Field::named(&text[key.clone()]), key.end + "\": ".len());
        let (end, _) = row.scanner.value_of(field, &row.source, start)?;
        members.push(Member { key, value: start..end, field });
        at = end + ", ".len();
    }
    Some(members)
}

/// How a value is matched.
#[derive(Clone, Copy)]
enum Form {
    /// Byte for byte.
    Literal,
    /// As a string of the same length.
    PlainText,
    Digit,
    Gap(GapKind),
}

/// A member, and how a plan reads it.
pub(super) struct PlannedMember {
    member: Member,
    key: KeyIndex,
    form: Form,
}

/// The lengths that a key's strings and numbers have had.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    Unseen,
    Always(usize),
    Varies,
}

/// The keys that were seen, each with its [`Length`].
pub(super) struct Lengths(ByteMap<Length>);

impl Default for Lengths {
    fn default() -> Self {
        let mut keys = ByteMap::default();
        // These get the indices `START` and `ARGV`. No key is a bare quote.
        for key in [&b"\""[..], b"argv"] {
            keys.index_or_add(key, || Length::Varies);
        }
        Self(keys)
    }
}

impl Lengths {
    /// Decides how each member is read. It also says whether the stretches that were learned before
    /// are now outdated, because a length has turned out to vary or the keys have new indices.
    pub(super) fn classify(
        &mut self,
        text: &[u8],
        members: Vec<Member>,
    ) -> (Vec<PlannedMember>, bool) {
        let mut is_outdated = self.0.values().len() + members.len() > MAX_KEYS;
        if is_outdated {
            *self = Self::default();
        }
        let mut planned = Vec::new();
        for member in members {
            let key = self.0.index_or_add(&text[member.key.clone()], || Length::Unseen);
            let length = &mut self.0.values_mut()[key];
            let was_fixed = matches!(length, Length::Always(_));
            let form = form_of(member.field, &text[member.value.clone()], length);
            is_outdated |= was_fixed && *length == Length::Varies;
            planned.push(PlannedMember { member, key: KeyIndex(key as u8), form });
        }
        (planned, is_outdated)
    }
}

/// How a valid value is matched. It notes the value in its key's `length`.
fn form_of(field: Field, value: &[u8], length: &mut Length) -> Form {
    let (fixed, gap) = match value {
        // These are interpreted, and not only validated.
        _ if matches!(field, Field::Action | Field::Argv | Field::Gates) => {
            return Form::Gap(GapKind::Other);
        }
        b"[]" | b"true" | b"false" | b"null" | b"NaN" | b"Infinity" => return Form::Literal,
        [b'[' | b'{', ..] => return Form::Gap(GapKind::Other),
        [b'"', content @ .., b'"'] => {
            let is_plain = content.iter().all(|byte| ByteRange::PLAIN.admits(*byte));
            (is_plain.then_some(Form::PlainText), GapKind::Text)
        }
        _ => ((value.len() == 1).then_some(Form::Digit), GapKind::Number),
    };
    let own = Length::Always(value.len());
    match fixed {
        Some(form) if *length == Length::Unseen || *length == own => {
            *length = own;
            form
        }
        _ => {
            *length = Length::Varies;
            Form::Gap(gap)
        }
    }
}

/// The stretches of the row in `text`, each with its place.
pub(super) fn stretches(text: &[u8], members: &[PlannedMember]) -> Vec<(Place, Stretch)> {
    let mut ranges: Vec<_> = text.iter().copied().map(ByteRange::only).collect();
    let mut stretches = Vec::new();
    // These describe the stretch that is still open.
    let (mut start, mut marks, mut place) = (0, RelativeMarks::NONE, Place::START);

    for PlannedMember { member: Member { value, field, .. }, key, form } in members {
        marks.set_start(*field, value.start - start);
        match *form {
            Form::Literal => {}
            Form::PlainText => ranges[value.start + 1..value.end - 1].fill(ByteRange::PLAIN),
            Form::Digit => ranges[value.start] = ByteRange::DIGIT,
            Form::Gap(kind) => {
                let gap = Gap { kind, key: *key, field: *field, types: field.types() };
                let (own, opening) = (&ranges[start..value.start], opening(gap, text[value.start]));
                let stretch = Stretch::new(own, &opening, marks, Next::Gap(gap));
                stretches.push((place, stretch));
                (start, marks, place.after) = (value.end, RelativeMarks::NONE, *key);
                if *field == Field::Action {
                    let name = &text[value.start + 1..value.end - 1];
                    place.context = Context::of(Action::named(name));
                }
            }
        }
        marks.set_end(*field, value.end - start);
    }
    stretches.push((place, Stretch::new(&ranges[start..], &[], marks, Next::End)));
    stretches
}

/// What the first bytes of a gap must be, given the first byte that it had. They tell a stretch
/// from one that goes on past the same key, since a stretch that has matched is not taken back.
fn opening(gap: Gap, first: u8) -> Vec<ByteRange> {
    if gap.kind == GapKind::Number {
        vec![ByteRange::NUMBER_START]
    } else if first == b'[' && !matches!(gap.field, Field::Argv | Field::Gates) {
        vec![ByteRange::only(first), ByteRange::except(b']')]
    } else {
        vec![ByteRange::only(first)]
    }
}
