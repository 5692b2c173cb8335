#!/usr/bin/env python3
"""Stands in for CANN's bisheng-tune or ld.lld, by the name that it is called by.

Its folder gets a log of the calls, and holds a script of softnpu's for each probe.
"""

import re
import sys
from pathlib import Path

HERE = Path(sys.argv[0]).parent
WORDS = sys.argv[1:]


def value(option: str) -> str:
    joined = [
        word[len(option) + 1 :] for word in WORDS if word.startswith(option + "=")
    ]
    return joined[0] if joined else WORDS[WORDS.index(option) + 1]


def instrument(kernel: str, probe: str) -> None:
    image = bytearray(Path(kernel).read_bytes())
    annex = f"{value('--tune-argsize')} {HERE / probe}.txt\0".encode()
    for marker in re.finditer(b"SOFTNPU\0", bytes(image)):
        start = image.index(0, marker.start() + 20) + 1
        image[start : start + len(annex)] = annex
        if (HERE / "harmful").exists():
            image[marker.start() + 8] = 0
    Path(value("-o")).write_bytes(image)


def analyse() -> None:
    counts = Path(WORDS[2]).read_text().split()
    blocks = Path(value("--bbbmap")).read_text()
    assert " end" not in blocks
    offsets = re.findall(r"Offset: 0x(\w+)", blocks)
    lines = [
        f"1 probed {offset} {count}\n"
        for offset, count in zip(offsets, counts, strict=False)
    ]
    Path(value("-o")).write_text("".join(lines))


def main() -> None:
    tool = Path(sys.argv[0]).name
    with (HERE / "calls.log").open("a") as log:
        print(tool, *WORDS, file=log)
        if tool == "ld.lld":
            print(
                "order",
                *Path(value("--symbol-ordering-file")).read_text().split(),
                file=log,
            )
    if tool == "ld.lld":
        Path(value("-o")).write_bytes(
            Path(WORDS[WORDS.index("-static") - 1]).read_bytes()
        )
    elif value("--action") == "analyze-profile":
        analyse()
    elif "--instru-memprobe" in WORDS:
        probe, architecture = Path(value("--dbi-config")).read_text().split()
        (HERE / "architecture").write_text(architecture)
        instrument(value("--instru-memprobe"), probe)
        if probe == "instrprofdfx":
            Path(value("--dfx-region-id-map")).write_bytes(
                (HERE / "regions.txt").read_bytes()
            )
    else:
        instrument(WORDS[WORDS.index("-o") - 1], "blocks")
        Path(value("-o") + ".bbbmap").write_bytes((HERE / "blocks.map").read_bytes())


main()
