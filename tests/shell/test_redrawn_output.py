"""A command's output reads as on a terminal."""

import io
import re
import shlex
import sys
import tracemalloc

import pytest

from app.core.secrets import hide
from app.project.shell.capture import Capture, OutputLog, readable
from app.project.shell.screen import Screen
from tests.support.files import write
from tests.support.script import DONE, call, plan, run, shell

KEY = "ghp_" + "a1B2c3D4e5F6" * 3
BAR = """\
for n in range(100_001):
    print(f"\\r{n} of 100000", end="")
    if n == 50_000:
        print("\\r\\x1b[Kwarning: the disk is nearly full")
print()
"""
DRAWINGS = {
    "bar": ("a\n\r 10%|█  |\r 50%|██ |\r100%|███|\nb\n", "a\n100%|███|\nb\n"),
    "shorter frame": ("downloading\rdone\n", "done\n"),
    "frame before its return": ("10%\r20%\r", "20%"),
    "line ends": ("a\r\nb\r\r\n\r\nc\r\x1b[0m\n", "a\nb\n\nc\n"),
    "bell": ("kept\r\x07\n", "kept\n"),
    "spinner": ("wait ⠋\b⠙\b⠹\bdone\n", "wait done\n"),
    "backspace at the start": ("a\n\b\bb", "a\nb"),
    "cargo": ("  Building 1/2\r\x1b[Kwarning: x\n  Building 2/2\r\x1b[KFinished\n", "warning: x\nFinished\n"),
    "npm": ("⠋\x1b[1G\x1b[0K⠙\x1b[1G\x1b[0Kadded 3\n", "added 3\n"),
    "docker": ("a: wait\nb: wait\n\x1b[2A\x1b[2K\ra: done\r\x1b[2Bend\n", "a: done\nb: wait\nend\n"),
    "pnpm": ("top\na 1\nb 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Ga 2\nb 2\n", "top\na 2\nb 2\n"),
    "nested bars": ("\rout 0\n\rin 0\x1b[A\n\rin 9\x1b[A\rout 1\n\n", "out 1\nin 9\n"),
    "erase below": ("top\na\nb\n\x1b[2F\x1b[Jc\n", "top\nc\n"),
    "columns": ("é: 10\x1b[4G20\x1b[2D30\x1b[2Cok", "é: 30  ok"),
    "saved cursor": ("at \x1b71\x1b82\x1b[s.\x1b[u!", "at 2!"),
    "above the top": ("a\n\x1b[999Ab\n", "b\n"),
    "cleared screen": ("error\n\x1b[2J\x1b[H\x1bcagain\n", "error\nagain\n"),
    "decoration": ("\x1b[?25l\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\link\x1b]8;;\x07", "red link"),
}


@pytest.mark.parametrize(("printed", "shown"), DRAWINGS.values(), ids=DRAWINGS)
def test_only_the_last_frame_stays_wherever_the_chunks_end(printed, shown):
    data = printed.encode()
    for size in range(1, len(data) + 1):
        screen = Screen(1000)
        for start in range(0, len(data), size):
            screen.feed(data[start : start + size])
        assert screen.shown.decode() == shown


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["", " &"], ids=["command", "background"])
def test_a_warning_among_100000_frames_reaches_the_model(workspace, model, ending):
    write(workspace, {"bar.py": BAR})
    command = f"{shlex.quote(sys.executable)} bar.py{ending}"
    waits = [call("process", id=1, wait_for="100000 of")] if ending else []
    model.replies(plan(commands=[command]), shell(command), *waits, DONE)
    told = run("Run the download", task_type="editing").text("tool_result")
    assert "warning: the disk is nearly full\n" in told and "100000 of 100000\n" in told
    assert len(told) < 300


def test_frames_taller_than_the_limit_collapse_before_the_cut():
    frame = b"layer: waiting\n" * 200
    printed = b"warning\n" + (frame + b"\x1b[200A\x1b[J") * 500 + b"done\n"
    assert Capture(io.BytesIO(printed), 300).text() == "warning\ndone\n"


def test_a_cut_counts_what_it_leaves_out():
    text = Capture(io.BytesIO(b"line\n" * 400_000), 300).text()
    head, count, tail = re.split(r"\n\(([\d,]+) bytes left out.*\n", text)
    assert len(head) + int(count.replace(",", "")) + len(tail) == 2_000_000
    assert 280 < len(head + tail) <= 300


@pytest.mark.parametrize("start", [b"", b"\x1b]", b"\x1b["])
@pytest.mark.parametrize("unit", [b"1", b"line\n", b"\r"])
def test_a_flood_takes_little_memory(workspace, start, unit):
    log, chunk = OutputLog(workspace), unit * (65_536 // len(unit))
    tracemalloc.start()
    for each in [start, *[chunk] * 60]:
        log.add(each)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    "printed",
    [
        f"{KEY}\rok",
        f"key {KEY}\b\b\b\b\b\b\b\bok",
        f"key {KEY}\x1b[20G\x1b[K",
        f"{KEY}\n\x1b[Aok",
        f"{KEY[:9]}\x1b[1m{KEY[9:]}",
    ],
)
def test_drawing_over_a_secret_uncovers_no_part_of_it(printed):
    assert "a1B2" not in hide(readable(printed.encode()))


def test_a_background_line_that_is_redrawn_is_new_again(workspace):
    log = OutputLog(workspace)
    log.add(b"start\na: wait\nb: wait\n")
    assert log.text(only_new=True) == "start\na: wait\nb: wait\n"
    assert (log.text(only_new=True), log.has_new("wait")) == ("", False)
    log.add(b"\x1b[2Aa: done\x1b[2E")
    assert log.has_new("DONE") and log.text(only_new=True) == "a: done\nb: wait\n"
    assert log.text(only_new=False) == "start\na: done\nb: wait\n"
