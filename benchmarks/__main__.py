"""Prints the figures, one group at a time, on one core."""

import argparse
import os
from importlib import import_module

GROUPS = [
    "training",
    "throughput",
    "startup",
    "loading",
    "coverage",
    "guidance",
    "trust",
    "ablation",
    "competition",
    "environments",
    "agent",
    "simulations",
    "limits",
    "reports",
    "solver",
    "experiments",
    "factored",
    "peer",
    "heuristic",
    "translator",
    "network",
    "devices",
    "scaling",
    "interfaces",
    "imprecise",
    "storm",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)}; default all")
groups = parser.parse_args().groups or GROUPS
if unknown := set(groups) - set(GROUPS):
    parser.error(f"unknown group {min(unknown)}")
if not os.environ.get("THTS_BENCHMARKS"):
    parser.exit(0, "Skipped: THTS_BENCHMARKS does not name the folder of public problems.\n")
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

for group in groups:
    print(f"\n## {group}", flush=True)
    for what, figure, target in import_module(f"benchmarks.{group}").figures():
        print(f"{what}: {figure}" + (f"  [target: {target}]" if target else ""), flush=True)
