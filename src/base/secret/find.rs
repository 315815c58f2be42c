//! The search for anchors.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use super::kind::{Found, Kind};
use super::{named, tokens};

#[derive(Clone, Copy)]
enum Rule {
    Prefix(&'static tokens::Prefixed),
    Jwt,
    PrivateKey,
    Url,
    Scheme,
    Name(Kind),
}

/// Each of these is an anchor in small letters, in capitals, and with one capital.
const WORDS: [(&str, Rule); 8] = [
    ("password", Rule::Name(Kind::Password)),
    ("passwd", Rule::Name(Kind::Password)),
    ("passphrase", Rule::Name(Kind::Password)),
    ("secret", Rule::Name(Kind::Secret)),
    ("token", Rule::Name(Kind::Token)),
    ("key", Rule::Name(Kind::ApiKey)),
    ("bearer ", Rule::Scheme),
    ("basic ", Rule::Scheme),
];

const LITERALS: [(&str, Rule); 5] = [
    ("_PASS", Rule::Name(Kind::Password)),
    ("_PWD", Rule::Name(Kind::Password)),
    ("eyJ", Rule::Jwt),
    ("BEGIN ", Rule::PrivateKey),
    ("://", Rule::Url),
];

struct Anchors {
    searcher: AhoCorasick,
    rules: Vec<Rule>,
}

static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let mut anchors: Vec<_> = LITERALS.map(|(text, rule)| (text.to_owned(), rule)).into();
    for token in &tokens::PREFIXED {
        anchors.extend(token.prefixes.iter().map(|text| (text.to_string(), Rule::Prefix(token))));
    }
    for (word, rule) in WORDS {
        let capitalised = word[..1].to_uppercase() + &word[1..];
        anchors
            .extend([word.to_owned(), word.to_uppercase(), capitalised].map(|text| (text, rule)));
    }
    let (texts, rules): (Vec<_>, _) = anchors.into_iter().unzip();
    // Its vector prefilter does nearly all the work, so the automaton that is quickest to build will do.
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).match_kind(MatchKind::LeftmostLongest);
    let searcher = builder.build(texts);
    Anchors { searcher: searcher.expect("a few short patterns"), rules }
});

/// Where a text stands. That may say what it is.
#[derive(Clone, Copy)]
pub(crate) enum Context<'a> {
    /// Prose, or a command line.
    Text,
    /// One of a command's words, after this one.
    WordAfter(&'a str),
    /// The value of a member with this name.
    ValueOf(&'a str),
}

/// Whether `text` may hold a credential or the name of one. No anchor has a character that JSON
/// escapes, so it can be asked of canonical text too.
pub(crate) fn has_anchor(text: &[u8]) -> bool {
    ANCHORS.searcher.is_match(text)
}

/// The credentials in `text`, in order. They do not overlap.
pub(crate) fn find(text: &str, context: Context) -> Vec<Found> {
    let name = match context {
        Context::WordAfter(option) if option.starts_with('-') && !text.starts_with('-') => option,
        Context::ValueOf(name) => name,
        _ => "",
    };
    if let Some(kind) = kind_named_by(name).filter(|kind| named::is_plausible(text, *kind)) {
        return vec![more_exactly(text, Found::new(kind, 0..text.len()))];
    }

    let is_word = matches!(context, Context::WordAfter(_));
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some((anchor, rule)) = next_anchor(text, at) {
        // Anchors may overlap, as `_PASS` does `PASSWORD`.
        at = anchor.start + 1;
        let secret = match rule {
            Rule::Prefix(token) => token.at(text, anchor),
            Rule::Jwt => tokens::jwt_at(text, anchor.start),
            Rule::PrivateKey => tokens::private_key_at(text, anchor.end),
            Rule::Url => tokens::url_password_at(text, anchor.end),
            Rule::Scheme => tokens::authorization_at(text, anchor),
            Rule::Name(kind) => named::value_after(text, anchor, kind, is_word),
        };
        if let Some(secret) = secret {
            at = secret.range.end;
            found.push(more_exactly(text, secret));
        }
    }
    found
}

fn next_anchor(text: &str, from: usize) -> Option<(Range<usize>, Rule)> {
    let anchor = ANCHORS.searcher.find(Input::new(text).range(from..))?;
    Some((anchor.range(), ANCHORS.rules[anchor.pattern().as_usize()]))
}

/// The kind of credential that an option or a member with this whole name takes.
fn kind_named_by(name: &str) -> Option<Kind> {
    let mut at = 0;
    while let Some((anchor, rule)) = next_anchor(name, at) {
        at = anchor.start + 1;
        if let Rule::Name(kind) = rule
            && named::name_around(name, anchor, kind) == Some(0..name.len())
        {
            return Some(kind);
        }
    }
    None
}

/// A named value that starts as a well-known token does is called that token.
fn more_exactly(text: &str, secret: Found) -> Found {
    let value = &text[secret.range.clone()];
    let exact = match next_anchor(value, 0).filter(|(anchor, _)| anchor.start == 0) {
        Some((anchor, Rule::Prefix(token))) => token.at(value, anchor),
        Some((_, Rule::Jwt)) => tokens::jwt_at(value, 0),
        _ => None,
    };
    Found { kind: exact.map_or(secret.kind, |exact| exact.kind), ..secret }
}
