"""Plays one seed's history, and if it fails, prints the shortest part of it that still does."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path

from harness import Inlet
from hudi_model.history import COMMITS, Action, Design, Files, Step, draw_design, draw_steps
from hudi_model.table import Table
from hudi_model.trial import Trial
from stack.jvm import BUILD


def failure(binary: Path, design: Design, steps: list[Step]) -> str:
    """Empty if the table agrees with the model."""
    with tempfile.TemporaryDirectory(prefix="inlet-hudi-model-") as directory:
        inlet = Inlet(binary, Path(directory))
        try:
            Trial(Table(inlet, design)).play_to_the_end(steps)
        except AssertionError as error:
            return str(error) or repr(error)
        finally:
            inlet.kill_all()
    return ""


def simpler(design: Design, steps: list[Step]) -> Iterator[tuple[Design, list[Step]]]:
    """Histories with one thing less, the largest cuts first."""
    keys = {change.key for step in steps for file in step.files for change in file}
    for key in sorted(keys) if len(keys) > 1 else ():
        yield design, [_only_key(step, key) for step in steps]
    for i in reversed(range(len(steps))):
        yield design, steps[:i] + steps[i + 1 :]
    for i, step in enumerate(steps):
        for smaller in _simpler_steps(step):
            yield design, [*steps[:i], smaller, *steps[i + 1 :]]
    for field in fields(Design):
        if getattr(design, field.name) != field.default:
            yield replace(design, **{field.name: getattr(Design(), field.name)}), steps


def _only_key(step: Step, key: int) -> Step:
    files = (tuple(change for change in file if change.key == key) for file in step.files)
    return _with_files(step, tuple(file for file in files if file))


def _simpler_steps(step: Step) -> Iterator[Step]:
    if step.crashes or step.parallelism > 1:
        yield replace(step, crashes=(), parallelism=1)
    for i in range(len(step.files)):
        yield _with_files(step, step.files[:i] + step.files[i + 1 :])
    for i, file in enumerate(step.files):
        halves = (file[: len(file) // 2], file[len(file) // 2 :]) if len(file) > 1 else ()
        for half in halves:
            yield replace(step, files=(*step.files[:i], half, *step.files[i + 1 :]))


def _with_files(step: Step, files: Files) -> Step:
    too_few = step.action is Action.STALL and len(files) < 2
    return replace(step, files=files, action=Action.STREAM if too_few else step.action)


def main() -> int:
    parser = argparse.ArgumentParser(prog="hudi_model", description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--commits", type=int, default=COMMITS)
    parser.add_argument("--binary", type=Path, default=BUILD / "bin" / "inlet")
    arguments = parser.parse_args()
    binary = arguments.binary.absolute()
    design = draw_design(arguments.seed)
    steps = draw_steps(arguments.seed, design, arguments.commits)
    problem = failure(binary, design, steps)
    if not problem:
        print("The table agrees with the model.")
        return 0
    while True:
        print(design, *steps, problem, sep="\n", end="\n\n", flush=True)
        for candidate in simpler(design, steps):
            if problem := failure(binary, *candidate):
                design, steps = candidate
                break
        else:
            return 1


if __name__ == "__main__":
    sys.exit(main())
