import io
import json
import re
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import imageio_ffmpeg
import numpy as np
import pytest
import trimesh

from gem_cli.main import main
from gem_learning import scaling
from gem_policy import checkpoint
from gem_sim.overlay import MASK_COLOR, TRACK_COLOR
from gem_tracking.stage import Tracking


def gem(*words, cwd, timeout=400):
    command = [sys.executable, "-m", "gem_cli", *map(str, words)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=timeout)


def gem_here(*words, cwd):
    """As `gem`, in this process. A new one takes seconds to import torch."""
    words, out, err = ["gem", *map(str, words)], io.StringIO(), io.StringIO()
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err), patch("sys.argv", words):
        with pytest.raises(SystemExit) as end:
            main()
        if isinstance(code := end.value.code, str):  # As Python does with a message.
            print(code, file=err)
            code = 1
    return subprocess.CompletedProcess(words, code, out.getvalue(), err.getvalue())


def assert_shows_mask_and_track(video):
    frames = imageio_ffmpeg.read_frames(str(video))
    next(frames)
    pictures = [
        np.frombuffer(frame, np.uint8).reshape(-1, 3).astype(np.int16)
        for n, frame in enumerate(frames)
        if n % 8 == 0
    ]
    for color in (MASK_COLOR, TRACK_COLOR):
        counts = [np.sum(np.abs(picture - color).max(axis=1) < 60) for picture in pictures]
        assert max(counts) > counts[0] + 30


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("eval --skill juggle", "unknown skill 'juggle'"),
        ("generate out --skill juggle", "unknown skill 'juggle'"),
        ("up sim skill:=juggle", "unknown skill 'juggle'"),
        ("eval --checkpoint nowhere", "nowhere: no such file"),
        ("up sim checkpoint:=nowhere", "nowhere: no such file"),
        ("demo --checkpoint cut", "cut: truncated"),
        ("eval --cell bad.yaml", "gripper.strok: unknown key"),
        ("up sim cell:=bad.yaml", "gripper.strok: unknown key"),
        ("up sim belt_speed:=fast", "belt_speed 'fast'"),
        ("eval --belt-speed 250", "belt_speed 250"),
        ("train nowhere", "no shards"),
        ("bench everything", "unknown suite 'everything'"),
    ],
)
def test_bad_input_gives_one_line_and_a_failure(tmp_path, cell_text, words, cause):
    (tmp_path / "cut").write_bytes(checkpoint.SHIPPED.read_bytes()[:100_000])
    (tmp_path / "bad.yaml").write_text(cell_text.replace("stroke", "strok"))
    result = gem(*words.split(), cwd=tmp_path)
    assert result.returncode == 1
    (line,) = (result.stdout + result.stderr).splitlines()
    assert cause in line


def test_generate_train_and_eval_work_together(tmp_path):
    for words in (
        "generate data --episodes 2",
        "train data --steps 3 --batch 4 --output net.safetensors",
        "eval --episodes 2 --seed 5 --belt-speed 0.5 --checkpoint net.safetensors --json out/eval.json "
        "--workers 1",
    ):
        result = gem_here(*words.split(), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        assert words.split()[0] in result.stderr  # Its progress bar.
    report = json.loads((tmp_path / "out/eval.json").read_text())
    assert (report["episodes"], report["successes"]) == (2, 0)
    assert [run["seed"] for run in report["runs"]] == [5, 6]
    assert report["runs"][0].keys() >= {"object", "success", "failure", "seconds"}


def test_the_demo_picks_and_films(tmp_path):
    result = gem_here("demo", "--count", 1, "--belt-speed", 0.25, cwd=tmp_path)
    assert "1 of 1 succeeded" in result.stdout, result.stderr
    assert "1 in the bin" in result.stdout
    assert_shows_mask_and_track(tmp_path / "runs/demo.mp4")


def test_the_benchmark_reports_every_part(tmp_path):
    assert gem_here("bench", "--repeats", 3, "--json", "bench.json", cwd=tmp_path).returncode == 0
    times = json.loads((tmp_path / "bench.json").read_text())
    assert times.keys() >= {"fusion", "fusion_open3d", "policy", "sense_to_action", "control_step"}
    assert all(0 < figures["p50_ms"] <= figures["p99_ms"] for figures in times.values())


def test_the_scaling_benchmark_has_as_many_objects_as_it_says(cell, shipped, monkeypatch):
    counts, update = [], Tracking.update

    def counting(*given):
        counts.append(len((tracks := update(*given)).tracks))
        return tracks

    monkeypatch.setattr(Tracking, "update", counting)
    monkeypatch.setattr(scaling, "CASES", [(320, 240, 4, 20)])
    times = dict(scaling.measure(shipped, 2))
    assert len(times["sense_to_action/320x240/4_cameras/20_objects"]) == 2
    assert counts[-1] == 20


def test_the_report_films_failures_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    trimesh.creation.box((0.08, 0.03, 0.05)).export(tmp_path / "<b>$^$.stl")
    result = gem_here(
        "eval", "--episodes", 1, "--belt-speed", 1, "--objects", ".", "--report", "report", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    page = (tmp_path / "report/index.html").read_text()
    assert "&lt;b&gt;$^$: MISSED (reach)" in page
    assert "<b>" not in page
    shown = re.findall(r"src=([\w.-]+)", page)
    assert len(shown) == 4
    assert all((tmp_path / "report" / name).stat().st_size > 1000 for name in shown)
