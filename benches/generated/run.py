#!/usr/bin/env python3
"""Measures translated OpenACC programs against OpenMP versions that were written directly and tuned.

The method is in docs/generated-code.md. The exit status is 1 if a target is missed, and 2 if nothing could be measured.
"""

import argparse
import math
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median
from subprocess import PIPE

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
COMMON = HERE / "common"
PROGRAMS = sorted(path.name for path in (HERE / "openacc").glob("*.[cf]*"))

WORST_RATIO = 1.05
# A reduction may add its terms in any order.
TOLERANCE = 1e-9
TIME_LIMIT = 120
# LIBOMPTARGET_INFO's bits for kernel arguments and for transfers.
TRACE = str(0x01 | 0x20)

Word = str | Path


class Failure(Exception):
    """A tool is missing, or a command failed."""


@dataclass(frozen=True)
class Traffic:
    launches: int
    to_device: int
    from_device: int

    def exceeds(self, other: "Traffic") -> bool:
        return any(mine > theirs for mine, theirs in zip(astuple(self), astuple(other)))


@dataclass(frozen=True)
class Toolchain:
    # Also the name of its profile.
    name: str
    compiler: Path
    openmp: list[Word]
    link: list[Word]
    environment: dict[str, str]

    @property
    def has_own_memory(self) -> bool:
        return self.name == "llvm"


@dataclass(frozen=True)
class Result:
    translated_seconds: float
    tuned_seconds: float
    ratio: float
    answers_agree: bool
    asked: Traffic
    moved: Traffic | None

    def misses(self) -> list[str]:
        checks = {
            "WRONG ANSWER": not self.answers_agree,
            "TOO SLOW": self.ratio > WORST_RATIO,
            "TOO MUCH TRAFFIC": self.moved is not None and self.moved.exceeds(self.asked),
        }
        return [name for name, missed in checks.items() if missed]


def run(command: list[Word], folder: Path, environment: dict[str, str] | None = None) -> str:
    """Everything that the command prints."""
    line = " ".join(map(str, command))
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(f"{line}: {error}") from error
    if done.returncode != 0:
        raise Failure(f"{line}: exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def take_step(process: subprocess.Popen[bytes]) -> bytes:
    """Lets a program run one step, and gives its next line, which is empty once it has ended."""
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        process.stdin.write(b"\n")
    return process.stdout.readline()


def run_in_turns(programs: tuple[Path, Path], environment: dict[str, str]) -> list[str]:
    """The output of two programs that alternate step by step, so that both meet the same load on the machine."""
    with ExitStack() as stack:
        outputs = {}
        for program in programs:
            command: list[Word] = ["timeout", str(TIME_LIMIT), program]
            process = subprocess.Popen(command, env=os.environ | environment, stdin=PIPE, stdout=PIPE, bufsize=0)
            outputs[stack.enter_context(process)] = b""
        while any(lines := [take_step(process) for process in outputs]):
            for process, line in zip(outputs, lines):
                outputs[process] += line
    for program, process in zip(programs, outputs):
        if process.returncode != 0:
            raise Failure(f"{program}: exit status {process.returncode}")
    return [output.decode() for output in outputs.values()]


def find_compiler(driver: str, version: int, variable: str) -> Path:
    """Looks where the test suite does: under the variable's prefix, or else in `.ci/run`'s folder and on PATH."""
    if prefix := os.environ.get(variable):
        names = [f"{prefix}/bin/{driver}"]
    else:
        names = [f"{Path.home()}/.cache/accomp/gcc/bin/{driver}", f"{driver}-{version}", driver]
    for path in filter(None, map(shutil.which, names)):
        if int(run([path, "-dumpversion"], HERE).split(".")[0]) >= version:
            return Path(path).absolute()
    raise Failure(f"{driver} {version} or newer was not found; put it on PATH or set {variable} to its prefix")


def llvm(fortran: bool, folder: Path) -> Toolchain:
    clang = find_compiler("clang", 22, "ACCOMP_TEST_LLVM")
    compiler = find_compiler("flang", 22, "ACCOMP_TEST_LLVM") if fortran else clang
    libraries = compiler.resolve().parents[1] / "lib"
    link: list[Word] = [f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    if fortran:
        device = folder / "libflang_device.so"
        run([clang, "-O2", "-fPIC", "-shared", PROJECT / "devices/c/flang_device.c", "-o", device], folder)
        # The device image finds the Fortran runtime in the executable.
        link += [device, "-rdynamic"]
    openmp: list[Word] = ["-fopenmp", "-fopenmp-version=52", f"-fopenmp-targets={platform.machine()}-pc-linux-gnu"]
    return Toolchain("llvm", compiler, openmp, link, {"OMP_TARGET_OFFLOAD": "mandatory"})


def gcc(fortran: bool, _folder: Path) -> Toolchain:
    compiler = find_compiler("gfortran" if fortran else "gcc", 16, "ACCOMP_TEST_GCC")
    return Toolchain("gcc", compiler, ["-fopenmp", "-foffload=disable"], [], {"OMP_TARGET_OFFLOAD": "default"})


TOOLCHAINS = {"llvm": llvm, "gcc": gcc}


def copy_source(version: str, name: str, folder: Path) -> Path:
    folder.mkdir()
    return Path(shutil.copy(HERE / version / name, folder))


def build(source: Path, toolchain: Toolchain, openmp: bool) -> Path:
    # Modules come before their users: ours, then any that the translation wrote.
    support = sorted(set(source.parent.glob(f"*{source.suffix}")) - {source})
    sources = [*COMMON.glob(f"*{source.suffix}"), *support, source]
    flags: list[Word] = ["-O2", "-w", f"-I{COMMON}", *(["-cpp"] if source.suffix == ".f90" else [])]
    if openmp:
        flags += [*toolchain.openmp, *toolchain.link]
    program = source.with_suffix("")
    run([toolchain.compiler, *sources, *flags, "-lm", "-latomic", "-o", program], source.parent)
    return program


def values(output: str, key: str) -> list[float]:
    found = [float(value) for value in re.findall(rf"^{key} +(\S+)$", output, re.MULTILINE)]
    if not found:
        raise Failure(f"a program printed no `{key}` line")
    return found


def agree(output: str, reference: str) -> bool:
    found, wanted = values(output, "answer"), values(reference, "answer")
    return len(found) == len(wanted) and all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(found, wanted))


def traced(output: str) -> Traffic:
    def moved(direction: str) -> int:
        return sum(map(int, re.findall(rf"Copying data from {direction},.*? Size=(\d+)", output)))

    traffic = Traffic(output.count("Entering OpenMP kernel"), moved("host to device"), moved("device to host"))
    # Every program does all three. A zero would pass the check, and means that the trace was not understood.
    if 0 in (traffic.launches, traffic.to_device, traffic.from_device):
        raise Failure(f"LIBOMPTARGET_INFO gave an incomplete trace: {traffic}")
    return traffic


def measure(name: str, toolchain: Toolchain, folder: Path, options: argparse.Namespace) -> Result:
    source = copy_source("openacc", name, folder / "translated")
    profile = options.profile or toolchain.name
    run([options.accomp, "translate", "--to", "omp", "--profile", profile, "-I", COMMON, source], Path.cwd())
    translated = build(source, toolchain, openmp=True)
    tuned = build(copy_source("openmp", name, folder / "tuned"), toolchain, openmp=True)
    # With its directives ignored, the source gives the answers, and states the traffic that they ask for.
    reference = run([build(copy_source("openacc", name, folder / "serial"), toolchain, openmp=False)], folder)
    asked = Traffic(*(int(values(reference, key)[0]) for key in ("launches", "to", "from")))

    # A thread that spins would hold up the others wherever the cores are shared.
    environment = toolchain.environment | {"OMP_NUM_THREADS": str(options.threads), "OMP_WAIT_POLICY": "passive"}
    moved = None
    if toolchain.has_own_memory:
        moved = traced(run([translated], folder, environment | {"LIBOMPTARGET_INFO": TRACE}))

    steps: dict[Path, list[float]] = {translated: [], tuned: []}
    answers_agree = True
    for repeat in range(options.repeats):
        # Going first is worth a percent or so.
        order = (translated, tuned) if repeat % 2 else (tuned, translated)
        for program, output in zip(order, run_in_turns(order, environment)):
            steps[program] += values(output, "seconds")
            answers_agree &= agree(output, reference)
    ratio = median(mine / theirs for mine, theirs in zip(steps[translated], steps[tuned], strict=True))
    return Result(median(steps[translated]), median(steps[tuned]), ratio, answers_agree, asked, moved)


def print_row(cells: list[str], remark: str = "") -> None:
    name, compiler, *figures = cells
    padded = [figure.rjust(width) for figure, width in zip(figures, (13, 9, 6, 10, 20, 20))]
    print(f"{name:<11} {compiler:<9}", *padded, remark, flush=True)


def print_result(name: str, toolchain: Toolchain, result: Result) -> None:
    times = [f"{1000 * result.translated_seconds:.3f}", f"{1000 * result.tuned_seconds:.3f}", f"{result.ratio:.2f}"]
    traffic = ["-"] * 3
    if result.moved:
        traffic = [f"{moved}/{asked}" for moved, asked in zip(astuple(result.moved), astuple(result.asked))]
    print_row([name, toolchain.compiler.name, *times, *traffic], ", ".join(result.misses()))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help=f"default: {' '.join(PROGRAMS)}")
    parser.add_argument("--accomp", type=Path, default=PROJECT / "target/release/accomp", help="the translator")
    parser.add_argument("--profile", help="default: `llvm` for clang and flang, and `gcc` for GCC")
    parser.add_argument("--repeats", type=positive, default=10, help="timed runs of each version (default: 10)")
    parser.add_argument("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: one a core")
    parser.add_argument("--on", choices=TOOLCHAINS, help="use only this family of compilers")
    options = parser.parse_args()
    if unknown := sorted(set(options.programs) - set(PROGRAMS)):
        parser.error(f"no such program: {', '.join(unknown)}")
    if not options.accomp.is_file():
        parser.error(f"{options.accomp} was not found; run `cargo build --release`, or give --accomp")
    options.accomp = options.accomp.resolve()
    return options


def main() -> int:
    options = parse_options()
    print("Times and ratios are medians over steps. Traffic is counted/asked for.")
    print_row(["program", "compiler", "translated ms", "tuned ms", "ratio", "launches", "bytes to", "bytes from"])
    missed = 0
    for family in [options.on] if options.on else TOOLCHAINS:
        for name in options.programs or PROGRAMS:
            with tempfile.TemporaryDirectory(prefix="accomp-bench-") as scratch:
                toolchain = TOOLCHAINS[family](name.endswith(".f90"), Path(scratch))
                result = measure(name, toolchain, Path(scratch), options)
            print_result(name, toolchain, result)
            missed += bool(result.misses())
    print(f"{missed} missed a target" if missed else "every target is met")
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
