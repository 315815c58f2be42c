//! Splits a shell's command line far enough to see which programs it starts. Nothing is expanded.

use crate::ledger::json::string::{code_points, push_code_point};

pub(super) enum Token {
    /// In canonical form, without its quotes.
    Word(Vec<u8>),
    /// What ends a command. A line end is given as `;`.
    Operator(&'static [u8]),
    /// A here-document or a here-string, which is data and not commands.
    Input,
}

const LINE_END: u32 = b'\n' as u32;

/// `line` is in canonical form.
pub(super) fn tokens(line: &[u8]) -> Vec<Token> {
    let text: Vec<_> = code_points(line).collect();
    let mut lexer = Lexer { rest: &text, tokens: Vec::new(), open_documents: Vec::new() };
    while !lexer.rest.is_empty() {
        lexer.read_token();
    }
    lexer.tokens.pop_if(|last| matches!(last, Token::Operator(b";")));
    lexer.tokens
}

struct Lexer<'a> {
    rest: &'a [u32],
    tokens: Vec<Token>,
    /// The delimiters of the here-documents whose bodies start on the next line.
    open_documents: Vec<Delimiter>,
}

struct Delimiter {
    word: Vec<u32>,
    /// Whether tabs may stand before it, as after `<<-`.
    is_indented: bool,
}

impl Lexer<'_> {
    fn eat(&mut self, text: &str) -> bool {
        let starts_so = self.rest.iter().copied().take(text.len()).eq(text.bytes().map(u32::from));
        self.rest = &self.rest[if starts_so { text.len() } else { 0 }..];
        starts_so
    }

    fn next_is_one_of(&self, bytes: &[u8]) -> bool {
        self.rest.first().is_some_and(|next| bytes.iter().any(|byte| u32::from(*byte) == *next))
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") {}
    }

    /// Reads up to the end of the line, and not past it.
    fn rest_of_line(&mut self) -> &[u32] {
        let length = self.rest.iter().take_while(|next| **next != LINE_END).count();
        self.rest.split_off(..length).unwrap_or_default()
    }

    fn read_token(&mut self) {
        if let Some(operator) = ["&&", "||", "|"].into_iter().find(|operator| self.eat(operator)) {
            self.tokens.push(Token::Operator(operator.as_bytes()));
        } else if self.eat(";") || self.eat_line_end() {
            if !matches!(self.tokens.last(), None | Some(Token::Operator(_))) {
                self.tokens.push(Token::Operator(b";"));
            }
        } else if self.eat("#") {
            self.rest_of_line();
        } else if self.eat("<<<") {
            self.skip_blanks();
            self.read_word(false);
            self.tokens.push(Token::Input);
        } else if self.eat_document_start() {
            self.tokens.push(Token::Input);
        } else if !(self.eat_arithmetic() || [" ", "\t", "(", ")"].iter().any(|gap| self.eat(gap)))
        {
            let mut word = Vec::new();
            self.read_word(true).into_iter().for_each(|next| push_code_point(&mut word, next));
            self.tokens.extend((!word.is_empty()).then_some(Token::Word(word)));
        }
    }

    /// In `((…))`, `<<` is a shift.
    fn eat_arithmetic(&mut self) -> bool {
        let is_there = self.eat("((");
        while is_there && !self.eat("))") && self.rest.split_off_first().is_some() {}
        is_there
    }

    fn eat_document_start(&mut self) -> bool {
        let is_there = self.eat("<<");
        if is_there {
            let is_indented = self.eat("-");
            self.skip_blanks();
            let word = self.read_word(false);
            self.open_documents.push(Delimiter { word, is_indented });
        }
        is_there
    }

    /// The bodies of open here-documents go with it.
    fn eat_line_end(&mut self) -> bool {
        if !self.eat("\n") {
            return false;
        }
        for Delimiter { word, is_indented } in std::mem::take(&mut self.open_documents) {
            loop {
                while is_indented && self.eat("\t") {}
                let is_last = self.rest_of_line() == word;
                if !self.eat("\n") || is_last {
                    break;
                }
            }
        }
        true
    }

    /// Reads a word without its quotes. If it `may_hold_documents`, as `"$(cat <<END …)"` does, the
    /// quotes in their bodies do not count.
    fn read_word(&mut self, may_hold_documents: bool) -> Vec<u32> {
        let (mut word, mut quote, mut is_substituting) = (Vec::new(), None, false);
        loop {
            let ahead = self.rest;
            let is_at_end = quote.is_none()
                && (self.next_is_one_of(b" \t();\n|") || self.eat("&&") || self.eat("<<"));
            if is_at_end {
                self.rest = ahead;
                return word;
            }
            if may_hold_documents && quote == Some(b'"') {
                is_substituting |=
                    word.last() == Some(&u32::from(b'$')) && self.next_is_one_of(b"(");
                let is_data = is_substituting
                    && (self.eat_arithmetic()
                        || self.eat("<<<")
                        || self.eat_document_start()
                        || self.eat_line_end());
                if is_data {
                    continue;
                }
            }
            let Some(&next) = self.rest.split_off_first() else { return word };
            match (quote, u8::try_from(next)) {
                (Some(open), Ok(byte)) if byte == open => (quote, is_substituting) = (None, false),
                (None, Ok(open @ (b'\'' | b'"'))) => quote = Some(open),
                // An escaped line end only continues the line.
                (None | Some(b'"'), Ok(b'\\')) => {
                    word.extend(self.rest.split_off_first().filter(|next| **next != LINE_END));
                }
                _ => word.push(next),
            }
        }
    }
}
