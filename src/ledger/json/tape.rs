//! Rewrites an object in canonical form from simd-json's tape.

use simd_json::{Buffers, Node, StaticNode, Tape};

use super::MAX_DEPTH;
use super::number::format_float;
use super::writer::Writer;

/// A tape can be tens of times the size of its text, so longer text is left to the plain parser.
const MAX_TEXT: usize = 256 << 10;

#[derive(Default)]
pub(super) struct TapeReader {
    /// simd-json unescapes strings in place.
    mutable_copy: Vec<u8>,
    buffers: Buffers,
    spare_tape: Option<Tape<'static>>,
}

impl TapeReader {
    /// Writes the object in `text`. If it returns false, the plain parser must decide, and `writer`
    /// may hold anything.
    pub(super) fn rewrite_object(&mut self, text: &[u8], writer: &mut Writer) -> bool {
        let trimmed = text.trim_ascii();
        if text.len() > MAX_TEXT || !trimmed.starts_with(b"{") || !trimmed.ends_with(b"}") {
            return false;
        }
        self.mutable_copy.clear();
        self.mutable_copy.extend_from_slice(text);
        let mut tape = self.spare_tape.take().unwrap_or_else(Tape::null).reset();
        let parsed = simd_json::fill_tape(&mut self.mutable_copy, &mut self.buffers, &mut tape);
        let rewritten = parsed.is_ok() && write_value(&mut tape.0.iter(), writer, 0).is_some();
        self.spare_tape = Some(tape.reset());
        rewritten
    }
}

fn write_value(
    nodes: &mut std::slice::Iter<Node>,
    writer: &mut Writer,
    depth: usize,
) -> Option<()> {
    match *nodes.next()? {
        Node::String(text) => writer.string(text),
        Node::Static(scalar) => write_scalar(scalar, writer),
        _ if depth == MAX_DEPTH => return None,
        Node::Array { len, .. } => {
            writer.out.push(b'[');
            for index in 0..len {
                if index > 0 {
                    writer.separator();
                }
                write_value(nodes, writer, depth + 1)?;
            }
            writer.out.push(b']');
        }
        Node::Object { len, .. } => {
            let mut object = writer.open_object();
            for index in 0..len {
                if index > 0 {
                    writer.separator();
                }
                let Node::String(key) = nodes.next()? else {
                    return None;
                };
                let start = writer.out.len();
                writer.string(key);
                writer.end_key(&mut object, start);
                write_value(nodes, writer, depth + 1)?;
            }
            writer.close_object(object);
        }
    }
    Some(())
}

fn write_scalar(scalar: StaticNode, writer: &mut Writer) {
    match scalar {
        StaticNode::I64(value) => writer.integer(value),
        StaticNode::U64(value) => writer.integer(value),
        StaticNode::F64(value) => writer.out.extend_from_slice(&format_float(value)),
        StaticNode::Bool(true) => writer.out.extend_from_slice(b"true"),
        StaticNode::Bool(false) => writer.out.extend_from_slice(b"false"),
        StaticNode::Null => writer.out.extend_from_slice(b"null"),
    }
}
