"""From the repository's root: python -m benchmarks.speed. Exits with 1 on a miss, 2 if a tool got the work wrong."""

import argparse
import os
import platform
import resource
import sys
from pathlib import Path

import psutil

from benchmarks.speed import peers
from benchmarks.speed.scenarios import SCENARIOS, Meeting, Target
from benchmarks.speed.track import Disqualified, Track

_PEERS_OF = {"typical": tuple(peers.VERSIONS), "tiny": ("inspect",)}


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)}; by default all")
    parser.add_argument("--folder", type=Path, default=Path(".benchmarks"), help="keeps the peers and filled stores")
    parser.add_argument("--scale", type=float, default=1, help="of the number of trials and runs, for a quick look")
    parser.add_argument("--repeats", type=int, default=3, help="of each run that takes about a minute or less")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-prefect", action="store_true")
    return parser


def _print_targets(targets: list[Target], engines: list[str]) -> None:
    print(f"\n| Measure | Target | {' | '.join(engines)} | Met |\n|---|---|{'---|' * len(engines)}---|")
    for target in targets:
        figures = (f"{figure:,.{2 if figure < 100 else 0}f}" for figure in target.figures.values())
        bound = f"{'at least' if target.at_least else 'at most'} {target.bound:,}"
        print(f"| {target.what} | {bound} | {' | '.join(figures)} | {'yes' if target.met else 'NO'} |")


def main() -> int:
    arguments = parser().parse_args()
    chosen, folder = arguments.scenarios or list(SCENARIOS), arguments.folder.absolute()
    if set(chosen) - set(SCENARIOS) or not (0 < arguments.scale <= 1 and 1 <= arguments.repeats <= 100):
        parser().error(f"give scenarios of {', '.join(SCENARIOS)}, a scale above 0 and up to 1, and 1 to 100 repeats")
    needed = set() if arguments.no_peers else {name for each in chosen for name in _PEERS_OF.get(each, ())}
    for name in sorted(needed):
        peers.install(name, folder / "peers")
    if needed:
        peers.isolate()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    engines = ["direct"] if arguments.no_prefect else ["direct", "prefect"]
    meeting = Meeting(Track(folder, arguments.repeats), engines, folder / "peers" if needed else None, arguments.scale)
    memory_gib = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} {platform.machine()} cores, {memory_gib:.0f} GiB, Python {platform.python_version()}\n")
    print("| Work | Tool | Wall s | CPU s | Peak MB | Mean in flight |\n|---|---|---|---|---|---|")
    try:
        targets = [target for name in chosen for target in SCENARIOS[name](meeting)]
    except Disqualified as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    _print_targets(targets, engines)
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
