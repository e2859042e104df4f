"""Presets, configuration files and --set, seen through `heddle config`."""

import configparser
import re

import pytest
from harness import NVIDIA_PRESETS, PRESETS, heddle, run

CLEAN = "base = v100\n[l1]\nsize = 64KiB\n[core]\nscheduler = lrr\n"


def values_of(result):
    assert result.status == 0, result
    parser = configparser.ConfigParser(inline_comment_prefixes="#")
    parser.read_string("[top]\n" + result.stdout)
    return {f"{name}.{key}": value for name, section in parser.items() for key, value in section.items()}


def with_settings(*assignments, gpu="h100"):
    return heddle("config", gpu, *(f"--set={assignment}" for assignment in assignments))


def from_file(folder, content, *options):
    (folder / "my.ini").write_bytes(content if isinstance(content, bytes) else content.encode())
    return heddle("config", "my.ini", *options, cwd=folder)


def assert_refused(result, *phrases):
    assert (result.status, result.stdout) == (125, "")
    for phrase in phrases:
        assert phrase in result.stderr


def test_gpus_lists_every_file_with_its_bandwidth():
    lines = {line.split()[0]: line for line in heddle("gpus").stdout.splitlines()}
    assert sorted(lines) == PRESETS
    rated = {"v100": 898, "a100": 2039, "a40": 696, "h100": 3352, "h100-pcie": 2039, "h200": 4814}
    rated |= {"r9nano": 512, "mi210": 1638, "hd5870": 154, "hd5770": 77}
    for name, bandwidth in rated.items():
        assert f" {bandwidth} GB/s" in lines[name]


@pytest.mark.parametrize("preset", PRESETS)
def test_printed_config_reads_back(preset, tmp_path):
    printed = heddle("config", preset).stdout
    again = from_file(tmp_path, printed)
    assert (again.stdout, again.stderr) == (printed, "")


def test_printed_config_explains_every_setting_of_the_statistics():
    described = re.findall(r"^\w+ = .* # ([\w.]+): .+ \(.+\)$", heddle("config", "h100").stdout, re.M)
    assert sorted(described) == sorted(run("true").stats["config"])
    assert {"latency.fp64", "interval.sfu"} <= set(described)


def test_file_changes_only_its_keys_and_set_has_the_last_word(tmp_path):
    changed = values_of(from_file(tmp_path, CLEAN, "--set", "core.scheduler=two-level"))
    assert changed == values_of(heddle("config", "v100")) | {
        "l1.size": "64KiB",
        "core.scheduler": "two-level",
    }


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\n \t "),
        CLEAN.replace("\n", "  # why\n"),
        CLEAN.replace("\n", "\t; why\n\n"),
        CLEAN.replace(" = ", "=").replace("64", "64 "),
        CLEAN.replace("[", "[ ").replace("]", " ]"),
        CLEAN.replace("lrr", '"lrr"').replace("v100", "'v100'"),
        CLEAN.replace("64KiB", "64KiB # " + "long " * 2000),
        b"# caf\xe9\n" + CLEAN.encode(),
        "l1.size = 65536\ncore.scheduler = lrr\nbase = v100\nformat = 1\n",
    ],
    ids=lambda content: repr(content)[:40],
)
def test_file_as_people_save_it(content, tmp_path):
    assert values_of(from_file(tmp_path, content)) == values_of(from_file(tmp_path, CLEAN))


def test_base_may_be_a_file_beside_the_one_that_names_it(tmp_path):
    (tmp_path / "parent.ini").write_text(CLEAN)
    (tmp_path / "child.ini").write_text("base = parent.ini\n[core]\ncount = 3\n")
    values = values_of(heddle("config", tmp_path / "child.ini"))
    assert (values["core.clock"], values["l1.size"], values["core.count"]) == ("1380", "64KiB", "3")


def test_repeated_key_wins_with_a_warning(tmp_path):
    result = from_file(tmp_path, CLEAN + "[l1]\nsize = 32KiB\n")
    assert values_of(result)["l1.size"] == "32KiB"
    assert "my.ini:7: l1.size replaces the value at my.ini:3" in result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("base = v100\n\n[l1]\nsise = 1\n", "my.ini:4: unknown key 'l1.sise'; did you mean 'l1.size'?"),
        ("bsae = v100\n", "my.ini:1: unknown key 'bsae'; did you mean 'base'?"),
        ("base = v10\n", "my.ini:1: no preset or file is called 'v10'; did you mean 'v100'?"),
        ("base = gone.ini\n", "my.ini:1: cannot open gone.ini"),
        ("base = my.ini\n", "my.ini:1: the bases go round in a circle"),
        ("base = v100\nbase = a100\n", "my.ini:2: a file has one base"),
        ("[gpu]\nbase = v100\n", "my.ini:2: 'base' belongs at the top"),
        ("format = 2\n", "my.ini:1: format '2'"),
        ("[core]\r\n\r\ncount = 0\r\n", "my.ini:3: core.count cannot be '0': out of range"),
        ("[core]\ncount 8\n", "my.ini:2: expected"),
        ("[core\ncount = 8\n", "my.ini:1: expected"),
        ("base = v100\n[l2]\nlatency = 900\n[core]\ncount = 4\n", "my.ini:3: dispatch.turnaround is"),
        ("# nothing\n", "my.ini holds no settings"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("\x1b[2J = 1\n", "unknown key '?[2J'"),
    ],
)
def test_bad_file(content, message, tmp_path):
    assert_refused(from_file(tmp_path, content), message)


def test_folder_is_not_a_configuration(tmp_path):
    assert_refused(heddle("config", tmp_path), "Is a directory")


def test_unknown_preset_names_the_nearest():
    assert_refused(heddle("run", "--gpu", "a10", "true"), "did you mean 'a100'?")


@pytest.mark.parametrize(
    ("assignment", "printed"),
    [
        ("l2.size=1.5MiB", "1536KiB"),
        ("l2.size=1 gib", "1GiB"),
        ("core.clock=1500 MHz", "1500"),
        ("core.count=010", "10"),
        ("core.count=1e2", "100"),
        ("memory.perfect=ON", "true"),
        ("l1.enabled=0", "false"),
        ("core.scheduler=LRR", "lrr"),
        ("gpu.name=Café 9000", "Café 9000"),
    ],
)
def test_value_forms(assignment, printed):
    assert values_of(with_settings(assignment))[assignment.partition("=")[0]] == printed


@pytest.mark.parametrize("preset", PRESETS)
def test_one_key_studies_work_on_every_preset(preset):
    for assignment in (
        "l1.size=64KiB",
        "l1.size=16KiB",
        "core.count=1",
        "dram.channels=3",
        *(["core.warp_size=16"] if preset in NVIDIA_PRESETS else []),
    ):
        assert with_settings(assignment, gpu=preset).status == 0


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("l1.size", "expected KEY=VALUE"),
        ("l1.size=", "has no value"),
        ("warp_size=16", "did you mean 'core.warp_size'?"),
        ("l1.size=64KB", "KiB"),
        ("core.count=-1", "not a whole number"),
        ("core.count=2.5", "not a whole number"),
        ("core.count=nan", "not a whole number"),
        ("core.count=1KiB", "not a whole number"),
        ("core.count=18446744073709551617", "not a whole number"),
        ("core.warp_size=48", "not a power of two"),
        ("core.scheduler=two_level", "did you mean 'two-level'?"),
        ("memory.perfect=maybe", "false|true"),
        ("gpu.name=" + "x" * 128, "too long"),
        ("gpu.name=a #2", "start comments"),
        ("dispatch.turnaround=10", "round trip"),
        ("dispatch.launch_latency=10", "round trip"),
        ("core.max_threads=16", "gives a sub-core 0 warps"),
        ("core.max_threads=16384", "gives a sub-core 128 warps"),
        ("core.max_threads=512", "core.max_group_threads"),
        ("shared.size=0", "shared.reserved"),
        ("l1.size=128", "less than one set"),
        ("icache.size=128", "less than one set"),
        ("constant.size=128", "less than one set"),
        ("gpu.processor=gfx90", "did you mean 'gfx90"),
        ("core.scoreboard=false", "gpu.processor = ptx needs core.scoreboard"),
        ("gpu.processor=cypress", "needs core.subcores = 1"),
        ("gpu.processor=gfx90a", "needs core.warp_size = 64"),
        ("l2.size=4KiB", "one set in each slice"),
        ("dram.t_refi=1", "must be less than dram.t_refi"),
    ],
)
def test_bad_setting_is_blamed_on_its_option(assignment, message):
    assert_refused(with_settings(assignment, "core.clock=1000"), f"--set {assignment}: ", message)


def test_caches_that_would_fill_the_host_are_refused():
    assert with_settings("l1.size=64MiB").status == with_settings("core.count=4096").status == 0
    assert_refused(with_settings("l1.size=64MiB", "core.count=4096"), "--set core.count=4096: ", "16 GiB")
