"""Prints the figures, one group at a time, on one core."""

import argparse
import os
from importlib import import_module

FOLDERS = {
    "play": "ablation agent competition coverage guidance mechanisms training trust",
    "peers": "environments heuristic network peer simulations storm translator",
    "speed": "devices experiments factored imprecise interfaces limits loading "
    "reports scaling solver startup throughput",
}
GROUPS = {group: folder for folder, groups in FOLDERS.items() for group in groups.split()}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)}; default all")
groups = parser.parse_args().groups or list(GROUPS)
if unknown := set(groups) - set(GROUPS):
    parser.error(f"unknown group {min(unknown)}")
if not os.environ.get("THTS_BENCHMARKS"):
    parser.exit(0, "Skipped: THTS_BENCHMARKS does not name the folder of public problems.\n")
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

for group in groups:
    print(f"\n## {group}", flush=True)
    for what, figure, target in import_module(f"benchmarks.{GROUPS[group]}.{group}").figures():
        print(f"{what}: {figure}" + (f"  [target: {target}]" if target else ""), flush=True)
