//! Spells words as a command line.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::encoding::owned_text;
use super::escape::{cut, is_non_printing};
use crate::base::secret::masked_words;

/// A command line for a POSIX shell, quoted as Python's `shlex.join` does it.
pub(crate) fn shell_join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut command = Vec::with_capacity(128);
    for word in words {
        if !command.is_empty() {
            command.push(b' ');
        }
        push_shell_word(&mut command, word.as_ref());
    }
    owned_text(command)
}

/// [`shell_join`] for people, with credentials masked.
pub(crate) fn masked_command(words: &[String]) -> String {
    shell_join(masked_words(words))
}

/// [`masked_command`] as one field, which is cut to length and never empty.
pub(crate) fn clipped_command(words: &[String]) -> String {
    if words.is_empty() { "(empty argv)".to_owned() } else { cut(&masked_command(words)) }
}

/// Whether a shell takes this word as it is.
#[inline]
pub(crate) fn is_bare_word(word: &[u8]) -> bool {
    const IS_BARE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric()
                || matches!(
                    byte,
                    b'_' | b'@' | b'%' | b'+' | b'=' | b':' | b',' | b'.' | b'/' | b'-'
                );
            byte += 1;
        }
        table
    };
    word.iter().fold(!word.is_empty(), |is_bare, byte| is_bare & IS_BARE[usize::from(*byte)])
}

/// Appends one word of [`shell_join`].
pub(crate) fn push_shell_word(command: &mut Vec<u8>, word: &str) {
    if is_bare_word(word.as_bytes()) {
        command.extend_from_slice(word.as_bytes());
    } else {
        push_quoted(command, word);
    }
}

fn push_quoted(command: &mut Vec<u8>, word: &str) {
    command.push(b'\'');
    for part in word.split_inclusive('\'') {
        command.extend_from_slice(part.as_bytes());
        command.extend_from_slice(if part.ends_with('\'') { br#""'"'"# } else { b"" });
    }
    command.push(b'\'');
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
    let mut command = Vec::new();
    for word in words {
        if !command.is_empty() {
            command.push(b' ');
        }
        let word = word.as_ref();
        match word.to_str().filter(|text| !text.contains(is_non_printing)) {
            // zsh would replace a bare `=name` by the path of that program.
            Some(text) if text.starts_with('=') => push_quoted(&mut command, text),
            Some(text) => push_shell_word(&mut command, text),
            None => push_escaped(&mut command, word.as_bytes()),
        }
    }
    owned_text(command)
}

/// Only letters, digits and a few signs stand for themselves, so none of the others can end the
/// quotes or start a history expansion.
fn push_escaped(command: &mut Vec<u8>, word: &[u8]) {
    command.extend(b"$'");
    for &byte in word {
        if byte.is_ascii_alphanumeric() || b" _=./-".contains(&byte) {
            command.push(byte);
        } else {
            command.extend(format!("\\x{byte:02x}").bytes());
        }
    }
    command.push(b'\'');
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
