"""Measure unfluid beside paddle_upgrade_tool and libcst on real code, and print Markdown tables. Linux only."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from corpus import copy_python_files, download_packages
from coverage_checks import contents, count_fluid, names_missing_from_paddle, undefined_names
from measuring import Cost, measure

from unfluid.verify.runtimes import ensure_runtime

HERE = Path(__file__).parent
UNFLUID = shutil.which("unfluid") or "unfluid"
PEER = "paddle_upgrade_tool==0.0.27"
TARGETS = {"2.6": "2.6.2", "3": "3.3.1"}
LONG_FILE = HERE.parent / "fixtures" / "migrate" / "static_attention_a.py"


def install_peer(cache: Path) -> Path:
    home, uv = cache / "peer", [sys.executable, "-m", "uv", "--quiet"]
    if not (home / "bin" / "paddle_upgrade_tool").exists():
        # The 1.8.5 runtime has the Python 3.8 that the tool needs.
        subprocess.run([*uv, "venv", "--clear", "--python", ensure_runtime("1.8.5").python, home], check=True)
        subprocess.run([*uv, "pip", "install", "--python", home / "bin" / "python", PEER, "setuptools"], check=True)
    return home / "bin" / "paddle_upgrade_tool"


def compare_tools(tree: Path, work: Path, peer: Path) -> None:
    original = copy_python_files(tree, work / "original")
    before = count_fluid(original)
    print(
        f"\n## {tree.name}: {len(contents(original))} files, {before['uses']} fluid uses in {before['files']} files\n"
    )
    print("| tool | wall s | CPU s | peak MB | uses removed | files freed |\n|---|---|---|---|---|---|")

    def row(name: str, cost: Cost, output: Path | None = None) -> None:
        after = count_fluid(output) if output else None
        shares = [f"{1 - after[key] / before[key]:.1%}" if after is not None else "" for key in ("uses", "files")]
        print(f"| {name} | {cost} | {' | '.join(shares)} |", flush=True)

    for target in TARGETS:
        copy = copy_python_files(original, work / target)
        row(
            f"unfluid migrate --target {target}", measure(UNFLUID, "migrate", "--target", target, "--write", copy), copy
        )
    copy = copy_python_files(original, work / "peer")
    quietly = ["--write", "--no-confirm", "--no-log-file", "--backup", str(work / "backup")]
    row("paddle_upgrade_tool", measure(peer, "--inpath", copy, *quietly), copy)
    row("unfluid check", measure(UNFLUID, "check", original))
    row("libcst parse and print", measure(sys.executable, HERE / "parse_and_print.py", original))
    check_outputs(original, work)


def check_outputs(original: Path, work: Path) -> None:
    print("\n| target | newly invalid | new undefined names | new names Paddle lacks | changed by a second run |")
    print("|---|---|---|---|---|")
    for target, version in TARGETS.items():
        output = work / target
        invalid = count_fluid(output)["invalid"] - count_fluid(original)["invalid"]
        undefined = undefined_names(output) - undefined_names(original)
        lacking = names_missing_from_paddle(output, version) - names_missing_from_paddle(original, version)
        first = contents(output)
        measure(UNFLUID, "migrate", "--target", target, "--write", output)
        changed = [path for path, text in contents(output).items() if first.get(path) != text]
        print(f"| {target} | {invalid} | {len(undefined)} | {len(lacking)} | {len(changed)} |", flush=True)
        for problem in [*undefined, *lacking, *changed]:
            print(problem, file=sys.stderr)


def measure_scaling(package: Path, work: Path) -> None:
    print(
        "\n## Scaling\n\n| input | command | CPU s, 1x | CPU s, 10x | ratio | peak MB, 10x |\n|---|---|---|---|---|---|"
    )
    for times in (1, 10):
        for number in range(times):
            copy_python_files(package, work / f"files-{times}" / f"copy{number}" / package.name)
        (work / f"length-{times}").mkdir()
        (work / f"length-{times}" / "long.py").write_text(LONG_FILE.read_text() * 10 * times)
    for kind, name in (("files", f"copies of {package.name}"), ("length", "one file of 800 lines, and 8,000")):
        for command in ("migrate", "check"):
            small, large = (measure(UNFLUID, command, work / f"{kind}-{times}") for times in (1, 10))
            ratio = large.cpu / small.cpu
            print(f"| {name} | {command} | {small.cpu:.1f} | {large.cpu:.1f} | {ratio:.1f} | {large.megabytes:.0f} |")


@click.command(help=__doc__)
@click.argument("trees", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), default=Path(tempfile.gettempdir(), "unfluid-benchmark"))
def main(trees: tuple[Path, ...], cache: Path) -> None:
    packages, peer = download_packages(cache), install_peer(cache)
    for tree in (packages, *trees):
        with tempfile.TemporaryDirectory() as work:
            compare_tools(tree, Path(work), peer)
    with tempfile.TemporaryDirectory() as work:
        measure_scaling(packages / "paddlex", Path(work))


if __name__ == "__main__":
    main()
