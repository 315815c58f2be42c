//! The words that shapes know. Any other program is taken to have one level of sub-commands.

const INTERPRETERS: &[&str] = &[
    "Rscript", "bash", "bun", "deno", "java", "julia", "lua", "node", "perl", "php", "pwsh",
    "pypy", "python", "ruby", "sh", "tsx", "zsh",
];
const LAUNCHERS: &[&str] =
    &["env", "exe", "exec", "nice", "npx", "run", "sudo", "time", "timeout", "uvx", "xargs"];
const SCRIPT_EXTENSIONS: &[&str] =
    &["R", "go", "jl", "js", "lua", "mjs", "php", "pl", "ps1", "py", "rb", "sh", "ts"];
const PLAIN_PROGRAMS: &[&str] = &[
    "cat", "cd", "cp", "diff", "echo", "find", "grep", "head", "jq", "lean", "ls", "mkdir", "mv",
    "mypy", "pytest", "rg", "rm", "sed", "tail", "touch", "wc", "which",
];
const COMMAND_GROUPS: &[&str] =
    &["compose", "issue", "mod", "pip", "pr", "remote", "stash", "tool"];
const COMMON_SUB_COMMANDS: &[&str] = &[
    "add", "apply", "build", "check", "clean", "create", "delete", "deploy", "diff", "down",
    "export", "format", "generate", "get", "import", "init", "install", "lint", "list", "migrate",
    "remove", "report", "run", "serve", "show", "start", "status", "stop", "sync", "test",
    "update", "up", "validate", "verify",
];
const FLAGS: &[&str] = &["-q", "-v", "--locked", "--offline", "--quiet", "--silent", "--verbose"];

#[inline]
fn is_one_of(known: &[&str], word: &[u8]) -> bool {
    known.iter().any(|own| own.as_bytes() == word)
}

/// With or without a version, as in `python3.11`.
pub(super) fn is_interpreter(name: &[u8]) -> bool {
    let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
    is_one_of(INTERPRETERS, &name[..name.len() - version])
}

pub(super) fn is_launcher(word: &[u8]) -> bool {
    is_one_of(LAUNCHERS, word)
}

pub(super) fn is_script(word: &[u8]) -> bool {
    let dot = word.iter().rposition(|byte| *byte == b'.');
    dot.is_some_and(|dot| is_one_of(SCRIPT_EXTENSIONS, &word[dot + 1..]))
}

pub(super) fn has_no_sub_commands(name: &[u8]) -> bool {
    is_one_of(PLAIN_PROGRAMS, name)
}

pub(super) fn is_group_of_commands(word: &[u8]) -> bool {
    is_one_of(COMMAND_GROUPS, word)
}

pub(super) fn is_common_sub_command(word: &[u8]) -> bool {
    is_one_of(COMMON_SUB_COMMANDS, word)
}

pub(super) fn takes_no_value(option: &[u8]) -> bool {
    option.starts_with(b"--no-") || is_one_of(FLAGS, option)
}
