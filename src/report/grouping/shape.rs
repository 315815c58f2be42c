//! Reduces a command to what names it. `docs/commands.md` states the rules.

use smallvec::SmallVec;

use super::shell::{Token, tokens};
use super::vocabulary::{self as known, Wrapper};
use crate::ledger::json::{Json, string};

const PLACEHOLDER: &[u8] = b"ARG";
/// How deep a shell's command may hold another shell's.
const MAX_SHELLS: usize = 3;

/// What the next word that is no option would be.
#[derive(Clone, Copy)]
enum Expect {
    Program,
    /// A program again, after this many other words.
    Wrapped(&'static Wrapper, usize),
    Script,
    /// A script, or after `-c` a command line.
    ShellScript {
        is_inline: bool,
    },
    SubCommand,
    /// A sub-command only if it is a common one. Any other word is more likely a name that varies.
    CommonSubCommand,
    Operand,
}

/// Writes the shape as `"a", "b"`. Words come and go in canonical form.
pub(crate) fn write_shape<'a>(words: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) {
    let mut shape = Shape { out, ends_in_placeholder: false };
    let mut command = Command::new(0);
    for word in words {
        command.read(word, &mut shape);
    }
}

/// [`write_shape`] for words that are decoded.
pub(crate) fn shape_of(words: &[String]) -> Vec<String> {
    let (encoded, mut shape) = (string::encode_words(words), Vec::new());
    write_shape(Json::sequence(&encoded).filter_map(Json::raw_str), &mut shape);
    Json::words(&shape)
}

/// How many words at the start of a shape stand in each of its commands as they are.
pub(super) fn literal_words(shape: &[String]) -> usize {
    let is_shell =
        |word: &String| known::is_shell(word.rsplit('/').next().unwrap_or(word).as_bytes());
    let before_placeholder =
        shape.iter().take_while(|word| !word.as_bytes().ends_with(PLACEHOLDER)).count();
    // A shell's command line is one word, and its shape is several.
    before_placeholder.min(shape.iter().position(is_shell).map_or(usize::MAX, |shell| shell + 2))
}

/// One command, while its words are read.
struct Command<'a> {
    expect: Expect,
    /// The word before, if it is an option.
    option: Option<&'a [u8]>,
    /// The program that is being named, and its sub-commands so far.
    name: SmallVec<[&'a [u8]; 3]>,
    /// How many shells it is inside of.
    shells: usize,
}

impl<'a> Command<'a> {
    fn new(shells: usize) -> Self {
        Self { expect: Expect::Program, option: None, name: SmallVec::new(), shells }
    }

    fn read(&mut self, word: &'a [u8], shape: &mut Shape) {
        let option = self.option.take();
        if word == b"--" {
            shape.keep(word);
            if !matches!(self.expect, Expect::Wrapped(..) | Expect::ShellScript { .. }) {
                self.expect = Expect::Operand;
            }
        } else if let Some(name) = name_before_value(word, self.expect) {
            shape.keep_with_value(name);
        } else if is_option(word) {
            shape.keep(word);
            self.option = Some(word);
            if let Expect::ShellScript { is_inline } = &mut self.expect {
                *is_inline |= !word.starts_with(b"--") && word.contains(&b'c');
            }
        } else if self.is_value(word, option) {
            shape.placeholder();
        } else if matches!(self.expect, Expect::ShellScript { is_inline: true })
            && self.shells < MAX_SHELLS
        {
            self.read_command_line(word, shape);
            self.expect = Expect::Operand;
        } else if self.read_name(word, option) {
            shape.keep(word);
        } else {
            shape.placeholder();
        }
    }

    /// Whether `word` belongs to the option before it.
    fn is_value(&self, word: &[u8], option: Option<&[u8]>) -> bool {
        let Some(option) = option else { return false };
        match self.expect {
            Expect::Wrapped(wrapper, _) => wrapper.takes_value(option),
            Expect::Script => known::is_interpreter_option_with_value(option),
            // As in `-euo pipefail`.
            Expect::ShellScript { .. } => !option.starts_with(b"--") && option.ends_with(b"o"),
            _ if known::names_a_program(option) => false,
            // An unknown option may take a value or not, and a common sub-command is rarely one.
            Expect::SubCommand => {
                !known::takes_no_value(option) && !known::is_common_sub_command(word)
            }
            _ => !known::takes_no_value(option),
        }
    }

    /// Moves on past a word that is neither an option nor its value. Says whether it is part of
    /// the command's name.
    fn read_name(&mut self, word: &'a [u8], option: Option<&[u8]>) -> bool {
        let is_number = word.first().is_some_and(u8::is_ascii_digit) && !known::is_script(word);
        self.expect = match (self.expect, option) {
            (Expect::Wrapped(..), _) if is_number => return false,
            (Expect::Wrapped(wrapper, operands @ 1..), _) => {
                self.expect = Expect::Wrapped(wrapper, operands - 1);
                return false;
            }
            (Expect::Program | Expect::Wrapped(..), _) => self.after_program(word),
            (Expect::Script, Some(b"-m")) => match self.after_program(word) {
                // Unlike a program, most modules have no sub-commands.
                Expect::SubCommand if !known::is_group_of_commands(word) => {
                    Expect::CommonSubCommand
                }
                next => next,
            },
            (Expect::Script, Some(b"-c" | b"-e" | b"-p" | b"--eval"))
            | (Expect::ShellScript { is_inline: true }, _) => {
                self.expect = Expect::Operand;
                return false;
            }
            (Expect::Script | Expect::ShellScript { .. }, _) => Expect::CommonSubCommand,
            (expect, Some(option)) if known::names_a_program(option) => expect,
            // A toolchain, as in `cargo +nightly`.
            (Expect::SubCommand, _) if word.starts_with(b"+") && self.name.len() == 1 => {
                Expect::SubCommand
            }
            (Expect::SubCommand, _) if is_name(word) => self.after_sub_command(word),
            (Expect::SubCommand, _)
                if known::is_script(word) && known::runs_scripts(&self.name) =>
            {
                Expect::CommonSubCommand
            }
            (Expect::CommonSubCommand, _) if known::is_common_sub_command(word) => {
                self.after_sub_command(word)
            }
            _ => {
                self.expect = Expect::Operand;
                return false;
            }
        };
        true
    }

    fn after_program(&mut self, word: &'a [u8]) -> Expect {
        let name = word.rsplit(|byte| *byte == b'/').next().unwrap_or(word);
        self.name.clear();
        self.name.push(name);
        match Wrapper::named(&self.name) {
            Some(wrapper) => Expect::Wrapped(wrapper, wrapper.operands),
            None if known::is_shell(name) => Expect::ShellScript { is_inline: false },
            None if known::is_interpreter(name) => Expect::Script,
            None if known::is_script(name) => Expect::CommonSubCommand,
            None if known::has_no_sub_commands(name) => Expect::Operand,
            None => Expect::SubCommand,
        }
    }

    fn after_sub_command(&mut self, word: &'a [u8]) -> Expect {
        self.name.push(word);
        match Wrapper::named(&self.name) {
            Some(wrapper) => Expect::Wrapped(wrapper, wrapper.operands),
            None if known::is_group_of_commands(word) => Expect::SubCommand,
            None => Expect::CommonSubCommand,
        }
    }

    /// Gives each command of a shell's command line its shape, and keeps the operators between
    /// them.
    fn read_command_line(&self, line: &[u8], shape: &mut Shape) {
        let tokens = tokens(line);
        let mut command = Command::new(self.shells + 1);
        for token in &tokens {
            match token {
                Token::Word(word) => command.read(word, shape),
                Token::Input => {
                    shape.placeholder();
                    if !matches!(command.expect, Expect::Program) {
                        command.expect = Expect::Operand;
                    }
                }
                Token::Operator(operator) => {
                    shape.keep(operator);
                    command = Command::new(self.shells + 1);
                }
            }
        }
    }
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
    let may_assign = is_option(word) || !matches!(expect, Expect::Operand);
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
            ("uv run --frozen --with rich mypy src", "uv run --frozen --with ARG mypy ARG"),
            ("uv --directory app run -m pytest a.py", "uv --directory ARG run -m pytest ARG"),
            ("poetry run ruff check .", "poetry run ruff check ARG"),
            ("conda run -n py311 python -I x.py 3", "conda run -n ARG python -I x.py ARG"),
            ("python -m coverage run -m pytest t", "python -m coverage run -m pytest ARG"),
            ("python -X dev -m pip install httpx", "python -X ARG -m pip install ARG"),
            ("npx -y eslint@9 src/a.js", "npx -y eslint@9 ARG"),
            ("npm run -w web test:e2e", "npm run -w ARG test:e2e"),
            ("pnpm -r --filter web exec tsc", "pnpm -r --filter ARG exec tsc"),
            ("node --import tsx bin/x 4", "node --import ARG bin/x ARG"),
            ("bun build.ts a", "bun build.ts ARG"),
            ("nohup timeout -s KILL 5m make lint", "nohup timeout -s ARG make lint"),
            ("sudo -E -u ci /opt/bin/scan a.txt", "sudo -E -u ARG /opt/bin/scan ARG"),
            ("flock /tmp/lock make docs", "flock ARG make docs"),
            ("cargo +nightly --frozen fmt", "cargo +nightly --frozen fmt"),
            ("cargo run --bin load -- a", "cargo run --bin load -- ARG"),
            ("rustup run stable cargo clippy", "rustup run ARG cargo clippy"),
            ("docker run --rm -v a:/a img:1 make test", "docker run --rm -v ARG make test"),
            ("bash -e ci.sh 7", "bash -e ci.sh ARG"),
        ] {
            let mut key = Vec::new();
            write_shape(command.split(' ').map(str::as_bytes), &mut key);
            assert_eq!(Json::words(&key).join(" "), shape);
        }
    }

    #[test]
    fn a_shell_hides_none_of_its_commands() {
        for (line, shape) in [
            ("make docs", "make docs"),
            (
                "cd /tmp/a7 && A=1 npm test 2>&1 | tail -5",
                "cd ARG && A=ARG npm test ARG | tail ARG",
            ),
            (
                r#"git commit -m \"a; b\"\nsh -c 'make \"lint\"'"#,
                r"git commit -m ARG ; sh -c make lint",
            ),
            (r"cat <<'END' > a.py\nimport os; f('\nEND\npython3 a.py\n", "cat ARG ; python3 a.py"),
            (r"python3<<-A <<B | tee a.log\n\tB\n\tA\n B\nB\nmake", "python3 ARG | tee ARG ; make"),
            (r"python3 - <<END\nnever closed", "python3 - ARG"),
            (r"node <<< 'f(1)' && make", "node ARG && make"),
            (
                r#"git commit -m \"$(cat <<'E'\nsay \"a; b\nE\n)\" && git push"#,
                "git commit -m ARG && git push",
            ),
            (r#"echo $((1 << n)) \"a << b\"\nmake"#, "echo ARG ; make"),
            (r"# don't ask\n\nmake # why\n", "make"),
        ] {
            let mut key = Vec::new();
            write_shape(
                ["bash", "-euo", "pipefail", "-c", line].map(str::as_bytes).into_iter(),
                &mut key,
            );
            assert_eq!(Json::words(&key).join(" "), format!("bash -euo ARG -c {shape}"));
        }
    }
}
