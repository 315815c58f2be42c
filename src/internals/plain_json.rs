//! The plain twin of the row readers: a JSON tree, parsed and written in the most obvious way.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use crate::ledger::json::MAX_DEPTH;

/// Code points, since a string may hold lone surrogates.
pub(super) type Text = Vec<u32>;
pub(super) type Object = BTreeMap<Text, Value>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    /// `null`, `true`, `false`, `NaN` and the infinities.
    Word(&'static str),
    Integer(String),
    Float(f64),
    Text(Text),
    List(Vec<Value>),
    Object(Object),
}

pub(super) fn text(plain: &str) -> Text {
    plain.chars().map(u32::from).collect()
}

/// With each lone surrogate as its escape.
pub(super) fn shown(text: &Text) -> String {
    let show = |point: &u32| {
        char::from_u32(*point).map_or_else(|| format!("\\u{point:04x}"), String::from)
    };
    text.iter().map(show).collect()
}

pub(super) fn parse_object(line: &[u8]) -> Option<Object> {
    let mut parser = Parser(std::str::from_utf8(line).ok()?.chars().peekable());
    match (parser.value(0)?, parser.0.next()) {
        (Value::Object(object), None) => Some(object),
        _ => None,
    }
}

impl Value {
    pub(super) fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub(super) fn as_amount(&self) -> Option<u64> {
        let Self::Integer(digits) = self else {
            return None;
        };
        digits.parse().ok().filter(|amount| *amount <= 1 << 53)
    }

    /// As `json.dumps(value, sort_keys=True)`.
    pub(super) fn dumps(&self) -> String {
        match self {
            Self::Word(word) => (*word).to_owned(),
            Self::Integer(digits) => digits.clone(),
            Self::Float(value) => python_repr(*value),
            Self::Text(text) => format!(
                "\"{}\"",
                text.iter().map(|point| dump_code_point(*point)).collect::<String>()
            ),
            Self::List(items) => {
                format!("[{}]", items.iter().map(Self::dumps).collect::<Vec<_>>().join(", "))
            }
            Self::Object(object) => {
                let member = |(key, value): (&Text, &Self)| {
                    format!("{}: {}", Self::Text(key.clone()).dumps(), value.dumps())
                };
                format!("{{{}}}", object.iter().map(member).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn dump_code_point(point: u32) -> String {
    match char::from_u32(point) {
        Some('"') => r#"\""#.to_owned(),
        Some('\\') => r"\\".to_owned(),
        Some('\n') => r"\n".to_owned(),
        Some('\r') => r"\r".to_owned(),
        Some('\t') => r"\t".to_owned(),
        Some('\x08') => r"\b".to_owned(),
        Some('\x0c') => r"\f".to_owned(),
        Some(plain @ ' '..='~') => plain.to_string(),
        Some(other) => {
            other.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        }
        None => format!("\\u{point:04x}"),
    }
}

struct Parser<'a>(Peekable<Chars<'a>>);

impl Parser<'_> {
    fn take_all(&mut self, wanted: impl Fn(&char) -> bool) -> String {
        std::iter::from_fn(|| self.0.next_if(&wanted)).collect()
    }

    fn skip_space(&mut self) {
        self.take_all(|space| " \t\r\n".contains(*space));
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip_space();
        self.0.next_if_eq(&wanted).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        let value = if self.eat('"') {
            Value::Text(self.text()?)
        } else if depth < MAX_DEPTH && self.eat('[') {
            Value::List(self.items(']', |parser| parser.value(depth + 1))?)
        } else if depth < MAX_DEPTH && self.eat('{') {
            let mut object = Object::new();
            object.extend(self.items('}', |parser| parser.member(depth + 1))?);
            Value::Object(object)
        } else {
            scalar(&self.take_all(|part| part.is_ascii_alphanumeric() || "+-.".contains(*part)))?
        };
        self.skip_space();
        Some(value)
    }

    fn member(&mut self, depth: usize) -> Option<(Text, Value)> {
        if !self.eat('"') {
            return None;
        }
        let key = self.text()?;
        if !self.eat(':') {
            return None;
        }
        Some((key, self.value(depth)?))
    }

    fn items<T>(&mut self, closer: char, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            if !items.is_empty() && !self.eat(',') {
                return None;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn text(&mut self) -> Option<Text> {
        let mut units = Vec::new();
        loop {
            match self.0.next()? {
                '"' => break,
                '\\' => units.push(self.escape()?),
                ..' ' => return None,
                other => units.extend_from_slice(other.encode_utf16(&mut [0; 2])),
            }
        }
        let code_point = |decoded: Result<char, std::char::DecodeUtf16Error>| {
            decoded.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from)
        };
        Some(char::decode_utf16(units).map(code_point).collect())
    }

    fn escape(&mut self) -> Option<u16> {
        let letter = self.0.next()?;
        if letter == 'u' {
            return (0..4)
                .try_fold(0, |unit, _| Some(unit * 16 + self.0.next()?.to_digit(16)? as u16));
        }
        "\"\\/bfnrt".find(letter).map(|index| b"\"\\/\x08\x0c\n\r\t"[index].into())
    }
}

fn scalar(token: &str) -> Option<Value> {
    if let Some(word) = ["null", "true", "false", "NaN", "Infinity", "-Infinity"]
        .into_iter()
        .find(|word| *word == token)
    {
        return Some(Value::Word(word));
    }
    let is_digits =
        |text: &str| !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_digit());
    let unsigned = token.strip_prefix('-').unwrap_or(token);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if ![whole, fraction, exponent].into_iter().all(is_digits)
        || (whole.len() > 1 && whole.starts_with('0'))
    {
        return None;
    }
    Some(match unsigned {
        "0" => Value::Integer("0".to_owned()),
        _ if unsigned == whole => Value::Integer(token.to_owned()),
        _ => Value::Float(token.parse().ok()?),
    })
}

/// A float as Python writes it: the fewest digits that read back as it, and of those the nearest.
fn python_repr(value: f64) -> String {
    if value.is_infinite() {
        return if value > 0.0 { "Infinity" } else { "-Infinity" }.to_owned();
    }
    // The standard library finds the fewest digits. Asking for that many rounds a tie to even, as
    // Python does, but next to a power of two the nearest digits may not read back.
    let shortest = format!("{:e}", value.abs());
    let digit_count =
        shortest.bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
    let nearest = format!("{:.*e}", digit_count - 1, value.abs());
    let scientific = if nearest.parse() == Ok(value.abs()) { nearest } else { shortest };

    let (mantissa, exponent) = scientific.split_once('e').expect("an exponent");
    let (digits, exponent) =
        (mantissa.replace('.', ""), exponent.parse::<i32>().expect("an integer"));
    let whole = (exponent + 1).max(0) as usize;
    let magnitude = match exponent {
        ..-4 | 16.. => format!("{mantissa}e{exponent:+03}"),
        -4..0 => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        _ if digits.len() <= whole => format!("{digits:0<whole$}.0"),
        _ => format!("{}.{}", &digits[..whole], &digits[whole..]),
    };
    if value.is_sign_negative() { format!("-{magnitude}") } else { magnitude }
}
