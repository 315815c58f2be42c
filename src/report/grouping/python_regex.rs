//! Compiles Python regular expressions, respelling what `fancy-regex` would read differently.

use std::fmt::Write;

use fancy_regex::{Regex, RegexBuilder};

/// Ample for a pattern that is linear in a command's word, and a fraction of a millisecond.
const BACKTRACK_LIMIT: usize = 100_000;

/// A regex that matches what `re.fullmatch(pattern, …)` does.
pub(super) fn compile_full_match(pattern: &str) -> Result<Regex, String> {
    let (flags, body) = split_flags(pattern);
    let translated = Translator { rest: body, out: String::new(), ascii_only: flags.contains('a') }
        .translate()?;
    let flags = flags.replace(['a', 'u'], "");
    // In verbose mode a comment runs to the end of its line.
    let line_end = if flags.contains('x') { "\n" } else { "" };
    let anchored = format!(r"\A(?{flags}:{translated}{line_end})\z");
    RegexBuilder::new(&anchored).backtrack_limit(BACKTRACK_LIMIT).build().map_err(|cause| {
        match cause {
            // Its position is in the anchored pattern, which the user never wrote.
            fancy_regex::Error::ParseError(_, problem) => problem.to_string(),
            other => other.to_string(),
        }
    })
}

/// `(?i)rest` as `i` and `rest`.
fn split_flags(pattern: &str) -> (&str, &str) {
    let split = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    split
        .filter(|(flags, _)| !flags.is_empty() && flags.chars().all(|flag| "aimsux".contains(flag)))
        .unwrap_or(("", pattern))
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    ascii_only: bool,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn literal(&mut self, character: char) {
        write!(self.out, r"\x{{{:x}}}", u32::from(character)).expect("a String accepts any text");
    }

    fn translate(mut self) -> Result<String, String> {
        let mut depth = 0_usize;
        while let Some(character) = self.next() {
            match character {
                '\\' => self.escape(false)?,
                '[' => self.class()?,
                '{' => self.repetition(),
                '(' => {
                    depth += 1;
                    self.out.push('(');
                }
                // A stray one would close the anchoring group, and so match part of a word.
                ')' => {
                    depth = depth.checked_sub(1).ok_or("unbalanced parenthesis")?;
                    self.out.push(')');
                }
                _ => self.out.push(character),
            }
        }
        Ok(self.out)
    }

    fn escape(&mut self, in_class: bool) -> Result<(), String> {
        match self.next().ok_or("it ends in a backslash")? {
            'Z' => self.out.push_str(r"\z"),
            'b' if in_class => self.literal('\x08'),
            '0' => self.octal(),
            class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W') if self.ascii_only => {
                let members = match class.to_ascii_lowercase() {
                    'd' => "0-9",
                    's' => r"\x20\t-\r",
                    _ => "0-9A-Za-z_",
                };
                self.out.extend(["[", if class.is_uppercase() { "^" } else { "" }, members, "]"]);
            }
            known @ ('A'
            | 'a'
            | 'B'
            | 'b'
            | 'D'
            | 'd'
            | 'f'
            | 'n'
            | 'r'
            | 'S'
            | 's'
            | 't'
            | 'U'
            | 'u'
            | 'v'
            | 'W'
            | 'w'
            | 'x'
            | '1'..='9') => {
                self.out.extend(['\\', known]);
            }
            letter if letter.is_ascii_alphabetic() => {
                return Err(format!("unsupported escape \\{letter}"));
            }
            other => self.literal(other),
        }
        Ok(())
    }

    /// After `\0`.
    fn octal(&mut self) {
        let length =
            self.rest.bytes().take(2).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.literal(char::from(u8::from_str_radix(digits, 8).unwrap_or(0)));
    }

    /// After `[`. Python has no nested classes and no set operators.
    fn class(&mut self) -> Result<(), String> {
        self.out.push('[');
        if let Some(rest) = self.rest.strip_prefix('^') {
            self.rest = rest;
            self.out.push('^');
        }
        let mut is_first = true;
        loop {
            match self.next().ok_or("unterminated character set")? {
                ']' if !is_first => break,
                character => self.class_member(character)?,
            }
            is_first = false;
            if self.rest.starts_with('-') && !self.rest.starts_with("-]") {
                self.next();
                self.out.push('-');
                let last = self.next().ok_or("unterminated character set")?;
                self.class_member(last)?;
            }
        }
        self.out.push(']');
        Ok(())
    }

    fn class_member(&mut self, character: char) -> Result<(), String> {
        if character == '\\' {
            return self.escape(true);
        }
        self.literal(character);
        Ok(())
    }

    /// After `{`, which is an ordinary character unless bounds follow.
    fn repetition(&mut self) {
        let is_bounds = |text: &str| {
            let (least, most) = text.split_once(',').unwrap_or((text, ""));
            !text.is_empty()
                && least.bytes().chain(most.bytes()).all(|digit| digit.is_ascii_digit())
        };
        match self.rest.split_once('}').filter(|(bounds, _)| is_bounds(bounds)) {
            Some((bounds, rest)) => {
                self.rest = rest;
                self.out.extend(["{", if bounds.starts_with(',') { "0" } else { "" }, bounds, "}"]);
            }
            None => self.literal('{'),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_python() {
        for (pattern, matching, other) in [
            ("a|ab", "ab", "abc"),
            ("(?!-)[a-z0-9-]+", "d-1", "-d"),
            (r"^a+\Z", "aa", "aa\n"),
            ("a$", "a", "a\n"),
            ("[[a]+", "[a", "b"),
            ("[]&&~~]+", "]&~", "a"),
            ("[^]]", "a", "]"),
            ("[+--]", ",", "a"),
            (r"[\w./-]+", "é/a-b.c", "a b"),
            (r"(?a)\w+", "a_1", "é"),
            ("a{,2}", "aa", "aaa"),
            ("{x}a{}", "{x}a{}", "xa"),
            (r"\<a\>\ \_", "<a> _", "a"),
            ("(?i)abc", "ABC", "ABD"),
            ("(?x) a b # comment", "ab", "a b"),
            ("(?P<n>a)(?P=n)", "aa", "ab"),
            (r"\012", "\n", "12"),
        ] {
            let regex = compile_full_match(pattern).unwrap();
            assert!(regex.is_match(matching).unwrap(), "{pattern} on {matching}");
            assert!(!regex.is_match(other).unwrap(), "{pattern} on {other}");
        }
    }

    #[test]
    fn what_python_rejects_is_rejected() {
        for pattern in ["(", "a)|(b", "[a", "a\\", r"\p{L}", "[z-a]"] {
            assert!(compile_full_match(pattern).is_err(), "{pattern}");
        }
    }
}
