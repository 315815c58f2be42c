//! Spells words as a command line.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::escape::{cut, is_non_printing};
use crate::base::secret::masked_words;

/// A command line for a POSIX shell, quoted as Python's `shlex.join` does it.
pub(crate) fn shell_join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut command = String::with_capacity(128);
    for word in words {
        if !command.is_empty() {
            command.push(' ');
        }
        push_word(&mut command, word.as_ref());
    }
    command
}

/// [`shell_join`] for people, with credentials masked.
pub(crate) fn masked_command(words: &[String]) -> String {
    shell_join(masked_words(words))
}

/// [`masked_command`] as one field, which is cut to length and never empty.
pub(crate) fn clipped_command(words: &[String]) -> String {
    if words.is_empty() { "(empty argv)".to_owned() } else { cut(&masked_command(words)) }
}

fn push_word(command: &mut String, word: &str) {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_bare) {
        command.push_str(word);
    } else {
        push_quoted(command, word);
    }
}

fn push_quoted(command: &mut String, word: &str) {
    command.extend(["'", &word.replace('\'', r#"'"'"'"#), "'"]);
}

/// Words as one command that is safe to print, and that bash and zsh read back when it is pasted.
///
/// Any POSIX shell reads it too, unless a word has a non-printing character or is not UTF-8. Such a
/// word is spelled `$'…'`.
///
/// ```
/// use ledgerscan::render::shell_command;
///
/// assert_eq!(shell_command(["ls", "my team", "a\tb"]), r"ls 'my team' $'a\x09b'");
/// ```
pub fn shell_command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let mut command = String::new();
    for word in words {
        if !command.is_empty() {
            command.push(' ');
        }
        let word = word.as_ref();
        match word.to_str().filter(|text| !text.contains(is_non_printing)) {
            // zsh would replace a bare `=name` by the path of that program.
            Some(text) if text.starts_with('=') => push_quoted(&mut command, text),
            Some(text) => push_word(&mut command, text),
            None => push_escaped(&mut command, word.as_bytes()),
        }
    }
    command
}

/// Only letters, digits and a few signs stand for themselves, so none of the others can end the
/// quotes or start a history expansion.
fn push_escaped(command: &mut String, word: &[u8]) {
    command.push_str("$'");
    for &byte in word {
        if byte.is_ascii_alphanumeric() || b" _=./-".contains(&byte) {
            command.push(char::from(byte));
        } else {
            command.push_str(&format!("\\x{byte:02x}"));
        }
    }
    command.push('\'');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_the_words_back() {
        let words = ["a", "", "it's", "a b", "$(x)", "é", "\n", "#"];
        assert_eq!(shlex::split(&shell_join(words)).unwrap(), words);
    }

    #[test]
    fn bash_reads_any_bytes_back() {
        let mut words: Vec<Vec<u8>> = (1..=255).map(|byte| vec![b'a', byte, b'f']).collect();
        words.extend(["", "=ls", "it's\n", "\u{202e}é!\\"].map(Vec::from));
        let command = shell_command(words.iter().map(|word| OsStr::from_bytes(word)));
        assert!(!command.contains(is_non_printing) && command.contains(" '=ls' "));

        let script = format!("printf '%s\\0' {command}");
        let printed = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(printed.stdout, [words.join(&0), vec![0]].concat());
    }
}
