"""Print how the names and signatures of other releases differ from those of fluid 1.8.5, as JSON.

Usage: python catalogue_releases.py VERSION=PYTHON..., for 1.6.1 and each version in `SECOND_SERIES` and `OTHERS`.
The output is `analysis/dialects/releases.json`.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

SECOND_SERIES = ("2.0.2", "2.2.2", "2.4.2", "2.5.2")
TARGETS = {"2.6": "2.6.2", "3": "3.3.1"}
OTHERS = ("1.8.5", "2.0.0b0", *TARGETS.values())
HERE = Path(__file__).parent


def in_names_of(reference, release, aliases):
    """Each canonical name of the release, as the reference calls that object. New spellings go into `aliases`."""
    spellings = defaultdict(list)
    for spelling, name in release["aliases"].items():
        spellings[name].append(spelling)
    known = {*reference["signatures"], *reference["modules"], *reference["aliases"].values(), *reference["public"]}
    renamed = {}
    for name in sorted({*release["signatures"], *release["modules"], *spellings}):
        owner, _, last = name.rpartition(".")
        if owner in renamed and owner not in release["modules"]:
            renamed[name] = f"{renamed[owner]}.{last}"
            continue
        meanings = (reference["aliases"].get(each, aliases.get(each, each)) for each in (name, *spellings[name]))
        renamed[name] = next((each for each in meanings if each in known), aliases.get(name, name))
        for spelling in (name, *spellings[name]):
            if spelling != renamed[name] and spelling not in known and spelling not in reference["aliases"]:
                aliases.setdefault(spelling, renamed[name])
    return renamed


def differences(reference, release, aliases):
    renamed = in_names_of(reference, release, aliases)
    signatures = {renamed[name]: text for name, text in release["signatures"].items()}
    homes = {renamed[name] for name in release["modules"]}
    changed = {
        name: text
        for name, text in signatures.items()
        if reference["signatures"].get(name) != text
        and (name in reference["signatures"] or name.rpartition(".")[0] in homes)
    }
    missing = sorted(name for name in reference["public"] if name in reference["signatures"] and name not in signatures)
    return {"signatures": changed, "missing": missing}


def successors(signatures, fluid_homes, target):
    """Where the target has a function or class of the same name that takes the same arguments, and maybe more."""
    by_last_name = defaultdict(list)
    for spelling, entry in target.items():
        if entry.get("parameters") is not None or entry.get("home", "").startswith("paddle"):
            by_last_name[spelling.rpartition(".")[2]].append(spelling)
    for name, text in signatures.items():
        home, _, last = name.rpartition(".")
        old = [part.partition("=")[0].strip("* ") for part in text.split(", ")]
        old = [part for part in old if part.isidentifier()]
        fitting = [each for each in by_last_name[last] if (target[each]["parameters"] or [])[: len(old)] == old]
        if home in fluid_homes and fitting and len({target[each]["home"] for each in fitting}) == 1:
            yield name, min(fitting, key=lambda each: preference(each, target[each]))


def preference(spelling, entry):
    home = spelling.rpartition(".")[0]
    return not entry["is_exported"], entry["home"] != home and not entry["is_exported"], home.count("."), spelling


def gone(releases, target):
    """The public names outside fluid that the target lacks, but not those inside such a name."""
    exported = {name for release in releases for name, entry in release.items() if is_public(name, entry)}
    homes = {"paddle", *(name for name, entry in target.items() if entry.get("module") == name)}
    return sorted(name for name in exported if name not in target and name.rpartition(".")[0] in homes)


def is_public(name, entry):
    is_paddle_s = entry.get("module") == name or entry.get("is_exported") or entry.get("home", "").startswith("paddle")
    return is_paddle_s and name.count(".") <= 3


def catalogue(run):
    reference = json.loads((HERE.parent / "analysis/dialects/fluid_api.json").read_text())
    fluids = {version: run("fluid", version) for version in (*reversed(SECOND_SERIES[:-1]), "2.5.2", "1.6.1")}
    modern = {version: run("modern", version) for version in (*SECOND_SERIES, *OTHERS)}
    aliases, modules = {}, defaultdict(set)
    releases = {version: differences(reference, release, aliases) for version, release in fluids.items()}
    signatures = {}
    for version in SECOND_SERIES[:-1]:
        renamed = in_names_of(reference, fluids[version], aliases)
        signatures.update((renamed[name], text) for name, text in fluids[version]["signatures"].items())
        for name, exports in fluids[version]["modules"].items():
            if new := set(exports.split()) - set(reference["modules"].get(name, "").split()):
                modules[name] |= new
            elif name not in reference["modules"]:
                modules.setdefault(name, set())
    homes = {*reference["modules"], *modules}
    later = [modern[version] for version in SECOND_SERIES]
    return {
        "aliases": aliases,
        "modules": {name: " ".join(sorted(exports)) for name, exports in modules.items()},
        "releases": releases,
        "successors": {key: dict(successors(signatures, homes, modern[version])) for key, version in TARGETS.items()},
        "gone": {key: gone([*later, modern["2.0.0b0"]], modern[version]) for key, version in TARGETS.items()},
        "before_2": sorted({name.split(".")[1] for name in modern["1.8.5"]}),
        "only_before_2": sorted(set(gone([modern["1.8.5"]], modern["2.6.2"])) - set(gone(later, modern["2.6.2"]))),
        "after_beta": gone(later, modern["2.0.0b0"]),
        "only_in_beta": gone([modern["2.0.0b0"]], {name: entry for each in later for name, entry in each.items()}),
    }


def main(arguments):
    pythons = dict(argument.split("=") for argument in arguments)

    def run(part, version):
        return json.loads(subprocess.check_output([pythons[version], HERE / f"catalogue_{part}.py"]))

    print(json.dumps(catalogue(run), indent=0, sort_keys=True))


if __name__ == "__main__":
    main(sys.argv[1:])
