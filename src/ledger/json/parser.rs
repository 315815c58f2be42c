//! A plain parser for all that Python's `json.loads` accepts, which writes canonical form as it
//! goes.

use super::number::reformat_float;
use super::writer::Writer;
use super::{MAX_DEPTH, string};
use crate::ledger::finding::RowDefect;

pub(super) fn rewrite_leading_object(text: &[u8], writer: &mut Writer) -> Result<usize, RowDefect> {
    // Mapped bytes can change at any time, so only a copy may become a string.
    let text = String::from_utf8(text.to_vec()).map_err(|_| RowDefect::InvalidUtf8)?;
    let mut parser = Parser { rest: &text, writer };
    parser.skip_space();
    let is_object = parser.rest.starts_with('{');
    match parser.value(0) {
        Ok(()) if is_object => Ok(text.len() - parser.rest.len()),
        Err(defect) if is_object || defect == RowDefect::TooDeep => Err(defect),
        _ => Err(RowDefect::NotJson),
    }
}

struct Parser<'a> {
    rest: &'a str,
    writer: &'a mut Writer,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Result<u8, RowDefect> {
        self.rest.bytes().next().ok_or(RowDefect::Torn)
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// `wanted` must hold for all bytes above ASCII or for none, to stop between characters.
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().take_while(|byte| wanted(*byte)).count())
    }

    fn skip_space(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn eat(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Ok(wanted);
        self.take(usize::from(found));
        found
    }

    fn expect(&mut self, wanted: u8) -> Result<(), RowDefect> {
        self.peek()?;
        if self.eat(wanted) { Ok(()) } else { Err(RowDefect::NotJson) }
    }

    /// Reads a value and the white space around it.
    fn value(&mut self, depth: usize) -> Result<(), RowDefect> {
        self.skip_space();
        match self.peek()? {
            b'{' | b'[' if depth == MAX_DEPTH => return Err(RowDefect::TooDeep),
            b'{' => self.object(depth + 1)?,
            b'[' => self.list(depth + 1)?,
            b'"' => self.string()?,
            b'-' if self.rest.starts_with("-I") => self.word()?,
            b'-' | b'0'..=b'9' => self.number()?,
            _ => self.word()?,
        }
        self.skip_space();
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Result<(), RowDefect> {
        let mut object = self.writer.open_object();
        self.items(b'}', |parser| {
            parser.skip_space();
            let start = parser.writer.out.len();
            parser.string()?;
            parser.writer.end_key(&mut object, start);
            parser.skip_space();
            parser.expect(b':')?;
            parser.value(depth)
        })?;
        self.writer.close_object(object);
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<(), RowDefect> {
        self.writer.out.push(b'[');
        self.items(b']', |parser| parser.value(depth))?;
        self.writer.out.push(b']');
        Ok(())
    }

    /// Reads from an opening bracket to its `closer`.
    fn items(
        &mut self,
        closer: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), RowDefect>,
    ) -> Result<(), RowDefect> {
        self.take(1);
        self.skip_space();
        if self.eat(closer) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(closer);
            }
            self.writer.separator();
        }
    }

    fn string(&mut self) -> Result<(), RowDefect> {
        self.expect(b'"')?;
        self.writer.out.push(b'"');
        loop {
            let plain = self.take(string::plain_length(self.rest.as_bytes()));
            self.writer.out.extend_from_slice(plain.as_bytes());
            let (code_point, length) = match self.rest.chars().next().ok_or(RowDefect::Torn)? {
                '"' => break,
                '\\' => {
                    string::read_escape(self.rest.as_bytes()).ok_or_else(|| self.escape_defect())?
                }
                ..' ' => return Err(RowDefect::NotJson),
                other => (other.into(), other.len_utf8()),
            };
            string::push_code_point(&mut self.writer.out, code_point);
            self.take(length);
        }
        self.writer.out.push(b'"');
        self.expect(b'"')
    }

    fn escape_defect(&self) -> RowDefect {
        match self.rest.as_bytes() {
            [_] => RowDefect::Torn,
            [_, b'u', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => RowDefect::Torn,
            _ => RowDefect::NotJson,
        }
    }

    fn digits(&mut self) -> Result<(), RowDefect> {
        self.peek()?;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        if digits.is_empty() { Err(RowDefect::NotJson) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<(), RowDefect> {
        let from = self.rest;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        let integer = &from[..from.len() - self.rest.len()];
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            if !self.eat(b'+') {
                self.eat(b'-');
            }
            self.digits()?;
        }
        let number = &from[..from.len() - self.rest.len()];
        if number == "-0" {
            self.writer.out.push(b'0');
        } else if number == integer {
            self.writer.out.extend_from_slice(integer.as_bytes());
        } else {
            let spelling = reformat_float(number.as_bytes()).ok_or(RowDefect::NotJson)?;
            self.writer.out.extend_from_slice(&spelling);
        }
        Ok(())
    }

    fn word(&mut self) -> Result<(), RowDefect> {
        for word in ["true", "false", "null", "NaN", "Infinity", "-Infinity"] {
            if self.rest.starts_with(word) {
                self.writer.out.extend_from_slice(word.as_bytes());
                self.take(word.len());
                return Ok(());
            }
            if word.starts_with(self.rest) {
                return Err(RowDefect::Torn);
            }
        }
        Err(RowDefect::NotJson)
    }
}
