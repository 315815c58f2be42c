//! Reduces a command to what names it. `docs/commands.md` states the rules.

use super::vocabulary::{
    has_no_sub_commands, is_common_sub_command, is_group_of_commands, is_interpreter, is_launcher,
    is_script, takes_no_value,
};

const PLACEHOLDER: &[u8] = b"ARG";

/// What the next word that is no option would be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Program,
    /// A program again, after a word such as `env`, or else a script.
    Launched,
    Script,
    SubCommand,
    /// A sub-command only if it is a common one. Any other word is more likely a name that varies.
    CommonSubCommand,
    Operand,
}

/// Writes the shape as `"a", "b"`. Words come and go in canonical form.
pub(super) fn write_shape<'a>(words: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) {
    let mut shape = Shape { out, ends_in_placeholder: false };
    let mut expect = Expect::Program;
    let mut option_before: Option<&[u8]> = None;
    for word in words {
        let option = option_before.take();
        if word == b"--" {
            shape.keep(word);
            expect = if expect == Expect::Launched { expect } else { Expect::Operand };
        } else if let Some(name) = name_before_value(word, expect) {
            shape.keep_with_value(name);
        } else if is_option(word) {
            shape.keep(word);
            option_before = Some(word).filter(|option| !takes_no_value(option));
        } else {
            match next_after_name(word, expect, option) {
                Some(next) => {
                    shape.keep(word);
                    expect = next;
                }
                None => {
                    shape.placeholder();
                    let is_inline_code =
                        expect == Expect::Script && matches!(option, Some(b"-c" | b"-e"));
                    let ends_names =
                        (option.is_none() && expect != Expect::Launched) || is_inline_code;
                    expect = if ends_names { Expect::Operand } else { expect };
                }
            }
        }
    }
}

/// What to expect after `word`, if it is part of the command's name. `option` stands before it.
fn next_after_name(word: &[u8], expect: Expect, option: Option<&[u8]>) -> Option<Expect> {
    match (expect, option) {
        (Expect::Program, _) => Some(after_program(word)),
        (Expect::Script, Some(b"-c" | b"-e")) => None,
        (Expect::Script, None) if is_launcher(word) => Some(Expect::Launched),
        (Expect::Script, None | Some(b"-m" | b"-jar")) => Some(Expect::CommonSubCommand),
        (Expect::Script | Expect::Launched, _) if is_script(word) => Some(Expect::CommonSubCommand),
        (Expect::Launched, _) if is_interpreter(program_name(word)) => Some(Expect::Script),
        (_, Some(_)) => None,
        (Expect::Launched, _) if is_name(word) || word.starts_with(b"./") => {
            Some(after_program(word))
        }
        (Expect::SubCommand, _) if is_name(word) => Some(after_sub_command(word)),
        (Expect::CommonSubCommand, _) if is_common_sub_command(word) => {
            Some(after_sub_command(word))
        }
        _ => None,
    }
}

fn after_program(word: &[u8]) -> Expect {
    match program_name(word) {
        name if is_interpreter(name) => Expect::Script,
        name if is_launcher(name) => Expect::Launched,
        name if is_script(name) => Expect::CommonSubCommand,
        name if has_no_sub_commands(name) => Expect::Operand,
        _ => Expect::SubCommand,
    }
}

fn after_sub_command(word: &[u8]) -> Expect {
    match word {
        _ if is_launcher(word) => Expect::Launched,
        _ if is_group_of_commands(word) => Expect::SubCommand,
        _ => Expect::CommonSubCommand,
    }
}

fn program_name(word: &[u8]) -> &[u8] {
    word.rsplit(|byte| *byte == b'/').next().unwrap_or(word)
}

/// A word that could name a sub-command: no path, file name, number or hash.
fn is_name(word: &[u8]) -> bool {
    let is_hash = word.len() >= 7 && word.iter().all(u8::is_ascii_hexdigit);
    let is_numbered = word.len() > 3 && word.last().is_some_and(u8::is_ascii_digit);
    word.first().is_some_and(u8::is_ascii_alphabetic)
        && word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(byte))
        && !is_hash
        && !is_numbered
}

fn is_option(word: &[u8]) -> bool {
    matches!(word, [b'-'] | [b'-', b'-' | b'A'..=b'Z' | b'a'..=b'z', ..])
}

/// `--name=` of `--name=value`, `-j` of `-j8`, or `NAME=` of an assignment.
fn name_before_value(word: &[u8], expect: Expect) -> Option<&[u8]> {
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let name_length = word.iter().take_while(in_name).count();
    let may_assign = is_option(word) || expect != Expect::Operand;
    match word {
        _ if may_assign && name_length > 0 && word.get(name_length) == Some(&b'=') => {
            Some(&word[..=name_length])
        }
        [b'-', letter, rest @ ..] if letter.is_ascii_alphabetic() => {
            let is_value = !rest.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'-');
            is_value.then_some(&word[..2])
        }
        _ => None,
    }
}

struct Shape<'a> {
    out: &'a mut Vec<u8>,
    ends_in_placeholder: bool,
}

impl Shape<'_> {
    fn push(&mut self, word: &[u8], suffix: &[u8]) {
        let opener: &[u8] = if self.out.is_empty() { b"\"" } else { b", \"" };
        for part in [opener, word, suffix, b"\""] {
            self.out.extend_from_slice(part);
        }
        self.ends_in_placeholder = false;
    }

    fn keep(&mut self, word: &[u8]) {
        self.push(word, b"");
    }

    fn keep_with_value(&mut self, name: &[u8]) {
        self.push(name, PLACEHOLDER);
    }

    /// One placeholder stands for any number of words.
    fn placeholder(&mut self) {
        if !self.ends_in_placeholder {
            self.keep(PLACEHOLDER);
            self.ends_in_placeholder = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::json::Json;

    #[test]
    fn names_stay_and_the_rest_is_replaced() {
        for (command, shape) in [
            ("python3 query.py q/7.sql", "python3 query.py ARG"),
            ("python3 -u scripts/validate.py acme-corp", "python3 -u scripts/validate.py ARG"),
            ("python3 manage.py migrate", "python3 manage.py migrate"),
            ("python3.11 -m pytest a.py b.py -q -k slow", "python3.11 -m pytest ARG -q -k ARG"),
            ("python3 -c print(1) x", "python3 -c ARG"),
            ("uv run python tools/x.py 12", "uv run python tools/x.py ARG"),
            ("timeout 30 env A=1 node x.js", "timeout ARG env A=ARG node x.js"),
            ("lake env lean --stdin", "lake env lean --stdin"),
            ("lake env lean Drafts/A1.lean", "lake env lean ARG"),
            ("git show 0f3a9c2d17b0", "git show ARG"),
            ("git show deadbeef", "git show ARG"),
            (
                "git -C repo --no-pager log -5 --since=2d",
                "git -C ARG --no-pager log ARG --since=ARG",
            ),
            ("git checkout main", "git checkout ARG"),
            ("git commit -m fix", "git commit -m ARG"),
            ("npm run build", "npm run build"),
            ("gh pr view 12", "gh pr view ARG"),
            ("make -j8 lint", "make -jARG lint"),
            ("cargo test -p core -- name --nocapture", "cargo test -p ARG -- ARG --nocapture"),
            ("grep needle Makefile", "grep ARG"),
            ("./check.sh alpha", "./check.sh ARG"),
        ] {
            let mut key = Vec::new();
            write_shape(command.split(' ').map(str::as_bytes), &mut key);
            assert_eq!(Json::words(&key).join(" "), shape);
        }
    }
}
