//! Reads Python's syntax, and writes `fancy-regex`'s with a gap for each set of characters.

use super::char_set::{CharSet, Member};
use super::size::Size;

/// A look-ahead that always holds. An automaton cannot run it, so it makes `fancy-regex` backtrack.
const FORCE_BACKTRACKING: &str = r"(?!\x{10ffff})";
/// `fancy-regex` allows 64, and some of our groups become two.
const MAX_NESTING: usize = 28;

type Parsed<T> = Result<T, String>;

#[derive(Clone)]
pub(super) enum Piece {
    Syntax(String),
    /// An index into the sets.
    Set(usize),
}

#[derive(Default)]
pub(super) struct Translation {
    pub(super) pieces: Vec<Piece>,
    pub(super) sets: Vec<CharSet>,
    /// `Some` if it refers back to a group, with whether it ever ignores case in doing so.
    pub(super) back_references_ignore_case: Option<bool>,
    /// Whether it has a `|` outside any group.
    pub(super) has_branches: bool,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ascii: bool,
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
    verbose: bool,
}

/// What was just read, for a quantifier that follows.
#[derive(Clone, Copy)]
struct Atom {
    first_piece: usize,
    size: Size,
    may_repeat: bool,
}

struct Group<'a> {
    /// Empty if it has none.
    name: &'a str,
    /// Known once it is closed.
    size: Size,
}

struct Translator<'a> {
    rest: &'a str,
    flags: Flags,
    /// The capturing groups so far.
    groups: Vec<Group<'a>>,
    depth: usize,
    out: Translation,
}

pub(super) fn translate(pattern: &str) -> Parsed<Translation> {
    let mut translator = Translator {
        rest: pattern,
        flags: Flags::default(),
        groups: Vec::new(),
        depth: 0,
        out: Translation::default(),
    };
    translator.alternatives()?;
    if !translator.rest.is_empty() {
        return Err("unbalanced parenthesis".to_owned());
    }
    Ok(translator.out)
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The text before `end`, which is passed too.
    fn until(&mut self, end: char) -> Parsed<&'a str> {
        let (text, rest) = self.rest.split_once(end).ok_or(format!("missing {end}"))?;
        self.rest = rest;
        Ok(text)
    }

    fn write(&mut self, syntax: &str) {
        self.out.pieces.push(Piece::Syntax(syntax.to_owned()));
    }

    fn write_set(&mut self, members: Vec<Member>, is_negated: bool) {
        let set = CharSet {
            members,
            is_negated,
            ignores_case: self.flags.ignore_case,
            is_ascii_only: self.flags.ascii,
        };
        let index = self.out.sets.iter().position(|known| *known == set).unwrap_or_else(|| {
            self.out.sets.push(set);
            self.out.sets.len() - 1
        });
        self.out.pieces.push(Piece::Set(index));
    }

    /// Reads up to a closing parenthesis or the end, and gives the size of what it read.
    fn alternatives(&mut self) -> Parsed<Size> {
        let (mut size, mut last) = (Size::default(), None::<Atom>);
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if self.skip_comment()? {
                continue;
            }
            if let Some(bounds) = self.bounds()? {
                let atom = last.filter(|atom| atom.may_repeat).ok_or("nothing to repeat")?;
                last = Some(self.repeat(atom, bounds)?);
                continue;
            }
            size = size.plus(last.take().map(|atom| atom.size).unwrap_or_default())?;
            if self.eat("|") {
                self.out.has_branches |= self.depth == 0;
                self.write("|");
            } else {
                last = Some(self.atom()?);
            }
        }
        size.plus(last.map(|atom| atom.size).unwrap_or_default())
    }

    fn skip_comment(&mut self) -> Parsed<bool> {
        if self.eat("(?#") {
            return self.until(')').map(|_| true);
        }
        if self.flags.verbose && self.eat("#") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            return Ok(true);
        }
        Ok(self.flags.verbose
            && [" ", "\t", "\n", "\r", "\x0b", "\x0c"].iter().any(|space| self.eat(space)))
    }

    /// A quantifier's least and most. `{` is an ordinary character unless bounds follow.
    fn bounds(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        for (symbol, bounds) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(symbol) {
                return Ok(Some(bounds));
            }
        }
        let Some((inside, rest)) =
            self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'))
        else {
            return Ok(None);
        };
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        if inside.is_empty()
            || !least.bytes().chain(most.bytes()).all(|digit| digit.is_ascii_digit())
        {
            return Ok(None);
        }
        self.rest = rest;
        let number = |digits: &str| {
            (!digits.is_empty())
                .then(|| digits.parse())
                .transpose()
                .or(Err("the repetition number is too large"))
        };
        match (number(least)?.unwrap_or(0), number(most)?) {
            (least, Some(most)) if least > most => {
                Err("min repeat greater than max repeat".to_owned())
            }
            bounds => Ok(Some(bounds)),
        }
    }

    fn repeat(&mut self, atom: Atom, (least, most): (u32, Option<u32>)) -> Parsed<Atom> {
        let is_lazy = self.eat("?");
        let is_possessive = !is_lazy && self.eat("+");
        let (size, must_backtrack) = atom.size.repeated(least, most)?;
        let quantifier = match (atom.size.can_consume(), most) {
            // What consumes nothing holds any number of times if it holds once.
            (false, _) if least > 0 => String::new(),
            (false, Some(0)) => "{0}".to_owned(),
            (false, _) => "{0,1}".to_owned(),
            (_, Some(most)) => format!("{{{least},{most}}}"),
            (_, None) => format!("{{{least},}}"),
        };
        let lazy = if is_lazy && !quantifier.is_empty() { "?" } else { "" };
        let force = match (atom.size.can_consume(), must_backtrack) {
            (false, _) => FORCE_BACKTRACKING.repeat(2),
            (true, true) => FORCE_BACKTRACKING.to_owned(),
            (true, false) => String::new(),
        };
        let opener = if is_possessive { "(?>(?:" } else { "(?:" };
        self.out.pieces.insert(atom.first_piece, Piece::Syntax(opener.to_owned()));
        self.write(&format!("{force}){quantifier}{lazy}{}", if is_possessive { ")" } else { "" }));
        let size = if is_possessive { size.never_unrolled() } else { size };
        Ok(Atom { size, may_repeat: false, ..atom })
    }

    fn atom(&mut self) -> Parsed<Atom> {
        let consuming =
            Atom { first_piece: self.out.pieces.len(), size: Size::CHARACTER, may_repeat: true };
        let anchor = Atom { size: Size::default(), may_repeat: false, ..consuming };
        if self.anchor() {
            return Ok(anchor);
        }
        match self.next().ok_or("it ends too soon")? {
            '(' => return Ok(self.group()?.map_or(anchor, |size| Atom { size, ..consuming })),
            '[' => self.class()?,
            '.' => self.write_set(
                Vec::from_iter((!self.flags.dot_all).then_some(Member::Range(10, 10))),
                true,
            ),
            '\\' => match self.group_number() {
                Some(number) => {
                    return Ok(Atom { size: self.back_reference(number)?, ..consuming });
                }
                None => self.escape().map(|member| self.write_set(vec![member], false))?,
            },
            literal => self.write_set(vec![Member::Range(literal.into(), literal.into())], false),
        }
        Ok(consuming)
    }

    fn anchor(&mut self) -> bool {
        let multiline = self.flags.multiline;
        // In a template, `W` stands for the set of word characters.
        let templates = [
            ("^", if multiline { "(?m:^)" } else { r"\A" }),
            ("$", if multiline { "(?m:$)" } else { r"(?=\n?\z)" }),
            (r"\A", r"\A"),
            (r"\Z", r"\z"),
            (r"\b", "(?:(?<=W)(?!W)|(?<!W)(?=W))"),
            (r"\B", r"(?:(?<=W)(?=W)|(?<!W)(?!W)(?!\A\z))"),
        ];
        let Some((_, template)) = templates.into_iter().find(|(python, _)| self.eat(python)) else {
            return false;
        };
        for (index, syntax) in template.split('W').enumerate() {
            if index > 0 {
                self.write_set(vec![Member::Class('w')], false);
            }
            self.write(syntax);
        }
        true
    }

    /// Reads a group after its `(`. Gives the group's size, or `None` if it only set flags.
    fn group(&mut self) -> Parsed<Option<Size>> {
        let outer_flags = self.flags;
        let is_atomic_or_conditional = self.rest.starts_with("?>") || self.rest.starts_with("?(");
        let mut captured = None;
        let look_around = ["?=", "?!", "?<=", "?<!"].into_iter().find(|kind| self.eat(kind));
        if let Some(kind) = look_around.or_else(|| self.eat("?>").then_some("?>")) {
            self.write(&format!("({kind}"));
        } else if self.eat("?P=") {
            let name = self.until(')')?;
            return self.back_reference(self.number_of(name)?).map(Some);
        } else if self.eat("?(") {
            let name = self.until(')')?;
            self.write(&format!("(?({})", name.parse().or_else(|_| self.number_of(name))?));
        } else if self.rest.starts_with("?P<") || !self.rest.starts_with('?') {
            let name = if self.eat("?P<") { self.until('>')? } else { "" };
            captured = Some(self.groups.len());
            self.groups.push(Group { name, size: Size::default() });
            self.write("(");
        } else if self.read_flags()? == ')' {
            let is_at_start = self.out.pieces.is_empty();
            return if is_at_start {
                Ok(None)
            } else {
                Err("global flags not at the start of the expression".to_owned())
            };
        } else {
            self.write("(?:");
        }

        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!("it nests more than {MAX_NESTING} deep"));
        }
        let size = self.alternatives()?;
        if !self.eat(")") {
            return Err("missing )".to_owned());
        }
        self.write(")");
        (self.flags, self.depth) = (outer_flags, self.depth - 1);
        if let Some(index) = captured {
            self.groups[index].size = size;
        }
        Ok(Some(match look_around {
            Some(_) => Size::default(),
            None if is_atomic_or_conditional => size.never_unrolled(),
            None => size,
        }))
    }

    /// Reads `?i-s`, and gives the `:` or `)` that ends it.
    fn read_flags(&mut self) -> Parsed<char> {
        self.next();
        let mut is_on = true;
        loop {
            match self.next().ok_or("missing )")? {
                end @ (':' | ')') => return Ok(end),
                '-' => is_on = false,
                'a' => self.flags.ascii = true,
                'u' => self.flags.ascii = false,
                'i' => self.flags.ignore_case = is_on,
                'm' => self.flags.multiline = is_on,
                's' => self.flags.dot_all = is_on,
                'x' => self.flags.verbose = is_on,
                other => return Err(format!("unknown flag or extension {other}")),
            }
        }
    }

    fn number_of(&self, name: &str) -> Parsed<usize> {
        let index = self.groups.iter().position(|group| group.name == name && !name.is_empty());
        index.map(|index| index + 1).ok_or(format!("unknown group name {name:?}"))
    }

    /// Reads a group's number after a backslash: one or two digits, unless they start an octal
    /// escape.
    fn group_number(&mut self) -> Option<usize> {
        let length = match self.rest.as_bytes() {
            [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => return None,
            [b'1'..=b'9', b'0'..=b'9', ..] => 2,
            [b'1'..=b'9', ..] => 1,
            _ => return None,
        };
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok()
    }

    fn back_reference(&mut self, number: usize) -> Parsed<Size> {
        if number > self.groups.len() {
            return Err(format!("invalid group reference {number}"));
        }
        *self.out.back_references_ignore_case.get_or_insert(false) |= self.flags.ignore_case;
        self.write(&format!("(?{}:\\{number})", if self.flags.ignore_case { "i" } else { "" }));
        Ok(self.groups[number - 1].size.referred_to())
    }

    /// Reads the escape that follows a backslash.
    fn escape(&mut self) -> Parsed<Member> {
        let octal_digits =
            self.rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let code_point = if octal_digits > 0 {
            self.digits(octal_digits, 8, 0o377)?
        } else {
            match self.next().ok_or("it ends in a backslash")? {
                class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W') => return Ok(Member::Class(class)),
                'a' => 7,
                'b' => 8,
                't' => 9,
                'n' => 10,
                'v' => 11,
                'f' => 12,
                'r' => 13,
                'x' => self.digits(2, 16, 0xff)?,
                'u' => self.digits(4, 16, 0xffff)?,
                'U' => self.digits(8, 16, 0x10_ffff)?,
                'N' => {
                    return Err(
                        r"\N{…} is not supported; write the character itself, or \uXXXX".to_owned()
                    );
                }
                letter if letter.is_ascii_alphanumeric() => {
                    return Err(format!("bad escape \\{letter}"));
                }
                other => other.into(),
            }
        };
        Ok(Member::Range(code_point, code_point))
    }

    fn digits(&mut self, count: usize, radix: u32, most: u32) -> Parsed<u32> {
        let mut value = 0;
        for _ in 0..count {
            value = value * radix
                + self.next().and_then(|digit| digit.to_digit(radix)).ok_or("incomplete escape")?;
        }
        if value <= most { Ok(value) } else { Err("an escape is out of range".to_owned()) }
    }

    /// Reads a class after its `[`. Python has no nested classes and no set operators.
    fn class(&mut self) -> Parsed<()> {
        let is_negated = self.eat("^");
        let mut members = Vec::new();
        while members.is_empty() || !self.eat("]") {
            let member = self.class_member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                members.push(member);
                continue;
            }
            match (member, self.class_member()?) {
                (Member::Range(first, _), Member::Range(last, _)) if first <= last => {
                    members.push(Member::Range(first, last))
                }
                _ => return Err("bad character range".to_owned()),
            }
        }
        self.write_set(members, is_negated);
        Ok(())
    }

    fn class_member(&mut self) -> Parsed<Member> {
        match self.next().ok_or("unterminated character set")? {
            '\\' => self.escape(),
            literal => Ok(Member::Range(literal.into(), literal.into())),
        }
    }
}
