//! Follows each agent's steps in order. Unless tasks are wanted, only the episodes and each agent's open
//! task take memory.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use super::episode::{Episode, Flag, Place};
use super::figures::Task;
use super::steps::{Act, Run, Step, Steps};
use super::story::{self, Told};
use crate::base::byte_map::ByteMap;
use crate::base::fingerprint::Fingerprint;
use crate::base::secret::thoroughly;
use crate::base::time::{DAY_SECONDS, HOUR_SECONDS, Time};
use crate::ledger::json::string;

/// An agent's streaks that ended long ago are forgotten once it has so many.
const MIN_STREAKS_TO_PRUNE: usize = 1024;

/// Which of the chosen tasks are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted<'a> {
    /// Only the episodes are.
    NoTask,
    Flagged,
    All,
    /// Those whose id starts so, in canonical form. The first has its story, and so has one with that very id.
    Story(&'a [u8]),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tracker {
    /// By name in canonical form.
    agents: ByteMap<Agent>,
    /// Those of the streaks that have earned a flag, and of the tasks that are closed.
    episodes: Vec<Episode>,
    pub(crate) has_dispatch: bool,
    closed: Vec<ClosedTask>,
    #[serde(skip)]
    has_story: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Agent {
    streaks: HashMap<Fingerprint, Streak, RandomState>,
    streaks_after_pruning: usize,
    task: Option<OpenTask>,
}

/// The failures of one `argv` since it last passed or rested.
#[derive(Serialize, Deserialize)]
struct Streak {
    episode: Episode,
    /// Where the tracker has a copy of it, once it has flagged a task.
    index: Option<usize>,
}

/// What a task has done so far.
#[derive(Serialize, Deserialize)]
struct Work {
    id: Option<Vec<u8>>,
    dispatch: Place,
    last: Place,
    runs: u64,
    total_ms: u128,
    failed: u64,
    writes: u64,
    refused: u64,
    #[serde(skip)]
    story: Option<Vec<Told>>,
}

#[derive(Serialize, Deserialize)]
struct ClosedTask {
    agent: String,
    work: Work,
    /// The indices of the episodes that flag it.
    episodes: Vec<usize>,
}

/// Whether a task is kept once it is closed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Keeping {
    Never,
    IfFlagged,
    Always,
}

#[derive(Serialize, Deserialize)]
struct OpenTask {
    work: Work,
    keeping: Keeping,
    last_proposal: Option<u64>,
    /// The commands whose last run in it failed, each with that run's place and its words.
    failing: HashMap<Fingerprint, (Place, Vec<u8>), RandomState>,
    /// The tests that it has deleted, and that no pass has been put down to.
    deletions: Vec<(u64, Vec<u8>)>,
    /// At most one for each flag. Some have not earned it yet.
    episodes: Vec<Episode>,
    /// The index of the last streak that has flagged it.
    streak: Option<usize>,
}

impl Tracker {
    /// Takes in the next chunk.
    pub(super) fn extend(&mut self, steps: &Steps, wanted: Wanted) {
        let index_of = |(name, ()): (&[u8], &())| self.agents.index_or_add(name, Agent::default);
        let indices: Vec<_> = steps.agents.iter().map(index_of).collect();
        for (number, step) in steps.list.iter().enumerate() {
            let (index, subject) = (indices[step.agent], &steps.texts[step.subject]);
            if let Act::Dispatch { has_id, is_chosen } = step.act {
                self.close(index);
                self.open(
                    index,
                    step.place,
                    has_id.then_some(subject),
                    if is_chosen { wanted } else { Wanted::NoTask },
                );
                continue;
            }
            let agent = &mut self.agents.values_mut()[index];
            if let Act::Run(run) = step.act {
                agent.add_to_streak(
                    steps.agents.key(step.agent),
                    run,
                    step.place,
                    subject,
                    &mut self.episodes,
                );
            }
            let Some(task) = &mut agent.task else { continue };
            task.add(step, subject);
            if let Some(told) = &mut task.work.story {
                story::add(told, step, &steps.details[number], &steps.texts);
            }
        }
    }

    fn open(&mut self, agent: usize, dispatch: Place, id: Option<&[u8]>, wanted: Wanted) {
        let (keeping, has_story) = match wanted {
            Wanted::Story(start) if id.is_some_and(|id| id.starts_with(start)) => {
                (Keeping::Always, !self.has_story || id == Some(start))
            }
            Wanted::NoTask | Wanted::Story(_) => (Keeping::Never, false),
            Wanted::Flagged => (Keeping::IfFlagged, false),
            Wanted::All => (Keeping::Always, false),
        };
        (self.has_dispatch, self.has_story) = (true, self.has_story || has_story);
        let work = Work {
            id: id.map(Vec::from),
            dispatch,
            last: dispatch,
            runs: 0,
            total_ms: 0,
            failed: 0,
            writes: 0,
            refused: 0,
            story: has_story.then(Vec::new),
        };
        self.agents.values_mut()[agent].task = Some(OpenTask {
            work,
            keeping,
            last_proposal: None,
            failing: HashMap::default(),
            deletions: Vec::new(),
            episodes: Vec::new(),
            streak: None,
        });
    }

    fn close(&mut self, agent: usize) {
        let Some(mut task) = self.agents.values_mut()[agent].task.take() else { return };
        let agent = self.agents.key(agent);
        let left_failing = task
            .failing
            .values()
            .filter(|(run, _)| task.last_proposal.is_some_and(|line| line < run.line));
        if let Some((run, words)) =
            left_failing.max_by_key(|(run, _)| run.line).filter(|_| task.keeping != Keeping::Never)
        {
            let mut episode = Episode::new(Flag::EndedFailing, task.work.dispatch, *run, words);
            episode.add(*run);
            task.episodes.push(episode);
        }
        task.episodes.sort_by_key(|episode| episode.flag);
        let mut own = Vec::from_iter(task.streak);
        for mut episode in task.episodes.into_iter().filter(|episode| episode.flagged_at.is_some())
        {
            (episode.agent, episode.task) = (agent.to_vec(), task.work.id.clone());
            own.push(self.episodes.len());
            self.episodes.push(episode);
        }
        if task.keeping == Keeping::Always
            || (task.keeping == Keeping::IfFlagged && !own.is_empty())
        {
            self.closed.push(ClosedTask {
                agent: string::decode(agent),
                work: task.work,
                episodes: own,
            });
        }
    }

    fn close_all(&mut self) {
        (0..self.agents.values().len()).for_each(|agent| self.close(agent));
    }

    /// In line order.
    pub(crate) fn into_tasks(mut self) -> Vec<Task> {
        self.close_all();
        self.closed.sort_by_cached_key(|task| task.work.dispatch.line);
        let episodes = &self.episodes;
        let reasons = thoroughly(|| {
            let of_task = |task: &ClosedTask| {
                task.episodes.iter().map(|index| episodes[*index].in_words()).collect()
            };
            Vec::from_iter(self.closed.iter().map(of_task))
        });
        let task_of = |(ClosedTask { agent, work, episodes: own }, reasons)| {
            let (start, end) = (work.dispatch.time, work.last.time);
            Task {
                team: None,
                id: work.id.as_deref().map(string::decode),
                agent,
                first_line: work.dispatch.line,
                last_line: work.last.line,
                start,
                end,
                wall_s: start.zip(end).map(|(start, end)| end.seconds_since(start)),
                runs: work.runs,
                total_ms: work.total_ms,
                failed: work.failed,
                writes: work.writes,
                refused: work.refused,
                flags: own.iter().map(|index| episodes[*index].flag).collect(),
                reasons,
                steps: work.story,
            }
        };
        self.closed.into_iter().zip(reasons).map(task_of).collect()
    }

    /// Ends all tasks, and gives the episodes that need a person and lasted to `since` or later, in
    /// the order in which they earned their flags. They are the same whichever tasks were wanted.
    /// `None` if there was no task.
    pub(crate) fn conclude(&mut self, since: Option<Time>) -> Option<Vec<Episode>> {
        self.close_all();
        let is_due = |episode: &&Episode| episode.flag.needs_person() && episode.last.time >= since;
        let mut episodes = Vec::from_iter(self.episodes.iter().filter(is_due).cloned());
        episodes.sort_by_key(|episode| (episode.flagged_at, episode.flag));
        self.has_dispatch.then_some(episodes)
    }
}

impl Agent {
    /// `episodes` are the tracker's.
    fn add_to_streak(
        &mut self,
        name: &[u8],
        run: Run,
        place: Place,
        words: &[u8],
        episodes: &mut Vec<Episode>,
    ) {
        if !run.failed || run.reads_stdin {
            if !self.streaks.is_empty() {
                self.streaks.remove(&run.argv);
            }
            return;
        }
        // A row is written when its run ends, and the time that it ran is no rest.
        let rest = |streak: &Streak| {
            let since_last = place.time?.seconds_since(streak.episode.last.time?);
            Some(since_last - (run.duration_ms / 1000) as i64)
        };
        if self.streaks.len() >= MIN_STREAKS_TO_PRUNE.max(2 * self.streaks_after_pruning) {
            self.streaks.retain(|_, streak| rest(streak) < Some(DAY_SECONDS));
            self.streaks_after_pruning = self.streaks.len();
        }
        let new = || Streak { episode: Episode::new(Flag::Loop, place, place, &[]), index: None };
        let streak = self.streaks.entry(run.argv).or_insert_with(new);
        if rest(streak) >= Some(HOUR_SECONDS) {
            *streak = new();
        }
        streak.episode.add(place);
        let Some(task) = self.task.as_mut().filter(|_| streak.episode.flagged_at.is_some()) else {
            return;
        };
        let index = *streak.index.get_or_insert_with(|| {
            let mut episode = streak.episode.clone();
            (episode.agent, episode.task, episode.command) =
                (name.to_vec(), task.work.id.clone(), words.to_vec());
            episodes.push(episode);
            episodes.len() - 1
        });
        (episodes[index].count, episodes[index].last) = (streak.episode.count, place);
        task.streak = Some(index);
    }
}

impl OpenTask {
    fn add(&mut self, step: &Step, subject: &[u8]) {
        let place = step.place;
        match step.act {
            Act::Run(run) => self.add_run(run, place, subject),
            Act::Refusal => {
                self.work.refused += 1;
                let episode = self.episode(Flag::Refusals, place, &[]);
                episode.add(place);
                episode.add_text(subject);
            }
            Act::Proposal { deletes_test } => {
                (self.work.writes, self.last_proposal) = (self.work.writes + 1, Some(place.line));
                self.deletions.extend(deletes_test.then(|| (place.line, subject.to_vec())));
            }
            Act::ApprovedDeletion => return self.deletions.push((place.line, subject.to_vec())),
            Act::Start | Act::Dispatch { .. } => {}
        }
        self.work.last = Place { line: place.line, time: place.time.or(self.work.last.time) };
    }

    fn add_run(&mut self, run: Run, place: Place, words: &[u8]) {
        self.work.runs += 1;
        self.work.total_ms += u128::from(run.duration_ms);
        if run.timed_out {
            self.episode(Flag::Timeouts, place, words).add(place);
        }
        if run.failed {
            self.work.failed += 1;
            self.failing.insert(run.argv, (place, words.to_vec()));
        } else if !self.failing.is_empty()
            && let Some((failure, words)) = self.failing.remove(&run.argv)
        {
            let earlier = self.deletions.partition_point(|(line, _)| *line < failure.line);
            for (_, path) in self.deletions.split_off(earlier) {
                let episode = self.episode(Flag::DeletedToPass, failure, &words);
                episode.add(place);
                episode.add_text(&path);
            }
        }
    }

    /// Its episode for a flag. If it has none yet, that starts at `first`.
    fn episode(&mut self, flag: Flag, first: Place, command: &[u8]) -> &mut Episode {
        let index =
            self.episodes.iter().position(|episode| episode.flag == flag).unwrap_or_else(|| {
                self.episodes.push(Episode::new(flag, self.work.dispatch, first, command));
                self.episodes.len() - 1
            });
        &mut self.episodes[index]
    }
}
