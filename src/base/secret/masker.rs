//! Puts a mask in the place of each credential, and of each value that was one elsewhere in the output.
//!
//! A text is masked where it is cut, quoted or serialised, and that is deep inside each format. So the
//! masker of the output at hand belongs to the thread, as a subscriber does in `tracing`. Without one,
//! the rules apply all the same.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::anchors::has_anchor;
use super::context::Context;
use super::find::find;
use super::json::{self, Secret};
use super::known::{Author, Known};
use super::values::{Certainty, MASK};

thread_local! {
    static CURRENT: RefCell<Option<Masker>> = const { RefCell::new(None) };
}

/// What one output masks.
#[derive(Clone, Default)]
pub(crate) struct Masker {
    pub(crate) is_off: bool,
    known: Known,
    own_paths: Vec<String>,
}

impl Masker {
    /// Calls `work` with the thread's, or else with a new one.
    pub(crate) fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        CURRENT.with_borrow_mut(|current| match current {
            Some(masker) => work(masker),
            None => work(&mut Self::default()),
        })
    }

    /// A copy of the thread's, for work on other threads.
    pub(crate) fn current() -> Self {
        Self::with(|masker| masker.clone())
    }

    /// Makes it the thread's while `work` runs.
    pub(crate) fn scope<T>(&mut self, work: impl FnOnce() -> T) -> T {
        struct Restore<'a>(&'a mut Masker, Option<Masker>);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                *self.0 = CURRENT.replace(self.1.take()).unwrap_or_default();
            }
        }
        let outer = CURRENT.replace(Some(std::mem::take(self)));
        let _restore = Restore(self, outer);
        work()
    }

    /// Masks a value that the user has named, whatever its length.
    pub(crate) fn add(&mut self, value: &str) {
        self.known.add(value, false);
    }

    /// Masks the value of a credential from now on.
    pub(crate) fn learn(&mut self, value: &str, certainty: Certainty) {
        if certainty > Certainty::Harmless {
            self.known.learn(value);
        }
    }

    pub(crate) fn learn_all<'a>(&mut self, secrets: impl IntoIterator<Item = &'a Secret>) {
        secrets.into_iter().for_each(|secret| self.learn(&secret.value, secret.certainty));
    }

    /// Takes over what a copy has come to know.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.known.absorb(other.known);
        other.own_paths.iter().for_each(|path| self.spare(Path::new(path)));
    }

    /// Never masks a part of this path, which is one that we read or write.
    pub(crate) fn spare(&mut self, path: &Path) {
        let path = path.to_string_lossy();
        if !path.is_empty() && !self.own_paths.iter().any(|own| *own == path) {
            self.own_paths.push(path.into_owned());
        }
    }

    /// A relative path may be just the word that an agent used as a password, so in its text that is masked.
    fn is_in_own_path(&self, text: &str, range: &Range<usize>, author: Author) -> bool {
        let mut paths =
            self.own_paths.iter().filter(|path| author == Author::Mixed || path.starts_with('/'));
        paths.any(|path| {
            let mut starts = (range.start + 1).saturating_sub(path.len())..=range.start;
            // A rule may have taken the rest of a longer path for a part of its value.
            starts.any(|start| {
                text.as_bytes()[start..].starts_with(path.as_bytes())
                    && text
                        .as_bytes()
                        .get(start + path.len())
                        .is_none_or(|next| *next == b'/' || range.end <= start + path.len())
            })
        })
    }

    /// `None` if there is nothing to mask.
    pub(super) fn mask(&mut self, text: &str, context: Context, author: Author) -> Option<String> {
        if self.is_off {
            return None;
        }
        let mut places = Vec::new();
        for found in find(text, context) {
            if !self.is_in_own_path(text, &found.range, author) {
                self.learn(&text[found.range.clone()], found.certainty);
                places.push(found.range);
            }
        }
        if self.known.len() > 0 {
            let cuts = text
                .match_indices('…')
                .filter_map(|(end, _)| self.known.cut_at(text.as_bytes(), end));
            let others = self.known.places(text.as_bytes(), author).into_iter().chain(cuts);
            places.extend(others.filter(|place| !self.is_in_own_path(text, place, author)));
        }
        places.sort_unstable_by_key(|place| place.start);
        let (mut masked, mut end) = (String::new(), None);
        for place in places {
            if end.is_none_or(|end| place.start >= end) {
                masked.extend([&text[end.unwrap_or(0)..place.start], MASK]);
            }
            end = end.max(Some(place.end));
        }
        Some(masked + &text[end?..])
    }

    /// A line of JSON with its credentials masked, or `None` if it has none. Unless it `is_suspect`,
    /// the rules are known to find nothing in it.
    pub(crate) fn mask_json(&mut self, line: &[u8], is_suspect: bool) -> Option<String> {
        let has_known = || !self.known.places(line, Author::Foreign).is_empty();
        if self.is_off || !((is_suspect && has_anchor(line)) || has_known()) {
            return None;
        }
        let text = json::copy_of(line);
        self.twice_if_news(|masker| {
            match json::rewrite(&text, &mut |text, context, author| {
                masker.mask(text, context, author)
            }) {
                Cow::Owned(masked) => Some(masked),
                Cow::Borrowed(_) => None,
            }
        })
    }

    fn twice_if_news<T>(&mut self, work: impl Fn(&mut Self) -> T) -> T {
        let (known, first) = (self.known.len(), work(self));
        if self.known.len() == known { first } else { work(self) }
    }
}

/// What a masker came to know during a job, for a result that may be rendered without that masker. As a
/// flattened field it adds no key, and has the rest of the output masked.
#[derive(Clone, Default)]
pub(crate) struct Masks(pub(crate) Masker);

impl Masks {
    /// Has the output at hand mask them.
    pub(crate) fn apply(&self) {
        Masker::with(|masker| masker.absorb(self.0.clone()));
    }
}

impl Serialize for Masks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.apply();
        serializer.serialize_unit()
    }
}

impl fmt::Debug for Masks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Masks(..)")
    }
}

/// Makes a whole output. If that comes across a credential it is made again, since the value may also
/// stand earlier in it.
pub(crate) fn thoroughly<T>(make: impl Fn() -> T) -> T {
    let mut masker = CURRENT.take();
    let output = masker
        .as_mut()
        .unwrap_or(&mut Masker::default())
        .twice_if_news(|masker| masker.scope(&make));
    CURRENT.set(masker);
    output
}

fn switched<T>(is_off: bool, work: impl FnOnce() -> T) -> T {
    let mut masker = CURRENT.take();
    let mut new = Masker::default();
    let own = masker.as_mut().unwrap_or(&mut new);
    let was_off = std::mem::replace(&mut own.is_off, is_off);
    let outcome = own.scope(work);
    own.is_off = was_off;
    CURRENT.set(masker);
    outcome
}

/// Runs `work` with masking on whatever the user has asked for, because its output is passed on or kept.
pub(crate) fn always_masked<T>(work: impl FnOnce() -> T) -> T {
    switched(false, work)
}

/// Runs `work` without masking, as `--no-redact` does. It applies to the jobs and the rendering that
/// this thread starts meanwhile. Alerts and a register's notes are masked all the same.
///
/// ```
/// use ledgerscan::render::{json, unmasked};
///
/// assert_eq!(json(&"PASSWORD=hunter2"), "\"PASSWORD=[masked]\"\n");
/// assert_eq!(unmasked(|| json(&"PASSWORD=hunter2")), "\"PASSWORD=hunter2\"\n");
/// ```
pub fn unmasked<T>(work: impl FnOnce() -> T) -> T {
    switched(true, work)
}

fn masked_as(text: &str, context: Context, author: Author) -> Cow<'_, str> {
    Masker::with(|masker| masker.mask(text, context, author))
        .map_or(Cow::Borrowed(text), Cow::Owned)
}

/// `text` with `[masked]` for all that looks like a credential. All that this crate renders has been
/// through this already.
///
/// ```
/// let text = ledgerscan::render::masked("psql postgres://app:hunter2@db/shop");
/// assert_eq!(text, "psql postgres://app:[masked]@db/shop");
/// ```
pub fn masked(text: &str) -> Cow<'_, str> {
    masked_as(text, Context::default(), Author::Foreign)
}

/// [`masked`] for text that a file keeps, whatever the user has asked for the output.
pub(crate) fn masked_for_keeping(text: &str) -> String {
    always_masked(|| masked(text).into_owned())
}

/// [`masked`] for a finished sentence of ours, in case a field in it was not.
pub(crate) fn swept(text: &str) -> Cow<'_, str> {
    masked_as(text, Context::default(), Author::Mixed)
}

/// A command's words, masked. A word may be a credential only because of those before it.
pub(crate) fn masked_words(words: &[String]) -> impl Iterator<Item = Cow<'_, str>> {
    let mut next = Context::first_word();
    words.iter().map(move |word| {
        let context = next;
        next = context.after(word);
        masked_as(word, context, Author::Foreign)
    })
}

/// JSON, or JSON lines, with each string [`masked`]. Everything else stays as it is, byte for byte.
///
/// ```
/// let json = ledgerscan::render::redacted_json(r#"{"argv": ["deploy", "--password", "hunter2"]}"#);
/// assert_eq!(json, r#"{"argv": ["deploy", "--password", "[masked]"]}"#);
/// ```
pub fn redacted_json(json: &str) -> Cow<'_, str> {
    Masker::with(|masker| masker.mask_json(json.as_bytes(), true))
        .map_or(Cow::Borrowed(json), Cow::Owned)
}

/// A ledger's line, which may be no JSON, with its credentials masked.
pub(crate) fn masked_line(line: &str, is_readable: bool) -> String {
    let line = redacted_json(line);
    if is_readable { line.into_owned() } else { masked(&line).into_owned() }
}
