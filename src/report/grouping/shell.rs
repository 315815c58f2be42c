//! Splits a shell's command line far enough to see which programs it starts. Nothing is expanded.

use crate::ledger::json::string::{code_points, push_code_point};

pub(super) enum Token {
    /// In canonical form, without its quotes.
    Word(Vec<u8>),
    /// What ends a command. A line end is given as `;`.
    Operator(&'static [u8]),
}

/// `line` is in canonical form.
pub(super) fn tokens(line: &[u8]) -> Vec<Token> {
    let (mut tokens, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut rest = code_points(line).peekable();
    while let Some(code_point) = rest.next() {
        let mut is_doubled = || rest.next_if_eq(&code_point).is_some();
        let operator: &[u8] = match (quote, u8::try_from(code_point)) {
            (Some(open), Ok(byte)) if byte == open => {
                quote = None;
                continue;
            }
            (None, Ok(open @ (b'\'' | b'"'))) => {
                quote = Some(open);
                continue;
            }
            (None | Some(b'"'), Ok(b'\\')) => {
                // An escaped line end only continues the line.
                if let Some(next) = rest.next().filter(|next| *next != u32::from(b'\n')) {
                    push_code_point(&mut word, next);
                }
                continue;
            }
            (None, Ok(b' ' | b'\t' | b'(' | b')')) => b"",
            (None, Ok(b';' | b'\n')) => b";",
            (None, Ok(b'&')) if is_doubled() => b"&&",
            (None, Ok(b'|')) if is_doubled() => b"||",
            (None, Ok(b'|')) => b"|",
            _ => {
                push_code_point(&mut word, code_point);
                continue;
            }
        };
        if !word.is_empty() {
            tokens.push(Token::Word(std::mem::take(&mut word)));
        }
        if !operator.is_empty() {
            tokens.push(Token::Operator(operator));
        }
    }
    if !word.is_empty() {
        tokens.push(Token::Word(word));
    }
    tokens
}
