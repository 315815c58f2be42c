//! Folds like commands into one, so that a table for people does not repeat itself.
//!
//! Commands with the same words are one, whoever ran them. So are many that differ only in their
//! arguments, such as `python3 query.py 1.sql` and `python3 query.py 2.sql`. A family has every run of
//! its words or its shape, however seldom each member ran.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::fast::FixedState;

use super::figures::{CommandFigures, RunTotals};
use super::grouping::shape::write_shape;
use super::grouping::{GroupName, GroupingRules};
use super::tally::{CommandTally, Merge};
use crate::base::byte_map::ByteMap;
use crate::ledger::json::Json;

/// Fewer repeated commands of one shape are better told by their own words.
const MIN_VARIANTS: usize = 4;
/// How many of the costliest one-offs are listed. As many that timed out are listed too, and as many that
/// failed in any way.
const ONE_OFFS_LISTED: usize = 10;

/// All of one agent's groups of runs.
#[derive(Clone, Default)]
pub(crate) struct Groups {
    runs: Arc<ByteMap<CommandTally>>,
    /// From the key of each group that is an allowlist entry to its words, in canonical form.
    entries: ByteMap<Vec<u8>>,
}

impl fmt::Debug for Groups {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Groups").finish_non_exhaustive()
    }
}

impl Groups {
    /// `agent` is in canonical form.
    pub(super) fn new(agent: &[u8], runs: ByteMap<CommandTally>, grouping: &GroupingRules) -> Self {
        let mut entries = ByteMap::default();
        for (key, _) in runs.iter().filter(|(key, _)| is_entry(key)) {
            *entries.entry(key) = grouping.shared_key(agent, key).into_owned();
        }
        Self { runs: Arc::new(runs), entries }
    }

    pub(crate) fn members<'a>(&'a self, agent: &'a str) -> impl Iterator<Item = Member<'a>> {
        self.runs.iter().map(move |(key, runs)| {
            let entry = if is_entry(key) { self.entries.get(key) } else { None };
            Member {
                agent,
                words: entry.map_or(key, Vec::as_slice),
                is_entry: entry.is_some(),
                runs,
            }
        })
    }
}

fn is_entry(key: &[u8]) -> bool {
    key.first().is_some_and(u8::is_ascii_digit)
}

/// One agent's group of runs.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub(crate) agent: &'a str,
    /// In canonical form.
    pub(crate) words: &'a [u8],
    /// An allowlist entry already stands for all its arguments, and is never folded.
    pub(crate) is_entry: bool,
    pub(crate) runs: &'a CommandTally,
}

/// How a report has grouped its commands, and from how many runs on it lists one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Folding {
    pub(super) are_shapes: bool,
    pub(super) min_repeats: u64,
}

/// Like commands.
pub(crate) struct Family<'a> {
    /// The words of all its members, or their shape.
    pub(crate) words: Vec<String>,
    pub(crate) members: Vec<Member<'a>>,
    /// How many different commands they are.
    pub(crate) variants: usize,
    pub(crate) runs: RunTotals,
}

/// A family's figures, which are exact.
#[derive(Clone, Debug)]
pub(crate) struct FamilyFigures {
    pub(crate) command: CommandFigures,
    /// The costliest first.
    pub(crate) agents: Vec<String>,
    pub(crate) variants: usize,
}

/// A member, with the hash of its words.
type Hashed<'a> = (u64, Member<'a>);

/// The members that have the same words. There may be millions, so it only borrows them.
#[derive(Clone, Copy)]
struct Variant<'m, 'a>(&'m [Hashed<'a>]);

impl<'m, 'a> Variant<'m, 'a> {
    fn members(self) -> impl Iterator<Item = Member<'a>> + use<'m, 'a> {
        self.0.iter().map(|(_, member)| *member)
    }

    fn words(self) -> &'a [u8] {
        self.0[0].1.words
    }

    fn runs(self) -> RunTotals {
        totals(self.members())
    }

    fn program(self) -> Option<&'a [u8]> {
        let first = Json::sequence(self.words()).next();
        first.filter(|_| self.members().any(|member| !member.is_entry)).map(|word| word.0)
    }

    fn shape(self) -> Vec<u8> {
        let mut shape = Vec::new();
        write_shape(Json::sequence(self.words()).filter_map(Json::raw_str), &mut shape);
        shape
    }

    fn rank(self) -> impl Ord + use<'a> {
        let (runs, first_line) = (self.runs(), self.members().map(|one| one.runs.first_line).min());
        (Reverse((runs.total_ms, runs.count)), first_line, self.words())
    }

    fn into_family(self) -> Family<'a> {
        Family::new(self.words(), self.members().collect(), 1)
    }
}

impl Folding {
    /// The families of the repeated commands and of a few notable one-offs, costliest first.
    pub(crate) fn families<'a>(self, members: impl Iterator<Item = Member<'a>>) -> Vec<Family<'a>> {
        let mut members: Vec<Hashed> =
            members.map(|member| (FixedState::default().hash_one(member.words), member)).collect();
        members.sort_unstable_by_key(|(hash, member)| (*hash, member.words, member.agent));
        let variants = members.chunk_by(|one, next| one.0 == next.0 && one.1.words == next.1.words);
        let (mut repeated, mut one_offs): (Vec<_>, Vec<_>) =
            variants.map(Variant).partition(|variant| self.is_repeated(variant.runs()));

        let mut families = Vec::new();
        for (shape, mut alike) in self.take_foldable(&mut repeated, &mut one_offs) {
            // One that outweighs all the cheaper ones together keeps its own words.
            alike.sort_by_cached_key(|variant| variant.rank());
            let mut cheaper_ms: u128 = alike.iter().map(|variant| variant.runs().total_ms).sum();
            let stands_out = |variant: &&Variant| {
                cheaper_ms -= variant.runs().total_ms;
                variant.runs().total_ms > cheaper_ms
            };
            let mut folded = alike.split_off(alike.iter().take_while(stands_out).count());
            let variants = folded.iter().filter(|variant| variant.runs().count > 0).count();
            if variants >= MIN_VARIANTS {
                let members = folded.drain(..).flat_map(Variant::members).collect();
                families.push(Family::new(&shape, members, variants));
            }
            for variant in alike.into_iter().chain(folded) {
                if self.is_repeated(variant.runs()) { &mut repeated } else { &mut one_offs }
                    .push(variant);
            }
        }
        let mut listed = [repeated, notable(one_offs)].concat();
        listed.sort_by_cached_key(|variant| variant.rank());
        families.extend(listed.into_iter().map(Variant::into_family));
        families.sort_by_key(|family| Reverse((family.runs.total_ms, family.runs.count)));
        families
    }

    pub(crate) fn is_repeated(self, runs: RunTotals) -> bool {
        runs.count >= self.min_repeats
    }

    /// Takes out all commands of each shape that enough repeated ones have, in the order of the shapes.
    fn take_foldable<'m, 'a>(
        self,
        repeated: &mut Vec<Variant<'m, 'a>>,
        one_offs: &mut Vec<Variant<'m, 'a>>,
    ) -> Vec<(Vec<u8>, Vec<Variant<'m, 'a>>)> {
        let may_fold = |variant: &mut Variant| !self.are_shapes && variant.program().is_some();
        let mut shapes = grouped(repeated.extract_if(.., may_fold), |variant| variant.shape());
        for (_, few) in shapes.extract_if(.., |(_, alike)| alike.len() < MIN_VARIANTS) {
            repeated.extend(few);
        }
        shapes.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        // Finding a shape takes far longer than seeing that the program is another.
        let mut programs: Vec<_> = shapes.iter().map(|(_, alike)| alike[0].program()).collect();
        programs.sort_unstable();
        one_offs.retain(|variant| {
            let is_like_one =
                !programs.is_empty() && programs.binary_search(&variant.program()).is_ok();
            let shape = is_like_one.then(|| variant.shape());
            let place =
                shape.and_then(|own| shapes.binary_search_by(|(shape, _)| shape.cmp(&own)).ok());
            place.map(|place| shapes[place].1.push(*variant)).is_none()
        });
        shapes
    }
}

/// The costliest few, and the costliest few that timed out or failed.
fn notable<'m, 'a>(one_offs: Vec<Variant<'m, 'a>>) -> Vec<Variant<'m, 'a>> {
    let kinds: [fn(&CommandTally) -> bool; 3] =
        [|runs| runs.count > 0, CommandTally::has_timeout, CommandTally::has_failure];
    let mut notable = Vec::new();
    for is_of_kind in kinds {
        let mut few = Vec::new();
        for variant in
            one_offs.iter().filter(|one| one.members().any(|member| is_of_kind(member.runs)))
        {
            let rank = variant.rank();
            if few.len() < ONE_OFFS_LISTED || few.last().is_some_and(|(last, _)| rank < *last) {
                few.insert(few.partition_point(|(other, _)| *other < rank), (rank, *variant));
                few.truncate(ONE_OFFS_LISTED);
            }
        }
        notable.extend(few);
    }
    notable.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    notable.dedup_by(|left, right| left.0 == right.0);
    notable.into_iter().map(|(_, variant)| variant).collect()
}

fn totals<'a>(members: impl Iterator<Item = Member<'a>>) -> RunTotals {
    let mut runs = RunTotals::default();
    members.for_each(|member| runs.add(member.runs.totals()));
    runs
}

impl<'a> Family<'a> {
    fn new(words: &[u8], members: Vec<Member<'a>>, variants: usize) -> Self {
        Self { words: Json::words(words), runs: totals(members.iter().copied()), members, variants }
    }

    /// The names of those who ran it, the costliest first.
    pub(crate) fn agents(&self) -> Vec<String> {
        let mut agents = grouped(self.members.iter().copied(), |member| member.agent);
        agents.sort_by_cached_key(|(name, own)| {
            (Reverse(totals(own.iter().copied()).total_ms), *name)
        });
        agents.into_iter().map(|(name, _)| name.to_owned()).collect()
    }

    /// It goes through all durations, so it is for the families that are shown.
    pub(crate) fn figures(&self) -> FamilyFigures {
        let name = GroupName { words: self.words.clone(), entry: None, literal_words: 0 };
        let command = match self.members[..] {
            [only] => only.runs.figures(name),
            _ => {
                let mut all = CommandTally::default();
                self.members.iter().for_each(|member| all.merge(member.runs.clone()));
                all.figures(name)
            }
        };
        FamilyFigures { command, agents: self.agents(), variants: self.variants }
    }
}

/// Those that have a failed run, the most failed first.
pub(crate) fn by_failures<'f, 'a>(families: &'f [Family<'a>]) -> Vec<&'f Family<'a>> {
    let mut failing: Vec<_> = families.iter().filter(|family| family.runs.failed > 0).collect();
    failing.sort_by_key(|family| Reverse(family.runs.failed));
    failing
}

/// The items by their keys, in the order in which each key first comes.
pub(crate) fn grouped<T, K: Clone + Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key_of: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key_of(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}
