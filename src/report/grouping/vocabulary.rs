//! The words that shapes know. Any other program is taken to have one level of sub-commands.

use std::sync::LazyLock;

/// A program, or a program and its sub-command, that starts another command.
pub(super) struct Wrapper {
    /// Each way to call it.
    names: &'static [&'static str],
    /// Its options that take the next word as their value. Any other is taken to be a flag.
    options_with_value: &'static str,
    /// How many words that are no option come before the command. Numbers never count.
    pub(super) operands: usize,
}

const fn wrapper(
    names: &'static [&'static str],
    options_with_value: &'static str,
    operands: usize,
) -> Wrapper {
    Wrapper { names, options_with_value, operands }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper(
        &["nohup", "setsid", "command", "builtin", "unbuffer", "chronic", "corepack", "taskset"],
        "",
        0,
    ),
    wrapper(&["env"], "-u --unset -C --chdir", 0),
    wrapper(&["exec"], "-a", 0),
    wrapper(&["time"], "-f --format -o --output", 0),
    wrapper(&["timeout", "gtimeout"], "-s --signal -k --kill-after", 0),
    wrapper(&["nice", "ionice", "watch"], "-n -c --adjustment --class --interval", 0),
    wrapper(&["sudo", "doas"], "-u --user -g --group -D --chdir -p --prompt", 0),
    wrapper(&["stdbuf"], "-i -o -e", 0),
    wrapper(&["caffeinate"], "-t -w", 0),
    wrapper(&["xargs"], "-I -a -d -E -L -n -P -s --arg-file --delimiter", 0),
    wrapper(&["xvfb-run"], "-s --server-args -e -f -n", 0),
    wrapper(&["cross-env", "dotenv", "nyc", "c8"], "-e -r --reporter", 0),
    wrapper(&["flock", "chroot", "direnv exec"], "-w --timeout -E", 1),
    wrapper(&["rustup run"], "", 1),
    wrapper(
        &["uv run", "uv tool run", "uvx"],
        "--with -w --with-editable --with-requirements --from --python -p --package --project \
         --directory --extra --no-extra --group --no-group --only-group --env-file --index \
         --index-url --default-index --extra-index-url --config-file --cache-dir --color",
        0,
    ),
    wrapper(&["pipx run"], "--spec --python --pip-args --index-url", 0),
    wrapper(&["conda run", "mamba run", "micromamba run"], "-n --name -p --prefix --cwd", 0),
    wrapper(&["coverage run"], "--source --rcfile --data-file --include --omit --context", 0),
    wrapper(&["cProfile", "pdb"], "-o -s -c", 0),
    wrapper(
        &["npx", "pnpx", "bunx", "pnpm dlx", "yarn dlx", "bun x"],
        "-p --package -w --workspace --registry",
        0,
    ),
    wrapper(
        &["npm run", "npm run-script", "npm exec", "npm x"],
        "-w --workspace --prefix --package",
        0,
    ),
    wrapper(&["pnpm run", "pnpm exec", "yarn run", "bun run"], "-F --filter -C --dir --cwd", 0),
    wrapper(&["yarn workspace"], "", 1),
    wrapper(
        &[
            "docker run",
            "docker exec",
            "podman run",
            "podman exec",
            "docker compose run",
            "docker compose exec",
        ],
        "-v --volume -e --env --env-file -w --workdir -u --user -p --publish --name --network \
         --mount --platform --entrypoint",
        1,
    ),
    // Poetry, PDM, Pipenv, Hatch, Pixi, Bundler, Lake and their like.
    wrapper(
        &["* run", "* exec", "* exe", "* env"],
        "-e --environment -C --directory -P --project",
        0,
    ),
];

/// Each name of each wrapper, split into its words.
static WRAPPER_NAMES: LazyLock<Vec<(Vec<&str>, &Wrapper)>> = LazyLock::new(|| {
    let names_of = |wrapper: &'static Wrapper| {
        wrapper.names.iter().map(move |name| (name.split(' ').collect(), wrapper))
    };
    WRAPPERS.iter().flat_map(names_of).collect()
});

const SHELLS: &[&str] = &["ash", "bash", "dash", "fish", "ksh", "sh", "zsh"];
const INTERPRETERS: &[&str] = &[
    "Rscript", "java", "julia", "lua", "node", "perl", "php", "pwsh", "py", "pypy", "python",
    "ruby", "ts-node", "tsx",
];
/// An interpreter's options that take the next word as their value. Any other is a flag.
const INTERPRETER_OPTIONS: &str =
    "-W -X -o +o -r -cp -classpath --require --import --loader --env-file --rcfile";
/// Options whose value says which program runs.
const NAMING_OPTIONS: &str = "--bin --example";
const SCRIPT_EXTENSIONS: &[&str] = &[
    "R", "bash", "cjs", "go", "jl", "js", "lua", "mjs", "php", "pl", "ps1", "py", "rb", "sh", "ts",
];
/// Programs that have no sub-commands.
const PLAIN_PROGRAMS: &[&str] = &[
    "cat", "cd", "cp", "diff", "echo", "find", "grep", "head", "jq", "lean", "ls", "mkdir", "mv",
    "mypy", "pytest", "rg", "rm", "sed", "tail", "touch", "wc", "which",
];
/// Sub-commands that have sub-commands of their own, as in `gh pr view`.
const COMMAND_GROUPS: &[&str] =
    &["compose", "issue", "mod", "pip", "pr", "remote", "stash", "tool"];
/// Words that are taken for a sub-command even where a name that varies could stand.
const COMMON_SUB_COMMANDS: &[&str] = &[
    "add",
    "apply",
    "audit",
    "bench",
    "build",
    "check",
    "ci",
    "clean",
    "clippy",
    "commit",
    "create",
    "delete",
    "deploy",
    "dev",
    "diff",
    "doc",
    "docs",
    "down",
    "exec",
    "export",
    "fetch",
    "fix",
    "fmt",
    "format",
    "generate",
    "get",
    "import",
    "init",
    "install",
    "lint",
    "list",
    "lock",
    "log",
    "migrate",
    "miri",
    "nextest",
    "publish",
    "pull",
    "push",
    "remove",
    "report",
    "run",
    "serve",
    "show",
    "start",
    "status",
    "stop",
    "sync",
    "test",
    "typecheck",
    "update",
    "up",
    "validate",
    "verify",
];
/// Common options that take no value, whatever the program.
const FLAGS: &str = "-q -s -v -y --frozen --locked --offline --quiet --recursive --release \
    --silent --verbose --yes";

#[inline]
fn is_one_of(known: &[&str], word: &[u8]) -> bool {
    known.iter().any(|entry| entry.as_bytes() == word)
}

/// With or without a version, as in `python3.11`.
pub(super) fn is_interpreter(name: &[u8]) -> bool {
    let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
    is_one_of(INTERPRETERS, &name[..name.len() - version])
}

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.split(' ').any(|entry| entry.as_bytes() == word)
}

/// Whether any of a command's words names a shell. It need not be the first, as in `env sh`.
pub(crate) fn runs_a_shell(words: &[String]) -> bool {
    const OTHERS: [&str; 5] = ["cmd", "csh", "powershell", "pwsh", "tcsh"];
    let names = words.iter().filter_map(|word| word.rsplit('/').next());
    names
        .map(|name| name.trim_end_matches(".exe"))
        .any(|name| SHELLS.contains(&name) || OTHERS.contains(&name))
}

/// Whether an argument tells a program to read its standard input.
pub(crate) fn names_stdin(argument: &[u8]) -> bool {
    matches!(argument, b"-" | b"--stdin")
}

pub(super) fn is_shell(name: &[u8]) -> bool {
    is_one_of(SHELLS, name)
}

impl Wrapper {
    /// The wrapper that a program and its sub-commands so far name.
    pub(super) fn named(words: &[&[u8]]) -> Option<&'static Self> {
        // `cargo run` passes its words to a program that it builds, and so hides nothing.
        let fits = |pattern: &str, word: &[u8]| {
            pattern.as_bytes() == word || (pattern == "*" && word != b"cargo")
        };
        let is_name = |name: &[&str]| {
            name.len() == words.len() && name.iter().zip(words).all(|(part, word)| fits(part, word))
        };
        WRAPPER_NAMES.iter().find(|(name, _)| is_name(name)).map(|(_, wrapper)| *wrapper)
    }

    pub(super) fn takes_value(&self, option: &[u8]) -> bool {
        is_listed(self.options_with_value, option)
    }
}

pub(super) fn is_interpreter_option_with_value(option: &[u8]) -> bool {
    is_listed(INTERPRETER_OPTIONS, option)
}

pub(super) fn names_a_program(option: &[u8]) -> bool {
    is_listed(NAMING_OPTIONS, option)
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
    option.starts_with(b"--no-") || is_listed(FLAGS, option)
}

/// Whether a program takes a script where it would take a sub-command.
pub(super) fn runs_scripts(name: &[&[u8]]) -> bool {
    matches!(name, [b"bun" | b"deno"])
}
