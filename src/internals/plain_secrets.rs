//! The plain twin of the rules for credentials. It states each as a regular expression, and tries all
//! of them at every offset. It shares only their tables, and knows none of their limits on long texts.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{Regex, escape};

use crate::base::secret::Certainty::{self, Doubtful, Harmless, Sure};
use crate::base::secret::tables::*;

/// The longest text for which the twin holds.
pub(super) const LONGEST: usize = 200;

const QUOTE: &str = r#"(?:'"'"'|'\\''|"""|'{3}|\\"|\\'|"|')"#;
const PAIR: &str = "[&;,][A-Za-z_]{1,32}=";
const HEADER: &str = "an authorization header";

/// The first group of a match at the start of `text`, or else the whole match.
fn start<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default());
    let compile = || Rc::new(Regex::new(&format!("(?s)^(?:{pattern})")).expect("a valid pattern"));
    let regex = COMPILED
        .with_borrow_mut(|all| all.entry(pattern.to_owned()).or_insert_with(compile).clone());
    let groups = regex.captures(text).expect("a short text")?;
    groups.get(1).or(groups.get(0)).map(|found| found.as_str())
}

fn is(pattern: &str, text: &str) -> bool {
    start(&format!("(?:{pattern})$"), text).is_some()
}

/// What follows a match at the start of `text`.
fn after<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    start(&format!("(?>{pattern})(.*)"), text)
}

fn any(list: &str) -> String {
    format!("(?:{})", list.split(' ').map(escape).collect::<Vec<_>>().join("|"))
}

fn listed(list: &str, word: &str) -> bool {
    is(&any(list), &word.to_ascii_lowercase())
}

fn changes(text: &str) -> usize {
    let is_change =
        |at: &usize| start("[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z]", &text[*at..]).is_some();
    text.char_indices().map(|(at, _)| at).filter(is_change).count()
}

/// How much a value looks like a credential: 1 with letters and digits, 2 jumbled, 3 random.
fn grade(text: &str) -> u8 {
    let (has_digit, changes) = (is(".*[0-9].*", text), changes(text));
    let is_varied = changes >= 4 && changes >= text.len() / [4, 6][usize::from(has_digit)];
    if is("[A-Za-z0-9+/=_.~-]{16,}", text) && (is_varied || is(".*[A-Za-z0-9]{32}.*", text)) {
        return 3;
    }
    let has_both = has_digit && is(".*[A-Za-z].*", text);
    u8::from(has_both && text.len() >= 6) + u8::from(has_both && text.len() >= 8 && changes >= 3)
}

type Hit<'a> = (&'static str, &'a str, Certainty);

fn judged<'a>(what: &'static str, value: &'a str, least_grade: u8) -> Option<Hit<'a>> {
    let small = value.to_ascii_lowercase();
    let stands_for_one = [
        r"[0-9]{0,5}(?::[0-9]{0,5})*|\$[A-Za-z_]*|\$[A-Z0-9_]*|<.*>|\{.*\}|%.*%|ARG|[A-Z]*_[A-Z_]*|[*.…]*",
        r"\[masked\].*|\[(?:m|ma|mas|mask|maske|masked)?…*",
        &format!("{}.*", any(REFERENCES)),
    ];
    let is_path = (is("/[A-Za-z]{0,10}(?:/.*)?", value) && grade(value) < 3)
        || is(&format!(r".*\.{}", any(FILE_ENDINGS)), &small);
    if value.len() < 3
        || grade(value) < least_grade
        || is_path
        || listed(NO_VALUES, value)
        || is(&stands_for_one.join("|"), value)
    {
        return None;
    }
    let is_placeholder = is(".*[a-z].*", &small)
        && is(&format!(r"(?:{}|[\x00-`{{-\x7f])*", any(PLACEHOLDERS)), &small);
    let is_marked = changes(value) < 2 && is(&format!(".*{}.*|[0-9]+", any(MARKERS)), &small);
    Some((
        what,
        value,
        if is_placeholder {
            Harmless
        } else if is_marked {
            Doubtful
        } else {
            Sure
        },
    ))
}

fn in_a_sentence(hit: Hit, is_likely: bool) -> Hit {
    if is_likely && is("[A-Za-z]{0,15}", hit.1) { (hit.0, hit.1, Harmless) } else { hit }
}

fn quoted<'a>(text: &'a str, quote: &str) -> &'a str {
    let inner = if quote == "'" { r#"'"'"'|'\\''|"# } else { "" };
    start(&format!(r"(?:{inner}(?!{})(?:\\.?|.))*", escape(quote)), text).unwrap_or_default()
}

fn bare<'a>(text: &'a str, stops: &str) -> &'a str {
    let end = format!(r#"[\s”{stops}]|["'`](?![A-Za-z0-9])|&&|\|\||\\n|{PAIR}"#);
    let value = start(&format!(r"(?:(?!{end})(?:\\ |.))*"), text).unwrap_or_default();
    let closers = [('(', ")"), ('[', r"\]"), ('{', "}")]
        .map(|(opener, closer)| if value.contains(opener) { "" } else { closer });
    start(&format!(r"(.*?)[,;.:\\{}]*$", closers.concat()), value).unwrap_or_default()
}

fn unquoted(text: &str) -> &str {
    start(QUOTE, text).map_or_else(|| bare(text, ""), |quote| quoted(&text[quote.len()..], quote))
}

/// What a name takes, and the least grade of that.
fn named(name: &str) -> Option<(&'static str, u8)> {
    let small = name.to_ascii_lowercase();
    let stem = start("([a-z0-9_.-]{0,128}?)[0-9_-]*$", &small).filter(|_| name.len() <= 128)?;
    let stem = start(&format!("(.*?)[_-]*{}?$", any(SUFFIXES)), stem)?;
    let (keyword, what) = KEYWORDS.into_iter().find(|(keyword, _)| stem.ends_with(keyword))?;
    let (before, whole) = (&name[..stem.len() - keyword.len()], &name[..stem.len()]);
    let last_word = |text| start("(?:.*(?:[_.-]|[a-z](?=[A-Z])))?(.*)", text).unwrap_or_default();
    let qualifier = start("(.*?)[_.-]*$", before)?;
    let ends_in = |list| is(&format!(".*{}", any(list)), &qualifier.to_ascii_lowercase());
    let is_apart = last_word(whole).eq_ignore_ascii_case(keyword);
    let grade = match keyword {
        "key" if ends_in(KEY_QUALIFIERS) => Some(0),
        "key" => (is_apart && !qualifier.is_empty()).then_some(3),
        "pass" | "pwd" => (before.is_empty() || is_apart || ends_in(PASS_QUALIFIERS))
            .then_some(u8::from(before.is_empty())),
        "auth" => is_apart.then_some(3),
        _ => Some(0),
    };
    Some((what, grade.filter(|_| !listed(HARMLESS_QUALIFIERS, last_word(qualifier)))?))
}

/// The least grade of a word that follows a name which is no option.
fn grade_apart(name: &str, word: &str, is_after_set: bool) -> u8 {
    let is_vague =
        is(&format!("(?:secret|token)[_-]*{}?[0-9_-]*", any(SUFFIXES)), &name.to_ascii_lowercase());
    if is_after_set {
        1
    } else {
        2 + u8::from(is_vague || is("[0-9a-fA-F]{0,12}|[0-9a-fA-F]{40}|.*/.*", word))
    }
}

fn header(text: &str) -> Option<Hit<'_>> {
    let after_scheme = start("([^ ]*) ", text).and_then(|scheme| {
        let rest = after(" *", &text[scheme.len()..])?;
        let value = if is("[A-Za-z_]*=.*,.*", rest) { rest.trim_end() } else { bare(rest, "") };
        let least_grade =
            if listed(SCHEMES, scheme) { Some(0) } else { (grade(scheme) < 2).then_some(2) };
        judged(HEADER, value, least_grade?)
    });
    after_scheme.or_else(|| judged(HEADER, bare(text, ""), 1).filter(|hit| !listed(SCHEMES, hit.1)))
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Text,
    Word,
    Script,
    Setting,
}

fn role_after(word: &str) -> Role {
    if word == "eval" || (word.len() < 6 && is("-[^-]*c", word)) {
        return Role::Script;
    }
    if listed(&SETTERS.join(" "), word) || is("(?!-).*=.*", word) {
        Role::Setting
    } else {
        Role::Word
    }
}

fn word_before(text: &str) -> &str {
    let window = &text[text.ceil_char_boundary(text.len().saturating_sub(64))..];
    start(r#".*?([^ ,'"\[]*)[ ,'"\[]*$"#, window).unwrap_or_default()
}

fn assigned(text: &str, at: usize, role: Role) -> Option<Hit<'_>> {
    let name_start = at - start(".*?([A-Za-z0-9_.-]{0,64})$", &text[..at])?.len();
    let name_end = at + start("[A-Za-z0-9_-]{0,64}", &text[at..])?.len();
    let (before, name, rest) =
        (&text[..name_start], &text[name_start..name_end], &text[name_end..]);
    let (what, least_grade) =
        if name == "key" && is(".*[?&]", before) { ("an API key", 3) } else { named(name)? };
    let closed = after(&format!(r"{QUOTE}\]?"), rest);
    let joints = [
        ("none", " *(?:==|::)"),
        ("equals", "=(?=[^ >])"),
        ("colon", ":(?=[^ =])"),
        ("label", " *(?:: str =|:=|=>|=|:)"),
        ("tag", if before.ends_with('<') { ">" } else { "(?!)" }),
        ("space", if closed.is_some() { ",| +(?:is )?" } else { " +(?:is )?" }),
    ];
    let (joint, rest) = joints.into_iter().find_map(|(joint, pattern)| {
        Some((joint, after(&format!("(?:{pattern}) *"), closed.unwrap_or(rest))?))
    })?;
    let opener = start(r#".*?(\\"|"|')$"#, before).filter(|_| closed.is_none());
    let quote = start(&format!("[bfru$]?({QUOTE})"), rest);
    if joint == "none" || is(r".*\$\{?", before) || (quote.is_some() && quote == opener) {
        return None;
    }
    let (is_option, is_call) = (name.starts_with('-'), is(r"(?=.*\().*[(,]\s*", before));
    let value = match quote {
        Some(quote) => quoted(after(&format!("[bfru$]?{QUOTE}"), rest)?, quote),
        None if joint == "tag" => start(r"\s*([^<]*?)\s*</", rest)?,
        None if what == HEADER => opener.map_or_else(
            || start(r"([^\n]*?)(?:\r?\n|$)", rest),
            |opener| Some(quoted(rest, opener)),
        )?,
        None => {
            let (role, word) = match opener {
                Some(opener) if joint == "equals" => {
                    (role_after(word_before(before)), Some(quoted(rest, opener)))
                }
                _ if joint != "equals" || role == Role::Text => (role, None),
                _ if before.len() < 64 && is("-.*=", before) => (Role::Setting, Some(rest)),
                _ => (role, before.is_empty().then_some(rest)),
            };
            let is_setting = is_option || role == Role::Setting;
            let runs = |word: &str| {
                start(r"(\S*)\s", word).is_some_and(|first| {
                    is(".*(?: -|&&).*", word)
                        || (!is_setting
                            && (grade(first) > 0 || is(r"\S*;\s.*|\S*\s.*[;|/].*", word)))
                })
            };
            match word.filter(|word| role != Role::Script && !runs(word)) {
                Some(word) => start(&format!("(?:(?!{PAIR}).)*"), word)
                    .filter(|_| !is_setting)
                    .unwrap_or(word),
                None => bare(
                    rest,
                    if is_call {
                        ",)"
                    } else if role == Role::Script {
                        ";|<>"
                    } else {
                        ""
                    },
                ),
            }
        }
    };
    if is(r"[ ,)\]].*", value) || (joint == "space" && (what == HEADER || value.starts_with('-'))) {
        return None;
    }
    let is_sentence = role == Role::Text && quote.is_none() && opener.is_none();
    if what == HEADER {
        return Some(in_a_sentence(header(value)?, is_sentence));
    }
    let needed = match joint {
        "space" if !is_option => grade_apart(
            if is(".*[?&]", before) && name == "key" { "" } else { name },
            value,
            word_before(before) == "set",
        ),
        _ if quote.is_some() || joint == "tag" => 0,
        "space" => (!listed(PROSE, value)).then_some(0)?,
        _ if !is_option && is_code(name, value, rest, joint == "label", is_call) => return None,
        _ if joint == "equals" || is("[Xx]-.*", name) => 0,
        "label" => 1,
        _ => 2,
    };
    let is_of_a_parser = name.contains("token") && !is_option && quote.is_some();
    Some(in_a_sentence(
        judged(what, value, least_grade.max(needed))?,
        is_of_a_parser || (is_sentence && joint == "space"),
    ))
}

fn is_code(name: &str, value: &str, rest: &str, is_label: bool, is_in_call: bool) -> bool {
    let Some(head) = start("[A-Za-z0-9_.]+", rest).filter(|head| grade(head) < 2) else {
        return false;
    };
    if let Some(arguments) = after(r"[(\[]", &rest[head.len()..]) {
        return is_label
            || is("[^0-9]*", value)
            || is(".*[._].*", head)
            || is(r#"[)"'].*"#, arguments);
    }
    let may_be_variable = head.contains('.') || is(".*[a-z].*", name);
    start(r"(.*?)\.*$", head) == Some(value)
        && (is(&format!(r"{}\..*", any(OWNERS)), &head.to_ascii_lowercase())
            || (is_in_call && grade(head) == 0)
            || (may_be_variable && is("[^0-9]*", head) && named(value).is_some()))
}

fn of_user<'a>(what: &'static str, text: &'a str) -> Vec<Hit<'a>> {
    let user = start("[^:]*", text).filter(|user| user.len() >= 20 && grade(user) == 3);
    let password =
        after("[^:]*:", text).and_then(|password| judged(what, password, user.is_some().into()));
    user.map(|user| (what, user, Sure)).into_iter().chain(password).collect()
}

fn of_url(text: &str) -> Vec<Hit<'_>> {
    let url = start(r#"(?:(?!',|://)[^\s"])*"#, text).unwrap_or_default();
    let is_port = |text: &str| {
        is(r"\+?[0-9]+", text)
            && text.len() > 1
            && text.parse::<f64>().is_ok_and(|port| port < 65536.0)
    };
    let last_sign = r"(?![^/?#]*@)(?=[^/?#]*[.:]|localhost(?:[/?#]|$)|[^?@]*(?:\?|$))";
    let info = match start(r"(?!\[)[^/?#:]*:([^/?#]*)", url) {
        Some(rest) if !is_port(rest) => {
            start(&format!("([^:]*:(?:[^@]*@){{0,15}}?[^@]*)@{last_sign}"), url)
        }
        _ => start("([^/?#]*)@", url),
    };
    info.filter(|info| !url[info.len()..].starts_with("@sha256:"))
        .map_or(Vec::new(), |info| of_user("a password in a URL", info))
}

/// The well-known token at the start of `text`, if `before` lets one start there.
fn token<'a>(before: &str, text: &'a str) -> Option<Hit<'a>> {
    let follows =
        |signs| is(&format!(r"|.*(?:\\[nrt]|%[0-7][\x00-\x7f]|[^A-Za-z0-9{signs}])"), before);
    if let Some(jwt) = start("eyJ[A-Za-z0-9_.-]*", text) {
        let fits = follows("_.-") && jwt.len() >= 30 && is(r".*\..*\..*", jwt);
        return fits.then(|| ("a JSON web token", jwt.trim_end_matches('.'), Sure));
    }
    let starts = PREFIXES
        .iter()
        .flat_map(|prefix| prefix.starts.split(' ').map(move |start| (start, prefix)));
    let (fixed, prefix) =
        starts.filter(|(fixed, _)| text.starts_with(fixed)).max_by_key(|(fixed, _)| fixed.len())?;
    let signs: String = prefix.signs.bytes().map(|sign| format!(r"\x{sign:02x}")).collect();
    let body = start(&format!("[A-Za-z0-9{signs}]*"), &text[fixed.len()..])?.trim_end_matches('.');
    let word = "(?:[a-z]{0,14}|[^A-Z_.-]{0,4})";
    let fits = match prefix.what {
        "an AWS access key" => is("[A-Z0-9]{16}", body),
        _ => body.len() >= prefix.least && !is(&format!("{word}(?:[_.-]{word})+"), body),
    };
    (fits && follows("")).then(|| (prefix.what, &text[..fixed.len() + body.len()], Sure))
}

fn pem(text: &str) -> Option<Hit<'_>> {
    let rest = after("PRIVATE KEY(?: BLOCK)?-----", text)?;
    let body =
        start("((?:(?!-----).)*)-----END", rest).or(start(r"[A-Za-z0-9+/=\\ \r\n]*", rest))?;
    let body = start(r"(?>(?:\\n)*)(.*?)(?:\\n)*$", body)?.trim();
    is(".*[A-Za-z0-9+/]{16}.*", body).then_some(("a private key", body, Sure))
}

fn program_of(word: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| is(&format!("(?:.*/)?{}[a-z-]*", any(program.names)), word))
}

/// What follows a program's option in the same word. It is empty if the next word has the value.
fn after_option<'a>(program: &Program, word: &'a str) -> Option<&'a str> {
    program.options.split(' ').find_map(|option| {
        let is_clustered = program.takes == Takes::UserAndValue
            && !word.starts_with(option)
            && is("-[A-Za-z]{0,7}", word)
            && word[1..].ends_with(&option[1..]);
        after(&if option.len() == 2 { option.to_owned() } else { format!("{option}(?:=|$)") }, word)
            .or(is_clustered.then(|| &word[word.len()..]))
    })
}

fn of_option<'a>(program: &Program, value: &'a str) -> Vec<Hit<'a>> {
    match program.takes {
        Takes::UserAndValue => of_user("a password", value),
        _ => Vec::from_iter(judged("a password", value, 0).filter(|_| !value.starts_with('-'))),
    }
}

/// The program whose argument follows these words, and whether the last is its option.
fn program_after(words: &[&str]) -> Option<(&'static Program, bool)> {
    let (last, earlier) = words.split_last().filter(|(last, _)| !is(r"&&|\|\|?|;", last))?;
    program_of(last).map(|program| (program, false)).or_else(|| {
        let (program, was_value) = program_after(earlier)?;
        let own = after_option(program, last).filter(|_| program.takes != Takes::JoinedValue);
        let has_had_value = was_value || own.is_some_and(|value| !value.is_empty());
        (!has_had_value || program.takes != Takes::Value)
            .then_some((program, !was_value && own == Some("")))
    })
}

fn of_command_line<'a>(before: &str, text: &'a str, role: Role) -> Vec<Hit<'a>> {
    let mut words = Vec::from_iter(
        start("[a-z-]{0,32}", text).filter(|_| is(r"|.*(?:[^A-Za-z0-9]|\\n)", before)),
    );
    let (mut hits, Some(mut rest)) = (
        Vec::new(),
        words.first().and_then(|name| after(&format!("{QUOTE}?"), &text[name.len()..])),
    ) else {
        return Vec::new();
    };
    while let Some(from_word) = after(r"[ \t,]*\\\n[ \t]*|[ \t,]+", rest)
        && words.len() <= 64
    {
        let head =
            start(&format!(r#"(?:(?!{QUOTE})[^\s"';&|`”\]])*"#), from_word).unwrap_or_default();
        let tail = start(QUOTE, &from_word[head.len()..]).map_or(0, |quote| {
            2 * quote.len() + quoted(&from_word[head.len() + quote.len()..], quote).len()
        });
        let word;
        (word, rest) = from_word.split_at(from_word.len().min(head.len() + tail));
        let whole = unquoted(word);
        let Some((program, is_value)) =
            program_after(&words).filter(|_| !word.is_empty() && program_of(whole).is_none())
        else {
            break;
        };
        let value = if is_value {
            Some(whole)
        } else {
            after_option(program, word).map(unquoted).or(after_option(program, whole))
        };
        hits.extend(
            value
                .into_iter()
                .flat_map(|value| of_option(program, value))
                .map(|hit| in_a_sentence(hit, role == Role::Text && word == whole)),
        );
        words.push(whole);
    }
    hits
}

/// Where a text stands.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place<'a> {
    Prose,
    ValueOf(&'a str),
    After(&'a [&'a str]),
}

fn of_whole<'a>(text: &'a str, place: Place) -> Vec<Hit<'a>> {
    let (name, command) = match place {
        Place::Prose => return Vec::new(),
        Place::ValueOf(key) => (Some(key), None),
        Place::After(words) => {
            let command = words.rsplit(|word| is(r"&&|\|\|?|;", word)).next().unwrap_or_default();
            (
                command.last().copied().filter(|_| {
                    !text.starts_with('-')
                        && !command.iter().any(|word| listed(&SEARCHERS.join(" "), word))
                }),
                Some(command),
            )
        }
    };
    let own = command.and_then(program_after).and_then(|(program, is_value)| {
        Some(of_option(program, if is_value { text } else { after_option(program, text)? }))
    });
    let of_name = name.and_then(|name| {
        let name = after("(?:.*/:)?", name)?;
        match (named(name)?, command) {
            ((HEADER, _), _) => header(text),
            ((what, least), Some(command)) if !name.starts_with('-') => judged(
                what,
                text,
                least.max(grade_apart(name, text, matches!(command, [.., "set", _]))),
            ),
            ((what, least), _) => judged(what, text, least),
        }
    });
    own.into_iter().flatten().chain(of_name).collect()
}

/// What each credential of a text looks like, where it is, and how sure that is.
pub(super) fn find(text: &str, place: Place) -> Vec<(&'static str, Range<usize>, Certainty)> {
    let role = match place {
        Place::After([.., last]) => role_after(last),
        Place::After([]) => Role::Word,
        _ => Role::Text,
    };
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let (mut hits, mut from) = (of_whole(text, place), 0);
    for (at, _) in text.char_indices() {
        let ((before, rest), is_free) = (text.split_at(at), at >= from);
        let small = rest.to_ascii_lowercase();
        let hit = if !is_free {
            None
        } else if let Some(url) = rest.strip_prefix("://") {
            hits.extend(of_url(url));
            None
        } else if PROGRAMS.iter().any(|program| start(&any(program.names), rest).is_some()) {
            hits.extend(of_command_line(before, rest, role));
            None
        } else if KEYWORDS.iter().any(|(keyword, _)| small.starts_with(keyword)) {
            assigned(text, at, role)
        } else if small.starts_with("bearer ") {
            let value = start("[A-Za-z0-9_.~+/=-]*", &rest["bearer ".len()..])
                .unwrap_or_default()
                .trim_end_matches('.');
            judged(HEADER, value, 0).filter(|_| is("(?=.*[0-9]).{12,}", value))
        } else {
            pem(rest).or_else(|| token(before, rest))
        };
        from = hit.map_or(from, |(_, value, _)| offset(value) + value.len());
        hits.extend(hit);
    }
    hits.sort_by_key(|hit| offset(hit.1));
    let mut found: Vec<(_, Range<usize>, Certainty)> = Vec::new();
    for hit in hits {
        let ((what, _, certainty), range) =
            (token("", hit.1).unwrap_or(hit), offset(hit.1)..offset(hit.1) + hit.1.len());
        match found.last_mut() {
            Some(last) if range.start < last.1.end => {
                (last.1.end, last.2) = (last.1.end.max(range.end), last.2.max(certainty))
            }
            _ => found.push((what, range, certainty)),
        }
    }
    found
}
