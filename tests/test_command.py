"""`heddle run` as a parent process: options, exit statuses, limits and signals."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from harness import BUILD, FAKE, HEDDLE, TIMEOUT_SECONDS, heddle, run


def start(*arguments, **options):
    """Starts a run, and returns once its program has printed a line."""
    options.setdefault("stderr", subprocess.PIPE)
    process = subprocess.Popen([HEDDLE, "run", *arguments], stdout=subprocess.PIPE, text=True, **options)
    assert process.stdout.readline()
    return process


def finish(process):
    """Returns only when every process that holds the output has ended."""
    process.communicate(timeout=TIMEOUT_SECONDS)
    return process.returncode


def test_help_and_version():
    for arguments in (["--help"], ["run", "--help"], ["run", "-h"]):
        result = heddle(*arguments)
        assert result.status == 0
        assert "--max-seconds N" in result.stdout
    assert heddle("--version").stdout.startswith("heddle 0.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "usage:"),
        ("rnu true", "did you mean 'run'?"),
        ("./a.out", "heddle run"),
        ("run", "needs a program"),
        ("run --gpu", "--gpu needs a value"),
        ("run --functional --treads=2 true", "did you mean '--threads'?"),
        ("run --func true", "unknown option '--func'; did you mean '--functional'?"),
        ("run --frobnicate true", "unknown option '--frobnicate'; `heddle run --help` lists them"),
        ("run --check=yes true", "--check takes no value"),
        ("run --gpu rtx4090 true", "'rtx4090'; `heddle gpus` lists"),
        ("run --set voltage=1 true", "'voltage'; `heddle config` lists"),
        ("run -x true", "unknown option '-x'"),
        ("run --threads 0 true", "--threads takes"),
        ("run --threads two true", "--threads takes"),
        ("run --max-cycles -5 true", "--max-cycles takes"),
        ("run --max-kernels 0 true", "--max-kernels takes"),
        ("run --max-instructions 1.5 true", "--max-instructions takes"),
        ("run --max-seconds nan true", "--max-seconds takes"),
        ("run --functional --max-cycles 5 true", "counts no cycles"),
        ("run --stats a.json --stats b.csv true", "twice"),
        ("config v100 a100", "does not expect 'a100'"),
        ("config v100 --sett a=b", "unknown option '--sett'"),
        ("gpus --functional", "not an option of `heddle gpus`"),
    ],
)
def test_bad_usage(arguments, message):
    result = heddle(*arguments.split())
    assert (result.status, result.stdout) == (125, "")
    assert message in result.stderr


def test_bad_vector_width_is_refused_before_the_run():
    result = run("echo", "ran", env={"HEDDLE_VECTOR": "mmx"})
    assert (result.status, result.stdout) == (125, "")
    assert "HEDDLE_VECTOR=mmx" in result.stderr


def test_program_keeps_its_arguments_output_and_status(tmp_path):
    result = heddle("run", "sh", "-c", 'echo "$@"; exit 7', "sh", "--gpu", "a b", cwd=tmp_path)
    assert (result.status, result.stdout) == (7, "--gpu a b\n")
    assert "never reached the simulator" in result.stderr
    assert not list(tmp_path.iterdir())


def test_program_that_cannot_start(tmp_path):
    (tmp_path / "plain").touch()
    assert heddle("run", "./missing", cwd=tmp_path).status == 127
    assert heddle("run", "./plain", cwd=tmp_path).status == 126
    assert "did you mean ./plain?" in heddle("run", "plain", cwd=tmp_path).stderr


def test_options_reach_the_simulator():
    limits = ["--max-cycles", "1e6", "--max-instructions", 20, "--max-kernels", 3]
    result = run(FAKE, "options", gpu="v100", threads=5, options=limits)
    assert result.stdout == "cores=80 functional=0 threads=5 cycles=1000000 instructions=20 kernels=3\n"
    result = run(FAKE, "options", settings={"core.count": 2}, functional=True, threads=5)
    assert result.stdout == "cores=2 functional=1 threads=1 cycles=-1 instructions=-1 kernels=-1\n"


def test_threads_default_to_the_processors_available():
    processor = min(os.sched_getaffinity(0))
    command = ["taskset", "-c", str(processor), HEDDLE, "run", FAKE, "options"]
    assert "threads=1 " in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("steps", "status", "reason"),
    [
        ("exit 3", 3, "finished"),
        ("warn careful", 0, "finished"),
        ("report device_fault exit 1", 1, "device_fault"),
        ("report unsupported", 125, "unsupported"),
        ("report unsupported report device_fault", 125, "unsupported"),
        ("report unsupported raise 6", 125, "unsupported"),
        ("report deadlock", 123, "deadlock"),
        ("report max_cycles", 124, "max_cycles"),
        ("report max_instructions", 124, "max_instructions"),
        ("report unsupported report max_kernels", 124, "max_kernels"),
        ("raise 9", 137, "signal"),
    ],
)
def test_every_ending_keeps_the_statistics(steps, status, reason):
    result = run(FAKE, "cycles=50", "send", "k", *steps.split())
    assert (result.status, result.stats["stop_reason"], result.total["cycles"]) == (status, reason, 50)


def test_programs_of_a_script_share_the_limits_and_the_timeline():
    one = f"'{FAKE}' options cycles=100 warp_instructions=7 send k time 150"
    limits = ["--max-cycles", 150, "--max-instructions", 100, "--max-kernels", 5]
    result = run("sh", "-c", f"{one}; {one}; {one}", options=limits)
    assert [line.split(" ", 3)[3] for line in result.stdout.splitlines()] == [
        "cycles=150 instructions=100 kernels=5",
        "cycles=50 instructions=93 kernels=4",
        "cycles=0 instructions=86 kernels=3",
    ]
    assert [kernel["start_cycle"] for kernel in result.kernels] == [0, 150, 300]
    assert result.stats["host"]["seconds"] == 0.75


def test_programs_at_once_lose_no_launch():
    result = run("sh", "-c", f"for i in 1 2 3 4; do '{FAKE}' cycles=1 flood 500 & done; wait")
    assert len(result.kernels) == result.total["cycles"] == 2000


def test_program_may_close_its_descriptors():
    result = run(FAKE, "finished=0", "send", "a", "close", "finished=1", "resend", "a", "send", "b")
    assert [(kernel["name"], kernel["finished"]) for kernel in result.kernels] == [("a", True), ("b", True)]


def test_max_seconds_ends_a_script_that_ignores_it_and_its_children():
    result = run("sh", "-c", "trap '' TERM; sleep 9999 & sleep 9999", options=["--max-seconds", 0.2])
    assert (result.status, result.stats["stop_reason"]) == (124, "max_seconds")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_writes_the_statistics_so_far(number, tmp_path):
    path = tmp_path / "stats.json"
    process = start("--stats", path, FAKE, "finished=0", "cycles=9", "send", "k", "print", "ready", "hang")
    process.send_signal(number)
    assert finish(process) == 128 + number
    stats = json.loads(path.read_text())
    assert stats["stop_reason"] == "signal"
    assert [(kernel["cycles"], kernel["finished"]) for kernel in stats["kernels"]] == [(9, False)]


def test_simulation_does_not_outlive_the_command():
    process = start("sh", "-c", f"'{FAKE}' print ready $(yes warn . | head -n 20000) hang; true")
    process.kill()
    assert finish(process) == -signal.SIGKILL


def test_simulator_needs_the_command():
    done = subprocess.run([FAKE], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "start it with `heddle run`" in done.stderr


def test_progress_shows_only_on_a_terminal():
    steps = [FAKE, "finished=0", "groups_finished=250", "cycles=12345", "send", "k", "print", "sent"]
    assert "\r" not in heddle("run", *steps).stderr
    screen, terminal = pty.openpty()
    assert finish(start(*steps, stderr=terminal, env=os.environ | {"TERM": "xterm"})) == 0
    assert b"k: 250 of 1,000 work-groups, 12,345 cycles\r" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("stats.txt", ".json or .csv"),
        ("missing/stats.json", "No such file"),
        ("folder.json", "Is a directory"),
        ("input.csv", "would overwrite"),
    ],
)
def test_bad_statistics_path_is_refused_before_the_run(path, message, tmp_path):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "input.csv").write_text("data")
    result = heddle("run", "--stats", path, "echo", "./input.csv", cwd=tmp_path)
    assert (result.status, result.stdout) == (125, "")
    assert message in result.stderr
    assert (tmp_path / "input.csv").read_text() == "data"


@pytest.mark.parametrize("arguments", [["--set", "no.such=1", "true"], ["./missing"]])
def test_refused_run_leaves_files_as_they_were(arguments, tmp_path):
    (tmp_path / "old.json").write_text("earlier results")
    for name in ("old.json", "new.json"):
        assert heddle("run", "--stats", name, *arguments, cwd=tmp_path).status in (125, 127)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.json": "earlier results"}


def test_failed_write_is_not_success(tmp_path):
    (tmp_path / "full.json").symlink_to("/dev/full")
    result = heddle("run", "--stats", tmp_path / "full.json", "true")
    assert result.status == 125
    assert "No space left" in result.stderr


def run_moved_build(folder, parts, *program):
    for part in parts:
        shutil.copytree(BUILD / part, folder / part, symlinks=True)
    return subprocess.run(
        [folder / "bin" / "heddle", "run", *program], capture_output=True, text=True, check=False
    )


def test_build_works_from_a_path_with_spaces(tmp_path):
    done = run_moved_build(tmp_path / "my build", ["bin", "lib"], "cat", "/proc/self/maps")
    assert "my build/lib/libheddle_cudart.so" in done.stdout
    assert "my build/lib/libheddle.so" in done.stdout


def test_path_that_the_dynamic_linker_would_split_is_refused(tmp_path):
    done = run_moved_build(tmp_path / "a:b", ["bin"], "true")
    assert done.returncode == 125
    assert "without ':'" in done.stderr


def test_build_without_cuda_says_so(tmp_path):
    assert "CUDA support was left out" in run_moved_build(tmp_path, ["bin"], "true").stderr
