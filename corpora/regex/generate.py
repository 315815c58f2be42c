#!/usr/bin/env python3
"""Writes answers.json: seeded patterns and words, and what Python's `re.fullmatch` says of them."""

import json
import random
import re
import warnings
from pathlib import Path

CHARACTERS = [*"abkAKsSi_019 -./]{#\n\t\x1c", *"éÉßſıİ²٣€σςΣ\u212a\u0301\u00a0\u200d\U0001f680\udce9"]
LITERALS = [*"abkKsi_1 -/}é", "ß", "Σ", r"\.", r"\-", r"\n", r"\x41", r"\101", r"\0", r"\u00c9", r"\udce9", "{", "{x}"]
CLASSES = [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S"]
RANGES = ["a-z", "A-Z", "0-9", r"\x00-\x1f", r"\x80-\uffff", "à-ÿ", "+--", "[", "&&", "~~", r"\b", r"\]", "."]
ANCHORS = ["^", "$", r"\A", r"\Z", r"\b", r"\B"]
GROUPS = ["(", "(?:", "(?=", "(?!", "(?>", "(?i:", "(?s:", "(?a:", "(?x:", "(?-i:"]
QUANTIFIERS = ["*", "+", "?", "*?", "+?", "*+", "{2}", "{1,3}", "{,2}", "{2,}", "{1,255}", "{0,5000}", "{1,2}+"]
FLAGS = ["", "", "", "(?i)", "(?a)", "(?s)", "(?m)", "(?x)", "(?ai)"]
CHOSEN = [
    r"[\w./-]{1,255}", r"[^\x00-\x1f]+", r"(?!-)[a-z0-9-]+", r"(?P<n>.)(?P=n)", r"(?i)(.)\1", r"(a)?(?(1)b|k)",
    r".(?<=\w)", r".*(?<!\d)", r"(?:\w{1,255}/){0,255}\w*", "(?x) a b # note", "a(?#note)+", "[]a]", "[^]]", "a{}",
    r"(.)\1{0,3}", r"(a?)\1{2,}b?", r"(?:a{0}){2}b", r"(?:a{0}|b)+", r"(a){0}(?(1)a|b){1,2}", r"(?>a|é){2}",
    "(", "a)|(b", "[a", "a\\", r"\p{L}", "[z-a]", r"[\w-a]", "*a", "a**", r"\1", "a{2,1}", "a(?i)", r"\x4",
]  # fmt: skip


def atom(rng: random.Random, depth: int) -> str:
    kind = rng.random()
    if kind < 0.3:
        return rng.choice(LITERALS)
    if kind < 0.55:
        return rng.choice([*CLASSES, "."])
    if kind < 0.8 or depth == 0:
        return "[" + rng.choice(["", "^"]) + "".join(rng.sample(RANGES + CLASSES + LITERALS, 2)) + "]"
    return rng.choice(GROUPS) + "|".join(sequence(rng, depth - 1) for _ in range(rng.randint(1, 2))) + ")"


def sequence(rng: random.Random, depth: int) -> str:
    parts = []
    for _ in range(rng.randint(1, 2)):
        if rng.random() < 0.1:
            parts.append(rng.choice(ANCHORS))
        parts.append(atom(rng, depth) + (rng.choice(QUANTIFIERS) if rng.random() < 0.5 else ""))
    return "".join(parts)


def matches(pattern: str, words: list[str]) -> str | None:
    """A 1 or a 0 for each word, or None if Python rejects the pattern."""
    try:
        compiled = re.compile(pattern)
    except re.error:
        return None
    return "".join("1" if compiled.fullmatch(word) else "0" for word in words)


def main() -> None:
    warnings.simplefilter("ignore")
    rng = random.Random(1)
    longer = ["".join(rng.choices(CHARACTERS, k=rng.randint(2, 4))) for _ in range(70)]
    words = ["", *CHARACTERS, "aa", "ab", "aA", "éé", "éÉ", "éß", "a\n", "src/a.py", *longer]
    patterns = CHOSEN + [rng.choice(FLAGS) + sequence(rng, 2) for _ in range(600)]
    answers = {
        "words": [[ord(character) for character in word] for word in words],
        "patterns": [[pattern, matches(pattern, words)] for pattern in patterns],
    }
    Path(__file__).with_name("answers.json").write_text(json.dumps(answers).replace("], [", "],\n[") + "\n")


if __name__ == "__main__":
    main()
