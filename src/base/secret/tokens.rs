//! Credentials that are known by their own form.

use super::tables::Prefix;
use super::values::{Certainty, Look, beginning, has_digit, is_random, judge};

/// How far after its `://` the host of a URL is looked for. The limit keeps the search linear.
const URL_REACH: usize = 4096;

/// A credential, as a part of the text that is searched.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    pub(super) what: &'static str,
    pub(super) value: &'a str,
    pub(super) certainty: Certainty,
}

impl<'a> Hit<'a> {
    fn sure(what: &'static str, value: &'a str) -> Self {
        Self { what, value, certainty: Certainty::Sure }
    }

    /// Where a plain word `is_likely`, one is harmless.
    pub(super) fn unless_a_plain_word(self, is_likely: bool) -> Self {
        let is_word =
            self.value.len() < 16 && self.value.bytes().all(|byte| byte.is_ascii_alphabetic());
        if is_likely && is_word { Self { certainty: Certainty::Harmless, ..self } } else { self }
    }
}

/// The letters, digits and `signs` that `text` starts with.
fn run<'a>(text: &'a str, signs: &str) -> &'a str {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || signs.as_bytes().contains(byte);
    &text[..text.bytes().take_while(is_part).count()]
}

/// Whether a token can follow this. In text that was escaped, `\n` or `%20` may come before it.
fn ends_a_word(before: &str, signs: &[u8]) -> bool {
    match before.as_bytes() {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] => true,
        [.., last] => !last.is_ascii_alphanumeric() && !signs.contains(last),
    }
}

/// The token whose prefix lies between two offsets.
pub(super) fn prefixed<'a>(
    text: &'a str,
    start: usize,
    end: usize,
    prefix: &Prefix,
) -> Option<Hit<'a>> {
    let body = run(beginning(&text[end..]), prefix.signs).trim_end_matches('.');
    // Some words with signs between them, as in `sk-learn-1-5-with-pandas`, are a name.
    let is_word = |word: &str| {
        word.len() < 15
            && (word.bytes().all(|byte| byte.is_ascii_lowercase())
                || (word.len() < 5 && !word.contains(char::is_uppercase)))
    };
    let is_a_name = body.split(['_', '-', '.']).all(is_word) && body.contains(['_', '-', '.']);
    // AWS's prefixes are only capitals, so the length and the case have to say the rest.
    let is_of_aws = body.len() == prefix.least && !body.contains(char::is_lowercase);
    let fits = if prefix.starts.starts_with("AKIA") {
        is_of_aws
    } else {
        body.len() >= prefix.least && !is_a_name
    };
    (fits && ends_a_word(&text[..start], b"")).then(|| {
        let length = run(&text[end..], prefix.signs).trim_end_matches('.').len();
        Hit::sure(prefix.what, &text[start..end + length])
    })
}

/// Three parts in base64 or more, with dots between them. The first is a JSON object, and so starts `eyJ`.
pub(super) fn jwt(text: &str, start: usize) -> Option<Hit<'_>> {
    ends_a_word(&text[..start], b"_-.").then_some(())?;
    let token = run(&text[start..], "_-.");
    (token.matches('.').count() >= 2 && token.len() >= 30)
        .then(|| Hit::sure("a JSON web token", token.trim_end_matches('.')))
}

/// The body of a key in PEM, whose first line has been read up to `PRIVATE`.
pub(super) fn private_key(text: &str) -> Option<Hit<'_>> {
    let body = [" KEY-----", " KEY BLOCK-----"].iter().find_map(|end| text.strip_prefix(end))?;
    // Without a last line, it goes on for as long as it looks like base64.
    let body = match body.split_once("-----") {
        Some((body, last_line)) if last_line.starts_with("END") => body,
        _ => run(body, "+/=\\ \r\n"),
    };
    let body = body.trim_start_matches(r"\n").trim_end_matches(r"\n").trim();
    let has_key = body
        .split(|next: char| !next.is_ascii_alphanumeric() && !"+/".contains(next))
        .any(|line| line.len() >= 16);
    has_key.then(|| Hit::sure("a private key", body))
}

/// What follows `Bearer` outside a header. That is also a plain word, so it must be long and have a digit.
pub(super) fn bearer(text: &str) -> Option<Hit<'_>> {
    let value = run(text.strip_prefix(' ')?, "_-.~+/=").trim_end_matches('.');
    let certainty = judge(value, Look::Any).filter(|_| value.len() >= 12 && has_digit(value))?;
    Some(Hit { what: "an authorization header", value, certainty })
}

/// The credentials of `USER:PASSWORD`. Some hosts take a token in the place of the user.
pub(super) fn in_user_info<'a>(text: &'a str, what: &'static str) -> Vec<Hit<'a>> {
    let (user, password) = text.split_once(':').unwrap_or((text, ""));
    let of_user = (user.len() >= 20 && is_random(user)).then(|| Hit::sure(what, user));
    // With a token, the password is often a fixed word.
    let of_password = judge(password, if of_user.is_some() { Look::Mixed } else { Look::Any });
    of_user
        .into_iter()
        .chain(of_password.map(|certainty| Hit { what, value: password, certainty }))
        .collect()
}

/// Those of a URL, which has been read up to its `://`.
pub(super) fn in_url(text: &str) -> Vec<Hit<'_>> {
    let text = &text[..text.floor_char_boundary(URL_REACH)];
    let url =
        text.split(|next: char| next.is_whitespace() || next == '"').next().unwrap_or_default();
    let url = url.split("',").next().and_then(|url| url.split("://").next()).unwrap_or_default();
    let authority = |text| str::split(text, ['/', '?', '#']).next().unwrap_or_default();
    let end = match authority(url).split_once(':') {
        // Neither a port nor an IPv6 address follows a user, so the password may have any sign.
        Some((user, rest)) if !user.starts_with('[') && !is_port(rest) => {
            let mut signs = url.match_indices('@').map(|(at, _)| at).filter(|at| *at > user.len());
            let is_last = |at: &usize| {
                let (rest, host) = (&url[at + 1..], authority(&url[at + 1..]));
                let is_named = host.contains(['.', ':']) || host == "localhost";
                !host.contains('@')
                    && (is_named || !rest.split('?').next().is_some_and(|path| path.contains('@')))
            };
            signs.by_ref().take(16).find(is_last)
        }
        _ => authority(url).rfind('@'),
    };
    // `docker://alpine:3@sha256:…` has a tag and a digest.
    let end = end.filter(|at| !url[*at..].starts_with("@sha256:"));
    end.map_or(Vec::new(), |end| in_user_info(&url[..end], "a password in a URL"))
}

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok() && text.len() > 1
}
