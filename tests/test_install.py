"""An installed Heddle: moving and removing it, its manual page, completion, pkg-config file and package."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import harness
import pytest
from harness import BUILD, PRESETS, ROOT

SMALL = ["--functional", "--set", "core.count=4"]
COMPLETIONS = {
    "bash": "bash-completion/completions/heddle",
    "zsh": "zsh/site-functions/_heddle",
    "fish": "fish/vendor_completions.d/heddle.fish",
}


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done
    return done.stdout


def install(prefix, destination=""):
    output("cmake", "--install", BUILD, "--prefix", prefix, env={**os.environ, "DESTDIR": str(destination)})


def files_under(folder):
    return {
        str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()
    }


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed under a DESTDIR, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    install("/opt/old", folder / "staging")
    yield (folder / "staging/opt/old").rename(folder / "my tools")
    shutil.rmtree(folder)


def options_in(text):
    return re.findall(r"^ +(--[a-z0-9-]+)", text, re.MULTILINE)


def subcommands():
    return sorted(
        set(re.findall(r"^(?:usage:)? +heddle (\w+)", harness.heddle("--help").stdout, re.MULTILINE))
    )


def test_a_moved_tree_runs_programs_through_a_link_with_only_its_own_files(prefix, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(prefix / "bin/heddle")
    assert "PASS" in output(link, "run", *SMALL, harness.example("saxpy"))
    assert "PASS" in output(link, "run", *SMALL, harness.opencl_example("saxpy"))
    loaded = output(link, "run", "cat", "/proc/self/maps")
    for library in "libheddle.so", "cuda/libcuda.so.1", "hip/libamdhip64.so.5":
        assert f"{prefix}/lib/heddle/lib/{library}" in loaded
    assert f"{BUILD}/" not in loaded


def test_libraries_are_private_and_search_only_beside_themselves(prefix):
    assert os.listdir(prefix / "lib") == ["heddle"]
    dynamic = output("readelf", "--dynamic", prefix / "bin/heddle", *prefix.rglob("*.so*"))
    folders = {folder for path in re.findall(r"path: \[(.*)\]", dynamic) for folder in path.split(":")}
    assert {folder.rstrip("/") for folder in folders} == {"$ORIGIN", "$ORIGIN/.."}


def test_a_plugin_builds_with_pkg_config(prefix, tmp_path):
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "share/pkgconfig")}

    def ask(question):
        return shlex.split(output("pkg-config", question, "heddle", env=env))

    source = prefix / "share/doc/heddle/examples/plugins/loads_first.c"
    output("cc", "-shared", "-fPIC", *ask("--cflags"), source, "-o", tmp_path / "mine.so")
    assert "loads.overtakes" in output(prefix / "bin/heddle", "counters", "--plugin", tmp_path / "mine.so")
    assert output(prefix / "bin/heddle", "--version").split() == ["heddle", *ask("--modversion")]
    assert os.path.exists(" ".join(ask("--variable=cudadir")) + "/libcuda.so")


def test_the_manual_page_and_the_completion_have_every_option(prefix):
    page = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-rLL=200n", "-P-cbou", prefix / "share/man/man1/heddle.1"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stderr == ""
    sections = dict(
        re.findall(r"^   heddle (\w+)\n(.*?)(?=^ {0,3}\S)", page.stdout, re.MULTILINE | re.DOTALL)
    )
    assert sorted(sections) == subcommands() == offers("")[1][1:]
    assert {"run", "inject", "calibrate"} < set(sections)
    for command, section in sections.items():
        expected = options_in(harness.heddle(command, "--help").stdout)
        assert "--help" in expected
        assert options_in(section) == offers(command, "--")[1] == expected
    assert all(f"\n       {preset} " in page.stdout for preset in PRESETS)


def offers(*words):
    otherwise, *lines = output(BUILD / "libexec/complete", *words).splitlines()
    return otherwise, [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize(
    ("line", "otherwise", "expected"),
    [
        ("run --gpu ", "files", PRESETS),
        ("config h1", "files", ["h100", "h100-pcie"]),
        ("disasm --gpu=mi", "files", ["--gpu=mi210"]),
        ("run --check --set core.cou", "nothing", ["core.count="]),
        ("occupancy --set=core.scheduler=l", "nothing", ["--set=core.scheduler=lrr"]),
        ("inject --kind stuck", "nothing", ["stuck-at-0", "stuck-at-1"]),
        ("calibrate --api ", "nothing", ["cuda", "hip", "opencl"]),
        ("run --threads ", "nothing", []),
        ("run --stats ", "files", []),
        ("sweep --output ", "folders", []),
        ("run --gpu a100 ", "programs", []),
        ("run -- --", "programs", []),
        ("run ./a.out --gp", "files", []),
        ("sweep a.ini --sl", "nothing", ["--slurm"]),
        ("nonsense ", "files", []),
    ],
)
def test_completion(line, otherwise, expected):
    kind, words = offers(*line.split(" "))
    assert (kind, sorted(words)) == (otherwise, expected)


def test_every_setting_completes():
    names = re.findall(r" # (\w+\.\w+): ", harness.heddle("config").stdout)
    assert len(names) > 100
    assert offers("run", "--set", "")[1] == [f"{name}=" for name in names]


@pytest.mark.parametrize(
    "shell",
    ["bash", pytest.param("zsh", marks=pytest.mark.long), pytest.param("fish", marks=pytest.mark.long)],
)
def test_a_shell_completes_at_a_terminal(shell, prefix, tmp_path):
    script = prefix / "share" / COMPLETIONS[shell]
    arguments, start = {
        "bash": (["--norc"], f"source '{script}'"),
        "zsh": (["-f"], f"bindkey -e; fpath+=('{script.parent}'); autoload compinit; compinit -uD"),
        "fish": (["--no-config"], f"source '{script}'"),
    }[shell]
    (tmp_path / "results.json").touch()
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "vt100"}
    terminal, far_end = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", shell, *arguments],
        stdin=far_end,
        stdout=far_end,
        stderr=far_end,
        cwd=tmp_path,
        env=env,
    )

    def printed_after(keys):
        os.write(terminal, keys.encode() + b"\n")
        seen = ""
        while not (match := re.search(r"<<([^%]*?) >>", seen)):
            assert select.select([terminal], [], [], harness.TIMEOUT_SECONDS)[0], seen
            seen += os.read(terminal, 4096).decode(errors="replace")
        return match[1]

    show = 'sh -c \'printf "%s%s%s >%s" "<" "<" "$*" ">"\' sh '
    try:
        assert printed_after(f"{start}; {show} ready") == "ready"
        typed = (
            "heddle ru\t--gp\tmi2\t--set core.schedul\tlr\t--set=core.cou\t4 --stats resu\t--plugin=resu\t"
        )
        assert printed_after(f"{typed}\x01{show}") == (
            "heddle run --gpu mi210 --set core.scheduler=lrr --set=core.count=4 --stats results.json "
            "--plugin=results.json"
        )
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(far_end)


def test_uninstalling_a_moved_tree_leaves_only_what_is_not_heddles(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new place"
    install(old)
    (old / "lib/heddle/lib/dropped.so").touch()
    with (old / "lib/heddle/manifest").open("a") as manifest:
        manifest.write("lib/heddle/lib/dropped.so\n")
    others = {"bin/other", "share/doc/heddle/examples/mine.cu"}
    for name in others:
        (old / name).touch()
    install(old)
    assert not (old / "lib/heddle/lib/dropped.so").exists()
    old.rename(new)
    (new / "lib/heddle/lib/python/__pycache__").mkdir()
    (new / "lib/heddle/lib/python/__pycache__/sitecustomize.pyc").touch()

    output("make", "-C", ROOT, "uninstall", "PREFIX=/new place", f"DESTDIR={tmp_path}")
    assert files_under(new) == others
    assert not (new / "lib/heddle").exists()
    again = subprocess.run([ROOT / "packaging/uninstall", new], capture_output=True, text=True, check=False)
    assert again.returncode == 1
    assert "has put nothing" in again.stderr


def test_what_was_left_out_is_named_and_not_packaged(tmp_path):
    shutil.copytree(BUILD / "bin", tmp_path / "bin")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libheddle_cudart.so").touch()
    command = [ROOT / "packaging/debian/make-package", tmp_path, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert re.findall(r"(\w+) support was left out", done.stderr) == ["OpenCL", "HIP"]


@pytest.mark.long
def test_the_package(tmp_path):
    output(ROOT / "packaging/debian/make-package", BUILD, tmp_path)
    (package,) = tmp_path.glob("heddle_*.deb")
    depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", output("dpkg-deb", "--field", package, "Depends")))
    assert {"libc6", "libelf1", "libinih1", "libjansson4", "ocl-icd-libopencl1"} <= depends
    assert not [name for name in depends if re.search("hip|cuda|nvidia|-dev", name)]

    (opencl,) = re.findall(r'\[opencl\]="(.*)"', (ROOT / "scripts/setup").read_text())
    compilers = {name for name in opencl.split() if not name.endswith("-dev")}
    assert set(output("dpkg-deb", "--field", package, "Recommends").strip().split(", ")) == compilers

    output("dpkg-deb", "--extract", package, tmp_path / "root")
    heddle = tmp_path / "root/usr/bin/heddle"
    assert "PASS" in output(heddle, "run", *SMALL, harness.example("saxpy"))
    assert "PASS" in output(heddle, "run", *SMALL, harness.opencl_example("saxpy"))
    micro = tmp_path / "root/usr/lib/heddle/libexec/micro-cuda"
    assert "latency" in output(heddle, "run", "--threads=1", micro, "--effort=1", "latency:8")
