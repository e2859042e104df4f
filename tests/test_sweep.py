"""heddle sweep on this machine's cores."""

import json
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import harness
import pytest
from harness import FAKE
from sweeps import Sweep, kill, wait_until
from test_plugins import example as example_plugin

SVG = "{http://www.w3.org/2000/svg}"


def marks(sweep, shape):
    return list(ElementTree.parse(sweep.results / "plot.svg").iterfind(f".//{SVG}g/{SVG}{shape}"))


def test_every_point_gets_its_gpu_and_settings(tmp_path):
    sweep = Sweep(tmp_path, "2, 4", gpus="V100, a100", rest="l2.size = 1 mib, 2097152")
    assert sweep.run().status == 0
    expected = [
        (gpu, cores, size) for gpu in ("v100", "a100") for cores in (2, 4) for size in (1 << 20, 2 << 20)
    ]
    assert [(row["gpu"], int(row["core.count"]), int(row["l2.size"])) for row in sweep.rows] == expected
    for row, (gpu, cores, size) in zip(sweep.rows, expected, strict=True):
        assert (row["status"], row["exit_status"], row["stop_reason"]) == ("ok", "0", "finished")
        assert (int(row["cycles"]), float(row["ipc"])) == (100 * cores, 0.5 / cores)
        stats = json.loads((sweep.results / "points" / row["point"] / "stats.json").read_text())
        alone = harness.run(FAKE, gpu=gpu, settings={"core.count": cores, "l2.size": size})
        assert stats["config"] == alone.stats["config"]
    heights = {mark.find(f"{SVG}title").text: float(mark.get("cy")) for mark in marks(sweep, "circle")}
    assert len(heights) == 8
    assert heights["a100, core.count=4, l2.size=1MiB: 400"] < heights["a100, core.count=2, l2.size=1MiB: 200"]


def test_launches_add_up_by_kernel_function(tmp_path):
    steps = "cycles=10 l1.read_hits=3 send a send b cycles=30 groups_per_core=4 send a"
    sweep = Sweep(tmp_path, "1", f"p = '{FAKE}' {steps}", "[plot]\nfigures = l1.read_hits / launches, ipc")
    assert sweep.run().status == 0
    columns = ("kernel", "launches", "cycles", "l1.read_hits", "occupancy")
    assert [[row[name] for name in columns] for row in sweep.rows] == [
        ["a", "2", "40", "6", "0.5000"],
        ["b", "1", "10", "3", "1.0000"],
    ]
    assert [bar.find(f"{SVG}title").text for bar in marks(sweep, "rect")] == ["v100: 3", "v100: 0"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_resumes_without_repeating_points(tmp_path, stop):
    whole, stopped = (Sweep(tmp_path / name, "1, 2, 3, 4, 5, 6, 7, 8") for name in ("whole", "stopped"))
    assert whole.run("--jobs", 3).status == 0
    (stopped.folder / "hold").touch()
    process = stopped.start("--jobs", "1")
    wait_until(lambda: len(stopped.starts) == 6)
    process.send_signal(stop)
    process.wait()

    def is_in_use():
        return any(
            cwd.resolve().is_relative_to(stopped.results)
            for cwd in Path("/proc").glob("*/cwd")
            if cwd.exists()
        )

    wait_until(lambda: not is_in_use())
    (stopped.folder / "hold").unlink()
    assert "5 of 8 points had finished already" in stopped.run("--jobs", 1).stderr
    assert stopped.starts == [f"p {cores}" for cores in (1, 2, 3, 4, 5, 6, 6, 7, 8)]
    assert stopped.table == whole.table


def test_a_second_sweep_in_the_folder_and_a_change_while_running_are_refused(tmp_path):
    sweep = Sweep(tmp_path, "1, 2, 3, 4, 5, 6, 7")
    (tmp_path / "hold").touch()
    process = sweep.start("--jobs", "1")
    try:
        wait_until(lambda: len(sweep.starts) == 6)
        second = sweep.run()
        assert second.status == 125 and "in use" in second.stderr
        shutil.copy(sweep.program, tmp_path / "new")
        (tmp_path / "new").replace(sweep.program)
        (tmp_path / "hold").unlink()
        assert process.wait() == 1
    finally:
        kill(process)
    assert sweep.column("status") == 5 * ["ok"] + 2 * ["unfinished"]
    assert sweep.run().status == 0


def test_an_edit_reruns_exactly_the_points_that_it_touches(tmp_path):
    base, data = tmp_path / "base.ini", tmp_path / "data"
    base.write_text("base = v100\n")
    (tmp_path / "mine.ini").write_text("base = base.ini\n")
    data.write_text("1")
    sweep = Sweep(tmp_path, "1", "p = ./program p data\nq = ./program q", gpus="mine.ini")

    def reruns():
        before = len(sweep.starts)
        assert sweep.run().status == 0
        return sorted(sweep.starts[before:])

    assert reruns() == ["p 1", "q 1"]
    sweep.edit("count = 1", "count = 2, 1  # a comment")
    assert reruns() == ["p 2", "q 2"]
    assert sweep.column("cycles") == ["200", "100", "200", "100"]
    sweep.edit("2, 1", "2")
    assert reruns() == []
    data.write_text("2")
    assert reruns() == ["p 2"]
    sweep.edit("program q", "program r")
    assert reruns() == ["r 2"]
    base.write_text("base = v100\nl2.size = 1MiB\n")
    assert reruns() == ["p 2", "r 2"]
    sweep.program.write_text(sweep.program.read_text().replace("}00", "}000"))
    assert reruns() == ["p 2", "r 2"]
    assert sweep.column("cycles") == ["2000", "2000"]


def test_a_failed_point_is_kept_until_it_is_retried(tmp_path):
    sweep = Sweep(tmp_path)
    (tmp_path / "broken").touch()
    result = sweep.run()
    assert result.status == 1 and "point 3 (p on v100, core.count=3) failed: exit status 7" in result.stderr
    assert (sweep.column("status"), sweep.column("exit_status")) == (["ok", "ok", "failed"], ["0", "0", "7"])
    assert sweep.column("cycles") == ["100", "200", ""] and len(marks(sweep, "circle")) == 2
    (tmp_path / "broken").unlink()
    assert sweep.run().status == 1 and len(sweep.starts) == 3
    assert sweep.run("--retry").status == 0 and sweep.starts[3:] == ["p 3"]


@pytest.mark.parametrize(
    ("steps", "status", "row"),
    [
        ("cycles=5 send k report max_kernels", 124, ["limited", "124", "max_kernels", "5"]),
        ("cycles=5 send k report device_fault", 1, ["failed", "0", "device_fault", "5"]),
        ("cycles=5 send k raise 14", 1, ["failed", "142", "signal", ""]),
        ("exit 0", 1, ["failed", "0", "finished", ""]),
        ("hang\n[limits]\nmax-seconds = 0.1", 1, ["failed", "124", "max_seconds", ""]),
    ],
)
def test_how_a_point_ends(tmp_path, steps, status, row):
    sweep = Sweep(tmp_path, "1", f"p = '{FAKE}' {steps}")
    assert sweep.run().status == status
    assert [sweep.rows[0][name] for name in ("status", "exit_status", "stop_reason", "cycles")] == row
    assert None not in sweep.rows[0] and None not in sweep.rows[0].values()


def test_limits_reach_the_run_and_output_is_kept(tmp_path):
    limits = "[limits]\nmax-cycles = 1e3\nmax-instructions = 20\nmax-kernels = 3"
    sweep = Sweep(tmp_path, "6", f"p = '{FAKE}' options send k", limits)
    assert sweep.run().status == 0
    assert (sweep.results / "points/1/stdout").read_text() == (
        "cores=6 functional=0 threads=1 cycles=1000 instructions=20 kernels=3\n"
    )


def test_points_write_to_their_own_copies(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("given", "data/listed"):
        (tmp_path / name).write_text("mine\n")
    script = f"""sh -c 'echo x | tee -a "$1" data/listed; "$2" send k' sh given '{FAKE}'"""
    sweep = Sweep(tmp_path, "1, 2", f"p = {script}", "[inputs]\np = data")
    assert sweep.run().status == 0
    for name in ("given", "data/listed"):
        assert (tmp_path / name).read_text() == "mine\n"
        assert [(sweep.results / f"points/{n}/work" / name).read_text() for n in (1, 2)] == 2 * ["mine\nx\n"]
    refused = sweep.run("--output", tmp_path)
    assert refused.status == 125 and "not Heddle's" in refused.stderr


def test_names_and_paths_stay_text(tmp_path):
    name, argument = '@a,"b"<i>&$(touch x)', "$(touch x)`touch x`;\\ 'it' *"
    command = f"""'{FAKE}' print "{argument}" send '-k,"l"' """
    sweep = Sweep(tmp_path / 'it\'s $(touch x) "%a"\n', "1", f"{name} = {command}")
    assert sweep.run().status == 0
    assert (sweep.column("program"), sweep.column("kernel")) == (["'" + name], ['\'-k,"l"'])
    assert (sweep.results / "points/1/stdout").read_text() == argument + "\n"
    assert f"{name}: cycles" in [text.text for text in marks(sweep, "text")]
    assert not list(tmp_path.rglob("x"))


def test_a_file_from_windows_reads_like_a_clean_one(tmp_path):
    sweep = Sweep(tmp_path, rest="core.scheduler = lrr")
    assert sweep.run().status == 0
    clean = sweep.table
    sweep.file.write_text(
        '\ufeffFORMAT=1\r\n GPUs = "V100" ; one\r\n[ Settings ]\r\nCore.Count=1,2 ,\t3,\r\n'
        "core.scheduler = LRR\r\n[Programs]\r\n\tp=./program   p \r\n"
    )
    assert sweep.run().status == 0
    assert sweep.table == clean and len(sweep.starts) == 3


HUNDRED = ", ".join(map(str, range(1, 101)))


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("format = 1", "format = 2", 1, "format '2'"),
        ("format = 1", "", 2, "starts with 'format = 1'"),
        ("gpus = v100", "gpu = v100", 2, "did you mean 'gpus'"),
        ("v100", "v100, v101", 2, "did you mean 'v100'"),
        ("v100", "v100\nplugins = absent.so", 3, "plug"),
        ("./program", "./absent", 4, "No such file"),
        ("./program", "./s.ini", 4, "Permission denied"),
        ("./program", "program", 4, "did you mean ./program"),
        ("program p", "program 'p", 4, "not closed"),
        ("program p", "program > out", 4, "no shell"),
        ("[settings]", "[setings]", 6, "did you mean 'settings.core.count'"),
        ("core.count", "core.cuont", 6, "did you mean 'core.count'"),
        ("2, 3", "2, 0", 6, "out of range"),
        ("2, 3", "2,, 3", 6, "missing"),
        ("2, 3", "2, 2e0", 6, "twice"),
        ("#", "Core.Count = 5", 7, "s.ini:6 already"),
        ("#", "l2.latency = 100, 9000", 7, "l2.latency=9000"),
        ("#", f"l1.mshrs = {HUNDRED}\nl2.latency = {HUNDRED}", 8, "30000 points"),
        ("#", "[inputs]\np = absent", 8, "No such file"),
        ("#", "[inputs]\np = .", 8, "own results"),
        ("#", "[inputs]\nq = program", 8, "has no 'q'"),
        ("#", "[limits]\nmax-cycles = 0", 8, "at least 1"),
        ("#", "[plot]\nfigures = icp", 8, "did you mean 'ipc'"),
        ("#", "[plot]\nfigures = cycels", 8, "did you mean 'cycles'"),
        ("#", "[plot]\nx = l1.size", 8, "key of [settings]"),
    ],
)
def test_a_bad_file_is_refused_before_any_job(tmp_path, old, new, line, message):
    sweep = Sweep(tmp_path, rest="#")
    sweep.edit(old, new)
    result = sweep.run()
    assert result.status == 125 and f"s.ini:{line}: " in result.stderr and message in result.stderr, result
    assert not sweep.results.exists()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--help"], 0, "--slurm"),
        (["--dry-run"], 0, "has 3 points"),
        (["--jobs", "0"], 125, "--jobs takes"),
        (["--jobs"], 125, "--jobs needs a value"),
        (["--fast"], 125, "unknown option '--fast'"),
        (["other.ini"], 125, "does not expect"),
        (["--sbatch=--time=1"], 125, "needs --slurm"),
        (["--dry-run", "--slurm", "--sbatch=--array=1"], 125, "cannot pass --array"),
    ],
)
def test_options_that_run_nothing(tmp_path, options, status, message):
    sweep = Sweep(tmp_path)
    result = sweep.run(*options)
    assert result.status == status and message in result.stdout + result.stderr
    assert not sweep.results.exists()


def test_a_machine_without_slurm_is_told_so(tmp_path):
    result = Sweep(tmp_path, env={"PATH": str(tmp_path)}).run("--slurm")
    assert result.status == 125 and "cannot start scontrol" in result.stderr


def test_a_plugins_settings_and_counters_are_swept_and_plotted(tmp_path):
    plugin = example_plugin("loads_first")
    shutil.copy(plugin, tmp_path / "mine.so")
    program = harness.example("saxpy")
    rest = "core.scheduler = loads-first\nloads.reach = 1, 8\n[plot]\nfigures = loads.overtakes"
    sweep = Sweep(tmp_path, "4", f"p = '{program}'", rest, "v100\nplugins = mine.so")
    assert sweep.run().status == 0
    settings = {"core.count": 4, "core.scheduler": "loads-first", "loads.reach": 8}
    alone = harness.run(program, gpu="v100", settings=settings, options=["--plugin", plugin])
    assert sweep.column("loads.overtakes") == ["0", str(alone.counters["loads.overtakes"])]
    assert (
        marks(sweep, "circle")[1].find(f"{SVG}title").text.endswith(f": {alone.counters['loads.overtakes']}")
    )

    sweep.edit("1, 8", "1, many")
    refused = sweep.run()
    assert refused.status == 125 and "s.ini:9: loads.reach cannot be 'many'" in refused.stderr
