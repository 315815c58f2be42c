//! `review`, against real git. The property tests hold its chains and runs to a plain twin.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

/// A project on the branch `feature` of a repository whose root is `top`.
struct Branch {
    scratch: Scratch,
    top: &'static str,
}

impl Branch {
    fn at(top: &'static str, files: &[(&str, &str)]) -> Self {
        let branch = Self { scratch: Scratch::with_rows(&[dispatch("a")]), top };
        files.iter().for_each(|(path, text)| branch.scratch.put(path, text));
        branch.shell("git init -q -b main; echo .agentteams >> .git/info/exclude");
        branch.commit();
        branch.shell("git checkout -q -b feature");
        branch
    }

    fn new(files: &[(&str, &str)]) -> Self {
        Self::at(".", files)
    }

    fn shell(&self, script: &str) -> String {
        let identity = "GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@example.com GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@example.com";
        self.scratch
            .shell(&format!("set -e; export {identity}; cd {}; {script}", self.top))
            .exits(0)
            .out
            .trim()
            .to_owned()
    }

    fn commit(&self) -> String {
        self.shell("git add -A; git commit -q --allow-empty -m work; git rev-parse HEAD")
    }

    /// Writes as the runner does. An empty text deletes the file.
    fn write(&self, path: &str, text: &str) {
        let file = self.scratch.root.join(path);
        let row = write(path, &fs::read_to_string(&file).unwrap_or_default(), text);
        if text.is_empty() {
            self.scratch.append(&[with(row, json!({"action": "delete-proposal", "new": null}))]);
            return fs::remove_file(file).unwrap();
        }
        self.scratch.append(&[row]);
        self.scratch.put(path, text);
    }

    /// One key of each file, by its path.
    #[track_caller]
    fn review(&self, arguments: &str, key: &str, code: i32) -> Value {
        let review = self.scratch.run(&format!("review --json {arguments}"), code).json();
        review["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| (file["path"].as_str().unwrap(), file[key].clone()))
            .collect()
    }
}

#[test]
fn the_sample_night_has_a_file_of_each_common_origin() {
    let scratch = Scratch::new();
    scratch.run("sample . --night --rows 300", 0);
    let files = scratch.json("review main --test 'python3 -m pytest'", 3)["files"].take();
    assert_eq!(each(&files, "origin"), json!(["outside", "runner", "runner", "mixed", "runner"]));
    assert_eq!(each(&files, "tested"), json!([false, true, true, false, null]));
    assert_has(&scratch.run("review main --format markdown", 3).out, "2 of 5 files");
    assert_eq!(scratch.shell("git status --porcelain").out, "");
    scratch.run("compare --at commit:main", 0);
    scratch.run("compare --at commit:nowhere", 2);
}

#[test]
fn a_rename_is_two_files_and_a_mode_or_a_link_is_outside() {
    let branch = Branch::new(&[("old.py", "1"), ("moved.py", "2"), ("tool.sh", "1")]);
    branch.write("new.py", "1");
    branch.write("old.py", "");
    branch.write("tool.sh", "2");
    branch.write("link", "new.py");
    branch.shell("git mv moved.py there.py; chmod +x tool.sh; ln -sf new.py link");
    branch.shell(&format!(
        "git add -A; git update-index --add --cacheinfo 160000,{},module; git commit -qm work",
        "1".repeat(40)
    ));
    let origins = json!({
        "link": "outside", "module": "outside", "moved.py": "outside", "new.py": "runner", "old.py": "runner",
        "there.py": "outside", "tool.sh": "outside",
    });
    assert_eq!(branch.review("main", "origin", 3), origins);
}

#[test]
fn a_merge_is_blamed_only_for_what_it_changed_itself() {
    let branch = Branch::new(&[("a", "1"), ("b", "1"), ("c", "1")]);
    branch.write("a", "2");
    branch.commit();
    branch.shell("git checkout -q main; echo 2 > b; git commit -qam main; git checkout -q feature; git merge -q --no-edit main");
    assert_eq!(branch.review("main", "commits", 0), json!({"a": []}));
    branch.shell("git checkout -q main; echo 3 > b; git commit -qam main; git checkout -q feature");
    branch.shell("git merge -q --no-commit main; echo slipped > c");
    let merge = branch.commit();
    branch.shell("git checkout -q main");
    for range in ["main..feature", "main...feature"] {
        assert_eq!(branch.review(range, "commits", 3), json!({"a": [], "c": [merge]}));
    }
}

#[test]
fn odd_names_are_matched_and_stay_text() {
    let (branch, names) =
        (Branch::new(&[]), ["-rf", ":(top)*", "a b\n\u{1b}[2J\"|", "\u{4e2d}/\\\u{1f600}"]);
    names.iter().for_each(|name| branch.write(name, "1"));
    // No Mac has a name that is not UTF-8, but its git can.
    let row = write("x", "", "1").to_string().replace("\"x\"", r#""\udce9""#);
    let (lines, head) = ledgerscan::internals::appended(
        &branch.scratch.bytes(LEDGER),
        [row],
        ledgerscan::internals::KEY,
    );
    branch.scratch.put(LEDGER, [branch.scratch.bytes(LEDGER), lines].concat());
    branch.scratch.put(HEAD, head);
    branch.shell(r"git add -A; git update-index --add --cacheinfo 100644 $(git hash-object ./-rf) $'\xe9'; git commit -qm work");
    assert_eq!(branch.review("main", "origin", 0).as_object().unwrap().len(), 5);
    assert!(!branch.scratch.run("review main", 0).out.contains('\u{1b}'));
    branch.scratch.run("review -- --output=x", 2);
}

#[test]
fn a_project_below_the_root_has_its_own_paths_and_counts_the_others() {
    let branch = Branch::at("..", &[("src/a", "1")]);
    branch.write("src/a", "2");
    branch.scratch.put("../project-two", "1");
    branch.commit();
    assert_eq!(branch.review("main", "origin", 0), json!({"src/a": "runner"}));
    assert_has(&branch.scratch.run("review main", 0).out, "1 changed file outside");
    branch.scratch.put("docs/b", "1");
    branch.commit();
    for (path, code) in [("src", 0), ("./src/", 0), ("'s*/*'", 0), ("docs", 3), (".", 3)] {
        assert_ne!(branch.review(&format!("main -- {path}"), "origin", code), json!({}));
    }
    assert_has(&branch.scratch.run("review main -- scr", 0).out, "no file that matches");
}

#[test]
fn only_what_git_has_converted_is_unchecked() {
    let branch =
        Branch::new(&[(".gitattributes", "*.txt text\n*.c ident\n"), ("was.txt", "1\r\n")]);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
    for (path, text) in [
        ("crlf.txt", "1\r\n2\r\n"),
        ("mixed.txt", "1\r\n2\n"),
        ("shortened.txt", "1\r\n22\n"),
        ("was.txt", "2\n"),
        ("edited.txt", "1\n"),
        ("a.c", "$Id: 1 $"),
        ("large", "1"),
    ] {
        branch.write(path, text);
    }
    branch.scratch.put("edited.txt", "2\n");
    branch.scratch.put("shortened.txt", "1\r\n2\n");
    branch.scratch.put("large", pointer);
    branch.commit();
    let origins = json!({"a.c": "unchecked", "crlf.txt": "unchecked", "edited.txt": "outside", "large": "unchecked", "mixed.txt": "unchecked", "shortened.txt": "outside", "was.txt": "runner"});
    assert_eq!(branch.review("main", "origin", 3), origins);
}

#[test]
fn each_named_test_must_pass_and_a_committed_ledger_is_no_change() {
    let branch = Branch::new(&[]);
    branch.write("a", "1");
    branch.scratch.append(&[failure("mypy"), run("pytest -q", 1)]);
    branch.shell("git add -f .agentteams");
    branch.commit();
    assert_eq!(branch.review("main --test pytest", "tested", 0), json!({"a": true}));
    for tests in ["--test mypy --test pytest", "--test pytest --test ruff"] {
        assert_eq!(branch.review(&format!("main {tests}"), "tested", 3), json!({"a": false}));
    }
    branch.scratch.edit_lines(|lines| lines[0] = lines[0].replace("prover", "forger"));
    assert!(branch.scratch.run("review main", 1).out.starts_with("chain/head: NOT CONSISTENT"));
}

#[test]
fn what_git_cannot_tell_is_an_error_with_its_remedy() {
    let branch = Branch::new(&[]);
    for text in ["1", "2"] {
        branch.write("a", text);
        branch.commit();
    }
    let scratch = &branch.scratch;
    assert_has(&scratch.run("review mian", 2).err, "check its spelling");
    branch.shell("git clone -q --depth 1 --no-single-branch file://$PWD ../shallow; cp -R .agentteams ../shallow");
    for base in ["origin/main", "unfetched"] {
        assert_has(
            &scratch.run(&format!("review {base} --project ../shallow"), 2).err,
            "--unshallow",
        );
    }
    branch.shell("git branch apart $(git commit-tree -m apart 'HEAD^{tree}')");
    assert_has(&scratch.run("review apart", 2).err, "share no commit");
    assert_has(
        &Output::of(scratch.command("review main").env("PATH", "/none"), b"").exits(2).err,
        "install it",
    );
    assert_has(&Scratch::team().run("review main", 2).err, "git checkout");
}

#[test]
fn nothing_of_the_repository_is_run_and_no_commit_can_stand_in_for_another() {
    let branch = Branch::new(&[(".gitattributes", "* diff=own filter=own\n")]);
    branch.scratch.put("by-hand", "1");
    branch.commit();
    branch.shell("git config uploadpack.allowFilter true; git clone -q --no-checkout --filter=blob:none file://$PWD ../partial");
    branch.scratch.put("../trap", "#!/bin/sh\ntouch \"$HOME/sprung\"\n");
    fs::set_permissions(branch.scratch.root.join("../trap"), fs::Permissions::from_mode(0o755))
        .unwrap();
    branch.shell(
        "git replace HEAD main; cp -R .agentteams ../partial
        for folder in . ../partial; do
            for key in core.fsmonitor core.pager core.sshCommand diff.external diff.own.textconv diff.own.command filter.own.clean \
                filter.own.smudge filter.own.process gpg.program remote.origin.uploadpack; do git -C $folder config $key ~/trap; done
            git -C $folder config log.showSignature true
        done",
    );
    assert_eq!(branch.review("main", "origin", 3), json!({"by-hand": "outside"}));
    branch.scratch.run("compare --at commit:main", 0);
    assert_has(&branch.scratch.run("review origin/main --project ../partial", 2).err, "--filter");
    assert!(!branch.scratch.root.join("../sprung").exists());
}

#[test]
fn a_larger_branch_starts_no_more_processes() {
    let branch = Branch::new(&[]);
    let git = branch.shell("command -v git");
    branch
        .scratch
        .put("../bin/git", format!("#!/bin/sh\necho >> \"$HOME/calls\"\nexec {git} \"$@\"\n"));
    let calls = [1, 6].map(|commits| {
        for number in 0..commits {
            branch.write(&format!("{commits}-{number}"), "1");
            branch.commit();
        }
        branch.shell("chmod +x ~/bin/git; rm -f ~/calls; PATH=~/bin:$PATH ledgerscan review main > /dev/null; wc -l < ~/calls")
    });
    assert_eq!(calls, ["9", "9"]);
}
