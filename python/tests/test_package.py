import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pytest

import ledgerscan

ROOT = Path(__file__).resolve().parents[2]
TEAM = ROOT / "corpora/team"
TORN = ROOT / "corpora/damaged/torn.jsonl"


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "ledgerscan", *arguments], capture_output=True, text=True)


def test_keywords_become_flags():
    report = ledgerscan.report(TEAM, agent=["prover", "analyst"], since=date(2026, 10, 10), no_mmap=True, lines=None,
                               until=datetime(2026, 10, 12, 2, tzinfo=timezone(timedelta(hours=2))), require_key=False)
    assert list(report["agents"]) == ["analyst", "prover"]
    assert [day["day"] for day in report["days"]] == ["2026-10-10", "2026-10-11"]
    assert ledgerscan.report(TEAM, until=timedelta(weeks=2000), agent="--odd")["days"] == []
    assert ledgerscan.check(TEAM, max_incidents=0)["ok"] is False


def test_a_finding_is_a_result():
    assert ledgerscan.verify(TEAM, key_file=TEAM / "sample.key")["signatures_verified"]
    assert ledgerscan.verify(ledger=TORN, keyless=True)["findings"][0]["cause"] == "torn"
    assert command("verify", "--ledger", TORN).returncode == 1


@pytest.mark.parametrize("function", [ledgerscan.report, ledgerscan.rows, ledgerscan.batches])
@pytest.mark.parametrize(("options", "kind"), [({"project": "nowhere"}, "not_found"), ({"colour": 1}, "usage"), ({"output": "x"}, "usage")])
def test_a_job_that_cannot_be_done_raises(function, options, kind):
    with pytest.raises(ledgerscan.Error) as raised:
        function(**options)
    assert raised.value.kind == kind


def test_a_fleet_with_an_unreadable_project_raises_and_keeps_the_others(tmp_path):
    command("sample", tmp_path / "sound", "--rows", "10")
    (tmp_path / "odd/.agentteams/proposal-ledger.jsonl").mkdir(parents=True)
    with pytest.raises(ledgerscan.Error, match="^odd: ") as raised:
        ledgerscan.fleet(tmp_path)
    assert [project["status"] for project in raised.value.result["projects"]] == ["error", "ok"]


def test_rows_add_up_to_the_report_and_warn_of_findings():
    runs = ledgerscan.rows(TEAM, agent="prover").to_pandas().dropna(subset="failed")
    totals = {"count": len(runs), "total_ms": runs.duration_ms.sum(), "failed": runs.failed.sum()}
    assert totals == ledgerscan.report(TEAM)["agents"]["prover"]["runs"]
    with pytest.warns(ledgerscan.LedgerWarning) as caught:
        assert ledgerscan.rows(ledger=TORN).num_rows > 0
    assert "not consistent" in str(caught[0].message)


def test_columns_are_chosen_and_batches_are_the_same_rows():
    whole = ledgerscan.rows(TEAM)
    assert ledgerscan.batches(TEAM).read_all().equals(whole, check_metadata=True)
    assert ledgerscan.rows(TEAM, columns=["failed", "line"]).equals(whole.select(["failed", "line"]))
    assert ledgerscan.batches(TEAM, columns="agent").read_pandas().agent.tolist() == whole["agent"].to_pylist()
    assert ledgerscan.rows(TEAM, until=date(2000, 1, 1)).schema == whole.schema
    for columns, message in [([], "empty list"), (["agnet"], "did you mean agent")]:
        with pytest.raises(ledgerscan.Error, match=message):
            ledgerscan.rows(TEAM, columns=columns)


def test_batches_end_with_the_findings_or_the_error(tmp_path):
    with pytest.warns(ledgerscan.LedgerWarning) as caught:
        assert ledgerscan.batches(ledger=TORN).read_all().num_rows > 0
    assert "not consistent" in str(caught[0].message) and caught[0].filename == __file__
    command("sample", tmp_path, "--rows", "30000")
    packed = gzip.compress((tmp_path / ".agentteams/proposal-ledger.jsonl").read_bytes(), 1)
    (tmp_path / "cut.gz").write_bytes(packed[:-1000])
    reader = ledgerscan.batches(ledger=tmp_path / "cut.gz")
    assert reader.read_next_batch().num_rows > 0
    with pytest.raises(ledgerscan.Error, match="cut short"):
        reader.read_all()


def test_dropping_a_reader_stops_the_scan(tmp_path):
    command("sample", tmp_path, "--rows", "30000")
    descriptors = len(os.listdir("/dev/fd"))
    assert ledgerscan.batches(tmp_path).schema.names[0] == "line"
    table = ledgerscan.rows(tmp_path)
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    assert len(os.listdir("/dev/fd")) == descriptors and table["line"][-1].as_py() == 30000


def test_a_command_that_cannot_be_started_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "ledgerscan").touch()
    monkeypatch.setattr(ledgerscan._command, "find_binary", lambda: tmp_path / "ledgerscan")
    for function in [ledgerscan.report, ledgerscan.rows, ledgerscan.batches]:
        with pytest.raises(ledgerscan.Error, match="cannot start"):
            function(TEAM)


def test_a_path_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    command("sample", tmp_path / "teams/a", "--rows", "10")
    monkeypatch.chdir(tmp_path / "teams")
    assert ledgerscan.report("~/teams/a", key_file=[Path("~/teams/a/sample.key")], state="~/state")["signatures_verified"]
    assert ledgerscan.fleet("~/teams", checkpoints="~/kept")["ok"]
    assert sorted(os.listdir(tmp_path)) == ["kept", "state", "teams"] and os.listdir() == ["a"]


def test_an_empty_list_never_means_all():
    for job in [lambda: ledgerscan.rows(TEAM, agent=[]), lambda: ledgerscan.verify(TEAM, against=iter([])), lambda: ledgerscan.fleet([])]:
        with pytest.raises(ledgerscan.Error, match="empty list"):
            job()


def test_credentials_are_masked_unless_that_is_turned_off(tmp_path):
    command("sample", str(tmp_path), "--rows", "500", "--misconduct")
    (tmp_path / "leaked.txt").write_text("lake\n")
    assert "made-up-q7Xv2Lk9" not in str(ledgerscan.rows(tmp_path).to_pylist())
    assert "made-up-q7Xv2Lk9" in str(ledgerscan.rows(tmp_path, redact=False).to_pylist())
    assert "lake" in str(ledgerscan.report(tmp_path))
    assert "lake" not in str(ledgerscan.report(tmp_path, mask_from=tmp_path / "leaked.txt"))


def test_failed_is_a_mask_in_pandas():
    rows = ledgerscan.rows(TEAM, agent="prover").to_pandas()
    runs = ledgerscan.report(TEAM)["agents"]["prover"]["runs"]
    assert len(rows[rows.failed]) == runs["failed"] > 0
    assert len(rows[~rows.failed]) == (~rows.failed).sum() == runs["count"] - runs["failed"]
    assert (~rows.survivors_killed).sum() > 0


def test_every_time_of_a_row_can_be_read(tmp_path):
    times = ["0000-12-31T23:59:59+00:00", "0001-01-01T00:00:00+00:00", "9999-12-31T23:59:59+00:00"]
    (tmp_path / "copy").write_text("".join(json.dumps({"time": time}) + "\n" for time in times))
    with pytest.warns(ledgerscan.LedgerWarning):
        table = ledgerscan.rows(ledger=tmp_path / "copy")
    assert table["time"].to_pylist() == [None, *map(datetime.fromisoformat, times[1:])]


def test_an_editable_install_finds_its_command(tmp_path):
    shutil.copytree(Path(ledgerscan.__file__).parent, tmp_path / "sources/ledgerscan")
    (tmp_path / "ledgerscan").touch()
    record = tmp_path / "site/ledgerscan-0.dist-info/RECORD"
    record.parent.mkdir(parents=True)
    record.write_text("ledgerscan.pth,,\n../ledgerscan,,\n")
    record.with_name("METADATA").write_text("Name: ledgerscan\nVersion: 0\n")
    script = "import sys; sys.path[:0] = ['sources', 'site']; import ledgerscan; print(ledgerscan.find_binary())"
    found = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert Path(found.stdout.strip()) == (tmp_path / "ledgerscan").resolve()


def test_an_interrupt_stops_the_scan(tmp_path):
    os.mkfifo(tmp_path / "endless")
    script = "import ledgerscan, signal; signal.signal(2, signal.default_int_handler); ledgerscan.report(ledger='endless')"
    python = subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.PIPE)
    with open(tmp_path / "endless", "wb", buffering=0) as pipe:
        pipe.write(b"{}\n" * 100_000)
        python.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in python.communicate(timeout=60)[1]
        with pytest.raises(BrokenPipeError):
            pipe.writelines(b"{}\n" * 100_000 for _ in range(1000))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_documented_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    command("sample", "demo", "--rows", "5000", "--regression")
    cells = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    exec("\n".join(cells), names)
    assert names["report"]["rows"] == 5000
    assert page == "README.md" or (tmp_path / "cost.png").stat().st_size > 1000


def test_configured_teams(tmp_path):
    with pytest.raises(ledgerscan.Error, match="there is no team"):
        ledgerscan.status()
    assert command("sample", str(tmp_path), "--fleet", "--rows", "50").returncode == 0
    assert command("team", "add", str(tmp_path / "shop"), str(tmp_path / "billing")).returncode == 0
    assert [team["status"] for team in ledgerscan.status()["projects"]] == ["finding", "ok"]
    assert ledgerscan.check(team="shop", min_repeats=1, max_p95_ms=timedelta(milliseconds=500))["breaches"][0]["limit"] == 500
    with pytest.warns(ledgerscan.LedgerWarning, match="^billing: The ledger is not consistent"):
        table = ledgerscan.rows(all=True)
    assert table["team"].to_pylist() == ["billing"] * 49 + ["shop"] * 50
    assert table.drop_columns("team").slice(49).equals(ledgerscan.rows(team="shop"))
