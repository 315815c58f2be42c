//! Matches Python's regular expressions as `re.fullmatch` does, on top of `fancy-regex`.
//!
//! The two differ in syntax, which [`translate`] bridges, and in what `\w` or ignoring case means.
//! Written out in full, such a set has hundreds of ranges, and `\w{1,255}` takes megabytes. So a
//! pattern is compiled for ASCII and a few stand-ins only. To `[\w.]+`, `é` and `ß` are alike:
//! both become the first stand-in, which is added to the set. `€` becomes the second, which is not.

mod char_set;
mod size;
mod translate;

use std::fmt::Write;
use std::sync::Arc;

use char_set::{CharSet, fold_case};
use fancy_regex::{Regex, RegexBuilder};
use translate::{Piece, Translation, translate};

/// The most backtracking steps for one word. They take a fraction of a millisecond, and are ample
/// for a pattern whose cost is linear in the word.
const BACKTRACK_LIMIT: usize = 100_000;
/// The limit of `fancy-regex`'s other automata. Unless it is set, those of look-behinds have none.
const MAX_AUTOMATON_BYTES: usize = 10 << 20;
/// The stand-ins are ideographs from here on, which have no other case.
const FIRST_STAND_IN: u32 = 0x2_0000;
/// Beyond this many, the stand-ins of earlier words are forgotten.
const MAX_STAND_INS: usize = 64;

/// The pattern ran out of steps.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Exhausted;

/// All that a pattern can tell about a character that is not ASCII.
#[derive(Clone, PartialEq, Eq)]
struct Likeness {
    /// For each of the pattern's sets, whether it has the character.
    is_member: Vec<bool>,
    /// The character itself, if the pattern compares parts of a word with each other.
    identity: Option<u32>,
}

pub(crate) struct LiteralStart {
    pub(crate) text: String,
    /// Whether nothing else matches.
    pub(crate) is_whole: bool,
}

/// A compiled pattern. Each thread matches with a clone of its own.
#[derive(Clone)]
pub(crate) struct PythonRegex {
    translation: Arc<Translation>,
    stand_ins: Vec<Likeness>,
    regex: Arc<Regex>,
    word: String,
}

impl PythonRegex {
    /// The error says what is wrong with the pattern.
    pub(crate) fn new(pattern: &str) -> Result<Self, String> {
        let translation = translate(pattern)?;
        let regex = Arc::new(compile(&translation, &[])?);
        Ok(Self {
            translation: Arc::new(translation),
            stand_ins: Vec::new(),
            regex,
            word: String::new(),
        })
    }

    /// The letters, digits and punctuation that every match starts with.
    pub(crate) fn literal_start(&self) -> LiteralStart {
        let Translation { pieces, sets, has_branches, .. } = &*self.translation;
        let mut text = String::new();
        for piece in pieces.iter().filter(|_| !has_branches) {
            // What is repeated or optional has the opening of a group in front of it.
            let only = match piece {
                Piece::Syntax(anchor) if anchor == r"\A" => continue,
                Piece::Syntax(_) => None,
                Piece::Set(index) => sets[*index].only_graphic(),
            };
            let Some(only) = only else { return LiteralStart { text, is_whole: false } };
            text.push(only);
        }
        LiteralStart { text, is_whole: !has_branches }
    }

    pub(crate) fn is_full_match(
        &mut self,
        code_points: impl Iterator<Item = u32>,
    ) -> Result<bool, Exhausted> {
        let mut is_stale = self.stand_ins.len() > MAX_STAND_INS;
        if is_stale {
            self.stand_ins.clear();
        }
        self.word.clear();
        for mut code_point in code_points {
            if code_point >= 0x80 {
                let likeness = self.likeness(code_point);
                let index =
                    self.stand_ins.iter().position(|known| *known == likeness).unwrap_or_else(
                        || {
                            is_stale = true;
                            self.stand_ins.push(likeness);
                            self.stand_ins.len() - 1
                        },
                    );
                code_point = FIRST_STAND_IN + index as u32;
            }
            self.word.extend(char::from_u32(code_point));
        }
        if is_stale {
            let compiled =
                compile(&self.translation, &self.stand_ins).inspect_err(|_| self.stand_ins.clear());
            self.regex = Arc::new(compiled.or(Err(Exhausted))?);
        }
        self.regex.is_match(self.word.as_str()).or(Err(Exhausted))
    }

    fn likeness(&self, code_point: u32) -> Likeness {
        let identity = |ignores_case: bool| match char::from_u32(code_point) {
            Some(character) if ignores_case => fold_case(character).into(),
            _ => code_point,
        };
        Likeness {
            is_member: self.translation.sets.iter().map(|set| set.contains(code_point)).collect(),
            identity: self.translation.back_references_ignore_case.map(identity),
        }
    }
}

fn compile(translation: &Translation, stand_ins: &[Likeness]) -> Result<Regex, String> {
    let classes: Vec<_> = translation
        .sets
        .iter()
        .enumerate()
        .map(|(index, set)| class(set, index, stand_ins))
        .collect();
    let pieces = translation.pieces.iter().map(|piece| match piece {
        Piece::Syntax(syntax) => syntax.as_str(),
        Piece::Set(index) => &classes[*index],
    });
    let anchored = format!(r"\A(?:{})\z", pieces.collect::<String>());
    let mut builder = RegexBuilder::new(&anchored);
    builder.backtrack_limit(BACKTRACK_LIMIT).delegate_size_limit(MAX_AUTOMATON_BYTES);
    builder.build().map_err(|cause| match cause {
        // Its position is in the translation, which the user never wrote.
        fancy_regex::Error::ParseError(_, problem) => problem.to_string(),
        other => other.to_string(),
    })
}

/// The pattern's set number `index`, over ASCII and the stand-ins.
fn class(set: &CharSet, index: usize, stand_ins: &[Likeness]) -> String {
    let stand_ins =
        (FIRST_STAND_IN..).zip(stand_ins).filter(|(_, likeness)| likeness.is_member[index]);
    let ascii = (0..0x80).filter(|code_point| set.contains(*code_point));
    let mut members: Vec<u32> = ascii.chain(stand_ins.map(|(code_point, _)| code_point)).collect();
    // A class cannot be empty. U+0080 matches nothing, since a stand-in replaces it in every word.
    if members.is_empty() {
        members.push(0x80);
    }
    let mut class = String::from("[");
    for run in members.chunk_by(|left, right| left + 1 == *right) {
        write!(class, r"\x{{{:x}}}-\x{{{:x}}}", run[0], run[run.len() - 1])
            .expect("a String accepts any text");
    }
    class + "]"
}
