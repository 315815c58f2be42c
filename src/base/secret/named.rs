//! Credentials that are known by the name of the option, variable or member that they are given to.

use std::ops::Range;

use super::kind::{Found, Kind, MASK};

/// The most bytes of a name on each side of its keyword.
const NAME_REACH: usize = 48;
/// So many bytes of a value decide whether it is a credential. The limit keeps the search linear.
const VALUE_REACH: usize = 256;

/// A name must end in its keyword, or in that and one of these or a number. So `max-tokens`,
/// `token-file` and `password-stdin` name no credential.
const SUFFIXES: &str = "base dev prod production staging test value";
/// After one of these, the keyword names a switch or a piece of text, as in `eos-token`.
const HARMLESS_QUALIFIERS: &str = "ask bos check cls end eos has is mask max min next no num pad page \
    per prompt read require reset rotate sep show special start stop unk use with";
/// The only keys that are credentials. Others are as often the name of a file, a field or an id.
const KEY_QUALIFIERS: [&str; 3] = ["api", "secret", "secretaccess"];

const NO_VALUES: &str = "false nil none null off redacted required string token true yes";
/// What follows the name of an option in a sentence about it.
const PROSE: &str = "and are argument but can does flag for from handling has instead into needs not now \
    option parameter should support switch that the value was when which will with without works";
const FILE_ENDINGS: &str = "cfg conf env gpg ini json key pem py toml txt yaml yml";

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// The whole name that has `keyword` in it, if that is the name of a credential.
pub(super) fn name_around(text: &str, keyword: Range<usize>, kind: Kind) -> Option<Range<usize>> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (before, after) = (&text.as_bytes()[..keyword.start], &text.as_bytes()[keyword.end..]);
    let end = keyword.end + after.iter().take(NAME_REACH).take_while(is_part).count();
    let suffix = text[keyword.end..end].trim_start_matches(['_', '-']);
    if !suffix.bytes().all(|byte| byte.is_ascii_digit()) && !is_listed(SUFFIXES, suffix) {
        return None;
    }
    let is_earlier_part = |byte: &&u8| is_part(byte) || **byte == b'.';
    let start =
        keyword.start - before.iter().rev().take(NAME_REACH).take_while(is_earlier_part).count();
    let qualifier = text[start..keyword.start].trim_end_matches(['_', '-', '.']);
    let fits = if kind == Kind::ApiKey {
        let letters = qualifier.to_ascii_lowercase().replace(['_', '-', '.'], "");
        KEY_QUALIFIERS.iter().any(|known| letters.ends_with(known))
    } else {
        !is_listed(HARMLESS_QUALIFIERS, qualifier.rsplit(['_', '-', '.']).next()?)
    };
    fits.then_some(start..end)
}

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `NAME=value`.
    Equals,
    /// `-name value`, or the same as two strings of a list.
    Option,
    /// `name: value`, or `name = value`.
    Label,
}

/// The value that is given to the name around `keyword`. In one of a command's words, a value runs
/// to the end.
pub(super) fn value_after(
    text: &str,
    keyword: Range<usize>,
    kind: Kind,
    is_word: bool,
) -> Option<Found> {
    let name = name_around(text, keyword, kind)?;
    let (joint, rest) = joint_after(&text[name.end..], text[name.start..].starts_with('-'))?;
    let opener = text[..name.start].chars().next_back();
    let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote));
    let start = text.len() - rest.len() + quote.map_or(0, str::len);
    let length_in = |value: &str| match (quote, opener) {
        (Some(quote), _) => quoted_length(value, quote),
        (None, None) if is_word && joint == Joint::Equals => value.len(),
        // A shell or a list quotes the whole of `'NAME=a b'`.
        (None, Some('\'')) if joint == Joint::Equals => quoted_length(value, "'"),
        (None, Some('"')) if joint == Joint::Equals => quoted_length(value, "\""),
        (None, _) => bare_length(value, matches!(opener, Some('?' | '&'))),
    };

    let beginning = &text[start..text.floor_char_boundary(start + VALUE_REACH)];
    let value = &beginning[..length_in(beginning)];
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let fits = match joint {
        Joint::Option if value.starts_with('-') => false,
        Joint::Equals => true,
        _ if quote.is_some() => true,
        Joint::Option => !is_listed(PROSE, value),
        Joint::Label => value.len() >= 6 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic),
    };
    let is_code = quote.is_none() && is_a_call(value);
    if !fits || is_code || !is_plausible(value, kind) {
        return None;
    }
    let is_in_prose = !is_word && quote.is_none() && joint == Joint::Option;
    let is_plain_word = value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let range = start..start + length_in(&text[start..]);
    Some(Found { kind, range, is_doubtful: is_in_prose && is_plain_word })
}

/// How the text after a name joins it to a value, and the text from that value on.
fn joint_after(after_name: &str, is_option: bool) -> Option<(Joint, &str)> {
    let unquoted = ["\\\"", "\"", "'"].iter().find_map(|quote| after_name.strip_prefix(quote));
    let rest = unquoted.unwrap_or(after_name);
    let (joint, value) = match rest.as_bytes() {
        [b'=', b'=', ..] | [b' ', b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', ..] => return Some((Joint::Equals, &rest[1..])),
        [b':', ..] => (Joint::Label, &rest[1..]),
        [b' ', b'=', ..] => (Joint::Label, &rest[2..]),
        [b',', ..] if is_option && unquoted.is_some() => (Joint::Option, &rest[1..]),
        [b' ', ..] if is_option => (Joint::Option, rest),
        _ => return None,
    };
    Some((joint, value.trim_start_matches(' ')))
}

/// The length of a value up to its closing quote. One that was cut short has none.
fn quoted_length(value: &str, quote: &str) -> usize {
    const QUOTE_FOR_A_SHELL: &[u8] = br#"'"'"'"#;
    let mut at = 0;
    while let Some(rest @ [first, ..]) = value.as_bytes().get(at..) {
        at += match first {
            _ if rest.starts_with(QUOTE_FOR_A_SHELL) => QUOTE_FOR_A_SHELL.len(),
            _ if rest.starts_with(quote.as_bytes()) => return at,
            b'\\' => 2,
            _ => 1,
        };
    }
    value.len()
}

fn bare_length(value: &str, is_in_query: bool) -> usize {
    let ends_it =
        |next: char| next.is_whitespace() || "\"'`".contains(next) || (is_in_query && next == '&');
    value.split(ends_it).next().unwrap_or_default().trim_end_matches([',', ';', '.', '\\']).len()
}

/// Whether it is code that fetches a value, such as `os.environ[` or `read_token()`.
fn is_a_call(value: &str) -> bool {
    let is_in_name = |next: char| next.is_ascii_lowercase() || "_.".contains(next);
    let after_name = value.trim_start_matches(is_in_name);
    let arguments = after_name.strip_prefix(['(', '[']).filter(|_| after_name.len() < value.len());
    arguments.is_some_and(|rest| rest.is_empty() || rest.starts_with([')', '"', '\'']))
}

/// Whether `value` can be a credential, given that its name says that it is one.
pub(super) fn is_plausible(value: &str, kind: Kind) -> bool {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_a_count = is_number && kind != Kind::Password && value.len() < 10;
    // The last is how Docker names a secret that it reads from elsewhere.
    let is_reference =
        is_path(value) || ["env:", "file:", "id="].iter().any(|start| value.starts_with(start));
    value.len() >= 3
        && !is_a_count
        && !is_reference
        && !is_placeholder(value)
        && !is_listed(NO_VALUES, value)
}

/// Whether it only stands for a credential: `$TOKEN`, `<token>`, `MY_TOKEN`, `***` or our own mask.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_all =
        |text: &str, test: fn(char) -> bool| text.chars().all(|next| test(next) || next == '_');
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || is_all(name, |next| next.is_ascii_lowercase())
            || is_all(name, |next| next.is_ascii_uppercase() || next.is_ascii_digit())
    });
    let is_bracketed = ["<>", "{}", "%%"]
        .iter()
        .any(|pair| value.starts_with(&pair[..1]) && value.ends_with(&pair[1..]));
    let is_a_name =
        (value.contains('_') || value == "ARG") && is_all(value, |next| next.is_ascii_uppercase());
    // A mask may have been cut short.
    let is_masked = value.starts_with(MASK) || MASK.starts_with(value.trim_end_matches('…'));
    is_variable
        || is_bracketed
        || is_a_name
        || is_masked
        || value.starts_with("{{")
        || is_all(value, |next| "*.…".contains(next))
}

fn is_path(value: &str) -> bool {
    // Base64 may start with a slash too, but seldom with a short word between two.
    let first_folder = value.strip_prefix('/').and_then(|rest| rest.split_once('/'));
    let is_folder =
        |name: &str| name.len() <= 10 && name.bytes().all(|byte| byte.is_ascii_alphabetic());
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || first_folder.is_some_and(|(name, _)| is_folder(name))
        || value.rsplit_once('.').is_some_and(|(_, ending)| is_listed(FILE_ENDINGS, ending))
}
