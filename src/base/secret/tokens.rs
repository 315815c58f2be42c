//! Credentials that are known by their own form.

use std::ops::Range;

use super::kind::{Found, Kind};
use super::named::is_placeholder;

/// Tokens that start with fixed text.
pub(super) struct Prefixed {
    kind: Kind,
    pub(super) prefixes: &'static [&'static str],
    /// The signs that may follow the prefix, besides letters and digits.
    signs: &'static str,
    /// The fewest characters after the prefix.
    least: usize,
}

const fn prefixed(
    kind: Kind,
    prefixes: &'static [&'static str],
    signs: &'static str,
    least: usize,
) -> Prefixed {
    Prefixed { kind, prefixes, signs, least }
}

pub(super) static PREFIXED: [Prefixed; 10] = [
    prefixed(Kind::Aws, &["AKIA", "ASIA"], "", 16),
    prefixed(Kind::GitHub, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], "_", 20),
    prefixed(Kind::GitLab, &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"], "_-.", 20),
    prefixed(
        Kind::Slack,
        &["xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"],
        "-",
        10,
    ),
    prefixed(Kind::Slack, &["hooks.slack.com/services/"], "/", 20),
    prefixed(Kind::Anthropic, &["sk-ant-"], "_-", 20),
    prefixed(Kind::OpenAi, &["sk-proj-", "sk-svcacct-", "sk-admin-"], "_-", 20),
    prefixed(Kind::OpenAi, &["sk-"], "", 20),
    prefixed(Kind::PyPi, &["pypi-"], "_-", 30),
    prefixed(Kind::Npm, &["npm_"], "", 30),
];

/// The offset after the letters, digits and `signs` that start at `start`.
fn end_of_run(text: &str, start: usize, signs: &str) -> usize {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || signs.as_bytes().contains(byte);
    start + text.bytes().skip(start).take_while(is_part).count()
}

/// Whether a token can start at this offset. In text that was escaped, `\n` may come before it.
fn starts_a_word(text: &str, at: usize, signs: &str) -> bool {
    match text.as_bytes()[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., last] => !last.is_ascii_alphanumeric() && !signs.as_bytes().contains(&last),
    }
}

impl Prefixed {
    pub(super) fn at(&self, text: &str, prefix: Range<usize>) -> Option<Found> {
        if !starts_a_word(text, prefix.start, "") {
            return None;
        }
        // Its start decides, so that a long text of near misses takes no more than linear time.
        let start = &text[prefix.end..text.floor_char_boundary(prefix.end + 2 * self.least)];
        let start = &start[..end_of_run(start, 0, self.signs)];
        let fits = match self.kind {
            Kind::Aws => start.len() == self.least && !start.contains(char::is_lowercase),
            Kind::PyPi => start.len() >= self.least && start.contains(char::is_uppercase),
            _ => start.len() >= self.least && !is_a_name(start),
        };
        let range = fits.then(|| prefix.start..end_of_run(text, prefix.end, self.signs))?;
        Some(Found::new(self.kind, range))
    }
}

/// Whether it is several words in small letters, such as `ghp_` and `pages_deploy_workflow`.
fn is_a_name(text: &str) -> bool {
    let mut words = text.split(['_', '-', '.']);
    words.clone().count() > 2
        && words.all(|word| word.len() < 15 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Three parts in base64, with dots between them. The first is a JSON object, and so starts `eyJ`.
pub(super) fn jwt_at(text: &str, start: usize) -> Option<Found> {
    if !starts_a_word(text, start, "_-") {
        return None;
    }
    let mut end = end_of_run(text, start, "_-");
    for _ in 0..2 {
        text[end..].starts_with('.').then_some(())?;
        end = end_of_run(text, end + 1, "_-");
    }
    (end - start >= 30).then_some(Found::new(Kind::Jwt, start..end))
}

/// A key in PEM, from its label to the line that ends it. Without such a line, all the rest is the key.
pub(super) fn private_key_at(text: &str, label: usize) -> Option<Found> {
    let window = &text[label..text.floor_char_boundary(label + 40)];
    let label_end = label + window.find("-----")?;
    let is_key =
        text[..label].ends_with("-BEGIN ") && text[label..label_end].contains("PRIVATE KEY");
    is_key.then(|| {
        let after = |from: usize, mark: &str| {
            text[from..].find(mark).map_or(text.len(), |at| from + at + mark.len())
        };
        let end = after(after(label_end, "-END "), "-----");
        Found::new(Kind::PrivateKey, label..end)
    })
}

/// The `PASSWORD` of `://user:PASSWORD@host`, where `start` is the offset of `user`.
pub(super) fn url_password_at(text: &str, start: usize) -> Option<Found> {
    let authority = text[start..].split(|next: char| next == '/' || next.is_whitespace()).next()?;
    let (user_info, host) = authority.rsplit_once('@')?;
    let (user, password) = user_info.split_once(':')?;
    // `docker://alpine:3@sha256:…` has a tag and a digest, and `"http://a:1","b@c"` is two strings.
    let is_other = host.starts_with("sha256:") || user_info.contains('"');
    // Some hosts take a token in the place of the user, with a fixed word for the password.
    let shown = if user.len() < 20 { user.len() + 1 } else { 0 };
    let range = start + shown..start + user_info.len();
    (!is_other && !is_placeholder(password)).then_some(Found::new(Kind::UrlPassword, range))
}

/// What follows `Bearer ` or `Basic `. Both are also plain words, so outside a header only a bearer
/// token counts, and only if it is long and has a digit.
pub(super) fn authorization_at(text: &str, scheme: Range<usize>) -> Option<Found> {
    let before =
        text[text.ceil_char_boundary(scheme.start.saturating_sub(20))..scheme.start].to_lowercase();
    let is_header =
        before.trim_end_matches([' ', '"', '\'', '\\', ':', '=']).ends_with("authorization")
            && before.contains([':', '=']);
    let is_bearer = text[scheme.clone()].eq_ignore_ascii_case("bearer ");
    let range = scheme.end..end_of_run(text, scheme.end, "_-.~+/=");
    let token = &text[range.clone()];
    let looks_random = token.len() >= 12 && token.contains(|next: char| next.is_ascii_digit());
    let fits = if is_header { token.len() >= 3 } else { is_bearer && looks_random };
    (fits && !is_placeholder(token)).then_some(Found::new(Kind::Authorization, range))
}
