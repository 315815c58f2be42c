//! Reads a passive reader's own log of calls. Such a server never reaches the ledger.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use crate::base::fs::{MAX_DOCUMENT, Origin};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::project::policy::tool_name;

/// The log of the server of one register row. Each of its lines is a JSON object with `time` and
/// `tool`, or a message of MCP, of which the `tools/call` requests count.
#[derive(Clone, Debug)]
pub(crate) struct CallLog {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
}

impl CallLog {
    /// The log at `path`, for the row with this id.
    pub(crate) fn new(id: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { id: id.into(), path: path.into() }
    }
}

/// The tools that were called since a time. A call without a time counts in any window.
pub(super) fn called_tools(path: &Path, since: Option<Time>) -> Result<BTreeSet<String>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut lines = BufReader::new(decoder.strip_bom(true).build(Origin::Named.open(path)?));
    let (mut tools, mut line) = (BTreeSet::new(), Vec::new());
    for number in 1_u64.. {
        line.clear();
        let read = lines.by_ref().take(MAX_DOCUMENT as u64 + 1).read_until(b'\n', &mut line);
        let invalid = |problem: &str| Error::invalid(path, format!("line {number} {problem}"));
        match read.map_err(|cause| Error::io("read", path, cause))? {
            0 => break,
            length if length > MAX_DOCUMENT => {
                return Err(invalid("is longer than the limit of 64 MiB"));
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let messages = match serde_json::from_slice(&line) {
            Ok(Value::Array(batch)) => batch,
            Ok(message) => vec![message],
            Err(_) => return Err(invalid("is not JSON; a call log has one object on each line")),
        };
        for message in &messages {
            if let Some(tool) = tool_of(message).map_err(invalid)?
                && is_in_window(message, since).map_err(invalid)?
            {
                tools.insert(tool_name(tool).to_owned());
            }
        }
    }
    Ok(tools)
}

/// `None` for a message of MCP that is no call.
fn tool_of(message: &Value) -> Result<Option<&str>, &'static str> {
    if message["method"] == "tools/call" {
        return message["params"]["name"]
            .as_str()
            .map(Some)
            .ok_or("is a call without `params.name`");
    }
    let is_of_mcp = message.get("jsonrpc").or(message.get("method")).is_some();
    match message["tool"].as_str() {
        None if !is_of_mcp => Err("has no `tool`, and is no message of MCP; is it the right file?"),
        tool => Ok(tool),
    }
}

fn is_in_window(message: &Value, since: Option<Time>) -> Result<bool, &'static str> {
    let Some(since) = since.filter(|_| !message["time"].is_null()) else { return Ok(true) };
    let time = message["time"].as_str().and_then(Time::absolute);
    Ok(time.ok_or("has a `time` that is not in RFC 3339")? >= since)
}
