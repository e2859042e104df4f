"""Programs that start children or end abruptly, and disks that fill up."""

import json
import resource
import signal
import subprocess

import campaigns
import harness
import pytest
from sweeps import Sweep
from test_runtime import program, scenario

SMALL = {"core.count": 8}
LOST = "without waiting for its last launches"


@pytest.mark.parametrize(
    ("how", "status", "finished"),
    [
        ("return", 0, 2),
        ("exit", 7, 2),
        ("thread", 7, 2),
        ("_exit", 7, 1),
        ("exec", 0, 1),
        ("abort", 128 + signal.SIGABRT, 1),
        ("handler", 7, None),
    ],
)
def test_an_end_with_work_queued(how, status, finished):
    result = scenario(f"end_by_{how}", settings=SMALL, threads=2)
    assert result.status == status, result
    assert sum(launch["finished"] for launch in result.kernels) == (finished or 2)
    assert (LOST in result.stderr) == (finished != 2)


def test_children(tmp_path):
    stats = tmp_path / "stats.json"
    command = [harness.HEDDLE, "run", "--threads=2", "--set=core.count=8", "--stats", stats]
    command += [program("scenarios"), "children"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.wait(harness.TIMEOUT_SECONDS) == 0
        assert LOST not in process.stderr.read()
    grids = [launch["grid"][0] for launch in json.loads(stats.read_text())["kernels"]]
    assert grids == [64, 1, 64, 64, 1]  # the program's, and then its child's


OPENCL_ENDINGS = """
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include "host.h"

static cl_mem flag;
static void release(void) { clReleaseMemObject(flag); }
static void leave(int signal_number) { exit(7); }

int main(int argc, char **argv)
{
    open_device();
    const char *source = "kernel void k(global volatile int *flag, int stays) { while (*flag < stays) {} }";
    cl_kernel kernel = CREATE(clCreateKernel, build_program(source, ""), "k");
    int stays = strcmp(argv[1], "handler") == 0, status;
    flag = create_buffer(4, &(int){0});
    SET_ARGUMENT(kernel, 0, flag);
    SET_ARGUMENT(kernel, 1, stays);
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    atexit(release);
    if (fork() == 0)
        exit(clFinish(queue) == CL_SUCCESS);
    CHECK(wait(&status) > 0 && status == 0);
    if (strcmp(argv[1], "_exit") == 0)
        _exit(7);
    signal(SIGVTALRM, leave);
    if (stays && !setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL))
        clFinish(queue);
    return 7;
}
"""


@pytest.mark.long
@pytest.mark.parametrize(("how", "finished"), [("return", 1), ("_exit", 0), ("handler", 0)])
def test_opencl_forks_and_ends(how, finished):
    result = harness.run(harness.compile_opencl(OPENCL_ENDINGS), how, options=["--profile"])
    assert result.status == 7, result
    assert sum(launch["finished"] for launch in result.kernels) == finished
    assert (LOST in result.stderr) == (not finished)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "run --stats out.json PROGRAM in_order",
        "run --stats out.csv PROGRAM in_order",
        "run --report out.html PROGRAM in_order",
        "run --trace out.json PROGRAM in_order",
        "report saved.json --output out.html",
        "occupancy --block 64 --plot out.html",
    ],
)
def test_a_file_that_does_not_fit_leaves_the_old_one(command, tmp_path):
    words = [
        harness.HEDDLE,
        *(program("scenarios") if word == "PROGRAM" else word for word in command.split()),
    ]
    (name,) = (word for word in command.split() if word.startswith("out."))
    (tmp_path / "saved.json").write_text(harness.run(harness.FAKE, "send", "k").stats_text)
    (tmp_path / name).write_text("good")
    (tmp_path / name).chmod(0o640)
    before = files_in(tmp_path)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit, check=False)
    assert done.returncode == 125 and f"{name}: File too large" in done.stderr, done
    assert files_in(tmp_path) == before

    subprocess.run(words, cwd=tmp_path, capture_output=True, check=True)
    assert files_in(tmp_path).keys() == before.keys()
    assert ((tmp_path / name).stat().st_size > 1024, (tmp_path / name).stat().st_mode & 0o777) == (
        True,
        0o640,
    )


# Runs one command with room, and then another with a few pages more each time. The result must always be
# the first one or the last.
FILLING_UP = """
set -eu
result=$1 first=$2 second=$3
mount -t tmpfs -o size=8m none disk
cd disk
eval "$first"
cp "$result" ../first
for pages in $4; do
    cat /dev/zero >filler 2>/dev/null || truncate -s "-$((4096 * pages))" filler
    status=0
    (eval "$second") 2>"../errors-$pages" || status=$?
    cp "$result" "../result-$pages-$status" || : >"../result-$pages-$status"
done
rm filler
eval "$second"
cp "$result" ../last
find . -name '*.tmp' >../litter
"""


def fill_up(folder, result, first, second, pages="0 1 2 3 5 8 13 21 34 55"):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("no user may mount a file system here")
    (folder / "disk").mkdir()
    command = ["unshare", "-rm", "sh", "-c", FILLING_UP, "sh", result, first, second, pages]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done
    assert (folder / "litter").read_text() == ""
    results = {path.name: path.read_text(errors="replace") for path in folder.glob("result-*")}
    return (
        (folder / "first").read_text(errors="replace"),
        results,
        (folder / "last").read_text(errors="replace"),
    )


def assert_old_or_new(first, results, last, after_failure=None):
    assert first != last and any(not name.endswith("-0") for name in results)
    for name, text in results.items():
        assert text in ([last] if name.endswith("-0") else [first, last, after_failure]), name


@pytest.mark.long
def test_a_sweep_on_a_full_disk(tmp_path):
    sweep = Sweep(tmp_path / "files")
    other = sweep.folder / "more.ini"
    other.write_text(sweep.file.read_text().replace("1, 2, 3", "1, 2, 3, 4, 5"))
    commands = [f"{harness.HEDDLE} sweep {file} --output s --retry --jobs 1" for file in (sweep.file, other)]
    # It removes the old table as it starts, and keeps the points from which that was made.
    assert_old_or_new(*fill_up(tmp_path, "s/results.csv", *commands), after_failure="")


@pytest.mark.long
def test_a_campaign_on_a_full_disk(tmp_path):
    inject = f"{harness.HEDDLE} inject {' '.join(campaigns.SMALL)} --jobs 1 --stats out.csv"
    commands = [f"{inject} --count {count} {campaigns.program()}" for count in (4, 12)]
    assert_old_or_new(*fill_up(tmp_path, "out.csv", *commands))


@pytest.mark.long
def test_a_trace_on_a_full_disk(tmp_path):
    commands = [
        f"{harness.HEDDLE} run --trace out.json {program('scenarios')} {name}"
        for name in ("in_order", "end_by_return")
    ]
    assert_old_or_new(*fill_up(tmp_path, "out.json", *commands))


@pytest.mark.long
def test_calibration_on_a_full_disk(tmp_path):
    measure = f"{harness.HEDDLE} calibrate --measure out.csv --gpu hd5770 --set core.count=1"
    assert_old_or_new(*fill_up(tmp_path, "out.csv", "echo good >out.csv", measure, pages="0"))


@pytest.mark.long
def test_the_compile_cache_on_a_full_disk(tmp_path):
    iterations = harness.compile_opencl(harness.ROOT / "tests" / "opencl" / "iterations.c")
    run = f"XDG_CACHE_HOME=$PWD/cache {harness.HEDDLE} run {iterations} 2"
    _, results, _ = fill_up(tmp_path, "mark", "touch mark", run)
    assert all(name.endswith("-0") for name in results)
