#!/usr/bin/env python3
"""Write answers.json: which paths each rule covers, by Python's own `fnmatch` and the runner's use of it."""

import json
import platform
import posixpath
import random
import re
from fnmatch import fnmatchcase
from pathlib import Path

RULE_PARTS = ["a", "B", "é", "src", ".", "/", "/", "*", "*", "?", "[", "]", "[a-c]", "[!a]", "[]a]", "[c-a]", "[a-]",
              "!", "-", "^", "\\", ".py"]
PATH_PARTS = ["a", "b", "C", "É", "src", ".a", "a.py", "[", "]", "!", "-", "^", "\\"]
RULES = ["*", "*.py", "src", "src/", "./src/", "src/*", "src/*/", "src/*.py", "src/.*", "src/**", "*/a", "/", ".", "../a"]
PATHS = ["a", "src", "a.py", "src/a", "SRC/a.PY", "src/.a", "src/a/b", "src/a/.a", "src/.a/b", "srca", "a/a"]


def has_wildcard(rule: str) -> bool:
    return any(sign in rule for sign in "*?[")


def protects(rule: str, path: str) -> bool:
    rule = rule.rstrip("/")
    return fnmatchcase(path, rule) or (path.startswith(f"{rule}/") and not has_wildcard(rule))


def is_in_scope(rule: str, path: str) -> bool:
    rule = rule.replace("\\", "/")
    is_folder = rule.endswith("/")
    if not has_wildcard(rule):
        own = posixpath.normpath(rule)
        return path == own or (is_folder and path.startswith(f"{own}/"))
    patterns, names = rule.rstrip("/").split("/"), path.split("/")
    has_depth = len(names) > len(patterns) if is_folder else len(names) == len(patterns)
    pairs = list(zip(names, patterns, strict=False))
    hides_none = all(pattern.startswith(".") for name, pattern in pairs if name.startswith("."))
    return has_depth and hides_none and all(fnmatchcase(name, pattern) for name, pattern in pairs)


def answer(rule: str, path: str) -> str:
    """One digit: 4 for a gate's glob, plus 2 for a protected path, plus 1 for a scope."""
    rule, path = rule.lower(), path.lower()
    return str(4 * fnmatchcase(path, rule) + 2 * protects(rule, path) + is_in_scope(rule, path))


def main() -> None:
    rng = random.Random(1)

    def text(parts: list[str], most: int) -> str:
        return "".join(rng.choices(parts, k=rng.randint(1, most)))

    paths = sorted({*PATHS, *PATH_PARTS, *("/".join(text(PATH_PARTS, 2) for _ in range(rng.randint(1, 3))) for _ in range(50))})
    rules = {*RULES, *(text(RULE_PARTS, 4) for _ in range(400))}
    rules |= {f"[{text(list('abc!]-^[') + ['a-c', chr(92)], 4)}]" for _ in range(250)}
    # Python drops a range that runs backwards, and then takes a `!` after it for a negation.
    rules = {rule for rule in rules if not re.search(r"\[.-.+!", rule)}
    answers = {
        "source": f"Python {platform.python_version()}: fnmatch.fnmatchcase",
        "paths": paths,
        "rules": [[rule, "".join(answer(rule, path) for path in paths)] for rule in sorted(rules)],
    }
    Path(__file__).with_name("answers.json").write_text(json.dumps(answers).replace('"], ["', '"],\n["') + "\n")


if __name__ == "__main__":
    main()
