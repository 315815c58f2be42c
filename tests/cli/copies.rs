use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ledgerscan::internals::{head_for, mend};
use serde_json::json;

use crate::support::*;

const MAX_LINE: usize = 64 << 20;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn every_packing_reads_alike_from_a_file_a_pipe_and_stdin() {
    let scratch = Scratch::team();
    let essence = |output: Output| {
        json!(["agents", "rows", "last_hash", "head_checked"].map(|key| output.json()[key].clone()))
    };
    let expected = essence(scratch.run("report --json", 0));
    let text = scratch.text(LEDGER);
    let (front, back) = text.as_bytes().split_at(5000);
    let windows = text.replace('\n', "\r\n");
    scratch.put("copy.head", scratch.bytes(HEAD));
    for (name, content) in [
        ("copy.jsonl", format!("\u{feff}{}", windows.trim_end()).into_bytes()),
        ("copy.jsonl", utf16(&windows, u16::to_le_bytes)),
        ("copy.jsonl", utf16(&text, u16::to_be_bytes)),
        ("copy.jsonl.gz", [gzip(front), gzip(back)].concat()),
        ("copy.jsonl.gz", gzip(&utf16(&text, u16::to_le_bytes))),
        (
            "copy.jsonl.zst",
            [b"\x50\x2a\x4d\x18\0\0\0\0".to_vec(), zstd(front), zstd(back)].concat(),
        ),
    ] {
        scratch.put(name, content);
        for input in [
            name.to_owned(),
            format!("- --head copy.head < {name}"),
            format!("<(cat {name}) --head copy.head"),
        ] {
            assert_eq!(
                essence(
                    scratch.shell(&format!("ledgerscan report --json --ledger {input}")).exits(0)
                ),
                expected,
                "{input}"
            );
        }
    }
}

#[test]
fn a_copy_without_a_head_says_so() {
    let scratch = Scratch::team();
    scratch.put("copy.jsonl", scratch.bytes(LEDGER));
    let verdict = scratch.json("verify --ledger copy.jsonl --key-file sample.key", 0);
    assert_eq!([&verdict["head_checked"], &verdict["signatures_verified"]], [false, false]);
    assert_has(&scratch.run("report --ledger copy.jsonl", 0).out, "head not checked");
    scratch.run("verify --ledger copy.jsonl --head nowhere", 2);
    assert_has(&scratch.run("verify --ledger -", 2).err, "nothing was checked");
}

#[test]
fn an_archive_cut_inside_a_member_never_passes() {
    let scratch = Scratch::with_rows(&[run("x", 1)]);
    for archive in [gzip(&scratch.bytes(LEDGER)), zstd(&scratch.bytes(LEDGER))] {
        for length in (1..archive.len())
            .filter(|length| length % 16 == 0 || *length < 12 || length + 12 > archive.len())
        {
            let code =
                Output::of(&mut scratch.command("verify --ledger -"), &archive[..length]).code;
            assert!(matches!(code, Some(1 | 2)), "cut at {length}");
        }
    }
}

#[test]
fn other_packings_and_broken_utf16_are_named() {
    let scratch = Scratch::new();
    scratch.put("copy", b"\xfd7zXZ\0rest");
    assert_has(&scratch.run("verify --ledger copy", 2).err, "it is application/x-xz");
    scratch.put(
        "copy",
        [utf16("{\"a\": \"", u16::to_le_bytes), b"\x00\xd8\"\0}\0\n\0{".to_vec()].concat(),
    );
    assert_eq!(
        each(&scratch.json("verify --ledger copy", 1)["findings"], "line"),
        json!([1, 1, 2])
    );
}

#[test]
fn the_line_limit_is_exact_and_the_scan_goes_on() {
    let scratch = Scratch::new();
    let (start, end) = ("{\"a\": \"", "\", \"mac\": \"\", \"prev\": \"\"}");
    for excess in [0, 1, 3 << 20] {
        let filler = "x".repeat(MAX_LINE + excess - start.len() - end.len());
        let ledger =
            mend(format!("{start}{filler}{end}\r\n{start}{end}\n").as_bytes(), |line| line == 1);
        scratch.put(HEAD, head_for(&ledger));
        scratch.put(LEDGER, ledger);
        let findings = if excess == 0 {
            json!([])
        } else {
            json!([{"kind": "unreadable_row", "line": 1, "cause": "too_long"}])
        };
        for command in ["verify", "verify --no-mmap"] {
            assert_eq!(
                scratch.json(command, i32::from(excess > 0))["findings"],
                findings,
                "{excess}"
            );
        }
    }
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    ignore = "the cap is not enforced on macOS, and an emulator breaks it"
)]
fn a_small_archive_of_one_endless_line_ends_under_a_memory_cap() {
    let scratch = Scratch::new();
    let terabyte = zstd(&vec![b'x'; 64 << 20]).repeat(16 << 10);
    let script = "ulimit -d 400000; exec \"$0\" verify --json --threads 2 --ledger -";
    let output = Output::of(
        std::process::Command::new("bash").args(["-c", script, BINARY]).current_dir(&scratch.root),
        &terabyte,
    );
    let verdict = output.exits(1).json();
    assert_eq!(each(&verdict["findings"], "cause"), json!(["too_long"]));
    assert_has(&verdict["warnings"].to_string(), "The scan stopped in line 1");
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    ignore = "the cap is not enforced on macOS, and an emulator breaks it"
)]
fn ten_million_broken_rows_fit_a_small_memory_cap() {
    let scratch = Scratch::new();
    scratch.put("copy", "\nx\n".repeat(5_000_000));
    let verdict = scratch
        .shell("ulimit -d 50000; ledgerscan verify --json --threads 2 --ledger copy")
        .exits(1)
        .json();
    assert_eq!(verdict["findings_total"], 10_000_000);
}

#[test]
fn a_sound_file_is_never_called_damaged() {
    let scratch = Scratch::team();
    scratch
        .shell(&format!(
            "(gzip < {LEDGER}; head -c 512 /dev/zero) > padded.gz; tar czf all.tgz {LEDGER}"
        ))
        .exits(0);
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(28).unwrap();
    std::io::Write::write_all(&mut encoder, &scratch.bytes(LEDGER)).unwrap();
    scratch.put("long.zst", encoder.finish().unwrap());
    for copy in ["padded.gz", "long.zst"] {
        assert_eq!(scratch.json(&format!("verify --ledger {copy}"), 0)["rows"], 900);
    }
    assert_has(&scratch.run("verify --ledger all.tgz", 2).err, "application/x-tar");
    scratch
        .put(LEDGER, "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n");
    assert_has(&scratch.run("verify", 2).err, "Git LFS pointer");
}
