//! Where a value ends, in text that may be a sentence, a script, code or a list of words.

/// How a shell writes a quote within quotes.
const QUOTES_IN_QUOTES: [&str; 2] = [r#"'"'"'"#, r"'\''"];
const QUOTES: [&str; 6] = [r#"""""#, "'''", r#"\""#, r"\'", "\"", "'"];

/// The quote that `text` starts with.
pub(super) fn quote_at(text: &str) -> Option<&'static str> {
    QUOTES_IN_QUOTES.into_iter().chain(QUOTES).find(|quote| text.starts_with(quote))
}

/// A value up to its closing quote. One that was cut short has none.
pub(super) fn quoted<'a>(value: &'a str, quote: &str) -> &'a str {
    let mut at = 0;
    while let Some(rest @ [first, ..]) = value.as_bytes().get(at..) {
        let inner = QUOTES_IN_QUOTES
            .iter()
            .find(|inner| quote == "'" && rest.starts_with(inner.as_bytes()));
        at += match inner {
            Some(inner) => inner.len(),
            None if rest.starts_with(quote.as_bytes()) => return &value[..at],
            None if *first == b'\\' => 2,
            None => 1,
        };
    }
    value
}

/// Whether `text` starts with the next pair of a query or a connection string, such as `&page=`.
fn starts_a_pair(text: &str) -> bool {
    let name = text.strip_prefix(['&', ';', ',']).unwrap_or_default();
    let length = name
        .bytes()
        .take(32)
        .take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
        .count();
    length > 0 && name[length..].starts_with('=')
}

pub(super) fn before_next_pair(value: &str) -> &str {
    &value[..value
        .char_indices()
        .find(|(at, _)| starts_a_pair(&value[*at..]))
        .map_or(value.len(), |(at, _)| at)]
}

/// A value without quotes. It also ends at any of the `stops`.
pub(super) fn bare<'a>(value: &'a str, stops: &str) -> &'a str {
    let mut characters = value.char_indices();
    let end = loop {
        let Some((at, next)) = characters.next() else { break value.len() };
        let (rest, following) = (&value[at..], value.as_bytes().get(at + 1));
        // A quote within a word is an apostrophe.
        let is_quote = "\"'`”".contains(next) && !following.is_some_and(u8::is_ascii_alphanumeric);
        if next.is_whitespace()
            || is_quote
            || stops.contains(next)
            || ["&&", "||", r"\n"].iter().any(|end| rest.starts_with(end))
            || starts_a_pair(rest)
        {
            break at;
        } else if rest.starts_with(r"\ ") {
            characters.next();
        }
    };
    let value = &value[..end];
    let closers =
        ["()", "[]", "{}"].map(|pair| if value.contains(&pair[..1]) { "" } else { &pair[1..] });
    value.trim_end_matches(|last| {
        ",;.:\\".contains(last) || closers.iter().any(|closer| closer.contains(last))
    })
}

/// The last word of a text that ends where a quote opens, whether it is a command line or a list.
pub(super) fn last_word(text: &str) -> &str {
    const BETWEEN: [char; 5] = [' ', ',', '\'', '"', '['];
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(64))..];
    text.trim_end_matches(BETWEEN).rsplit(BETWEEN).next().unwrap_or_default()
}

/// The words of a command line or of a list that follow a program's name, until its command ends.
pub(super) fn words_after(mut rest: &str) -> impl Iterator<Item = &str> {
    rest = &rest[quote_at(rest).map_or(0, str::len)..];
    std::iter::from_fn(move || {
        let start = rest.trim_start_matches([' ', '\t', ',']);
        let start = start
            .strip_prefix("\\\n")
            .map_or(start, |next_line| next_line.trim_start_matches([' ', '\t']));
        if start.len() == rest.len() {
            return None;
        }
        let mut length = 0;
        loop {
            length += start[length..]
                .find(|next: char| next.is_whitespace() || "\"'\\;&|`”]".contains(next))
                .unwrap_or(start.len() - length);
            let after = &start[length..];
            match quote_at(after) {
                Some(quote) => {
                    let inside = quoted(&after[quote.len()..], quote);
                    length = start.len().min(length + inside.len() + 2 * quote.len());
                    break;
                }
                None if after.starts_with('\\') => length += 1,
                None => break,
            }
        }
        rest = &start[length..];
        (length > 0).then(|| &start[..length])
    })
}

/// What is between the quotes that `text` starts with, or else its bare value.
pub(super) fn unquoted<'a>(text: &'a str, stops: &str) -> &'a str {
    quote_at(text).map_or_else(|| bare(text, stops), |quote| quoted(&text[quote.len()..], quote))
}
