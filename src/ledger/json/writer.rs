//! Writes canonical JSON from parse events that arrive in any key order.

use std::cmp::Ordering;
use std::io::Write;

use super::string;

/// Where one `"key": value` lies in the output.
#[derive(Clone, Copy)]
struct Member {
    start: usize,
    key_end: usize,
    end: usize,
    /// The key's first four bytes as a big-endian number, so that most keys are compared in one
    /// step. It is 0 if they hold an escape, whose bytes do not order as its character does.
    rank: u32,
}

impl Member {
    #[inline]
    fn new(text: &[u8], start: usize) -> Self {
        let mut member = Self { start, key_end: text.len(), end: 0, rank: 0 };
        for (byte, shift) in member.key(text).iter().zip([24, 16, 8, 0]) {
            if *byte == b'\\' {
                return Self { rank: 0, ..member };
            }
            member.rank |= u32::from(*byte) << shift;
        }
        member
    }

    #[inline]
    fn compare(&self, other: &Self, text: &[u8]) -> Ordering {
        if self.rank != other.rank && self.rank != 0 && other.rank != 0 {
            return self.rank.cmp(&other.rank);
        }
        string::compare(self.key(text), other.key(text))
    }

    fn key(self, text: &[u8]) -> &[u8] {
        &text[self.start + 1..self.key_end - 1]
    }
}

/// An object that is being written.
pub(super) struct OpenObject {
    first_member: usize,
    sorted: bool,
}

#[derive(Default)]
pub(super) struct Writer {
    /// Values are appended here directly.
    pub(super) out: Vec<u8>,
    /// The members of all open objects, innermost last.
    members: Vec<Member>,
    reordered: Vec<u8>,
}

impl Writer {
    pub(super) fn clear(&mut self) {
        self.out.clear();
        self.members.clear();
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.out
    }

    #[inline]
    pub(super) fn string(&mut self, text: &str) {
        string::push_quoted(&mut self.out, text);
    }

    pub(super) fn integer(&mut self, value: impl std::fmt::Display) {
        write!(self.out, "{value}").expect("a Vec accepts any bytes");
    }

    #[inline]
    pub(super) fn separator(&mut self) {
        self.out.extend_from_slice(b", ");
    }

    #[inline]
    pub(super) fn open_object(&mut self) -> OpenObject {
        self.out.push(b'{');
        OpenObject { first_member: self.members.len(), sorted: true }
    }

    /// Call after writing a key, quotes included, from offset `start`.
    #[inline]
    pub(super) fn end_key(&mut self, object: &mut OpenObject, start: usize) {
        let member = Member::new(&self.out, start);
        if let Some(previous) = self.members[object.first_member..].last_mut() {
            previous.end = start - ", ".len();
            object.sorted = object.sorted && previous.compare(&member, &self.out).is_lt();
        }
        self.members.push(member);
        self.out.extend_from_slice(b": ");
    }

    #[inline]
    pub(super) fn close_object(&mut self, object: OpenObject) {
        if !object.sorted {
            self.sort_members(object.first_member);
        }
        self.members.truncate(object.first_member);
        self.out.push(b'}');
    }

    /// Rewrites the innermost object's members in key order. The last of equal keys wins.
    fn sort_members(&mut self, first_member: usize) {
        let members = &mut self.members[first_member..];
        let base = members[0].start;
        members[members.len() - 1].end = self.out.len();
        let order = |left: &Member, right: &Member| left.compare(right, &self.out);
        members
            .sort_unstable_by(|left, right| order(left, right).then(right.start.cmp(&left.start)));

        self.reordered.clear();
        for equal_keys in members.chunk_by(|left, right| order(left, right).is_eq()) {
            let latest = equal_keys[0];
            self.reordered.extend_from_slice(b", ");
            self.reordered.extend_from_slice(&self.out[latest.start..latest.end]);
        }
        self.out.truncate(base);
        self.out.extend_from_slice(&self.reordered[", ".len()..]);
    }
}
