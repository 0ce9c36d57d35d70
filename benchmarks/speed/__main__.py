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

_PEERS_OF = {"typical": tuple(peers.VERSIONS), "tiny": ("inspect",), "rescore": ("6e9cc25",)}


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)}; by default all")
    parser.add_argument("--folder", type=Path, default=Path(".benchmarks"), help="keeps the peers and filled stores")
    parser.add_argument("--scale", type=float, default=1, help="of the number of trials and runs, for a quick look")
    parser.add_argument("--repeats", type=int, default=3, help="of each run that takes about a minute or less")
    parser.add_argument("--peers", nargs="+", choices=peers.VERSIONS, default=peers.VERSIONS, help="by default all")
    parser.add_argument("--no-peers", dest="peers", action="store_const", const=())
    return parser


def _print_targets(targets: list[Target]) -> None:
    print("\n| Measure | Figure | At most | Met |\n|---|---|---|---|")
    for target in targets:
        verdict = f"{target.at_most:,} | {'yes' if target.met else 'NO'}" if target.at_most else " | "
        print(f"| {target.what} | {target.figure:,.{3 if target.figure < 100 else 0}f} | {verdict} |")


def main() -> int:
    arguments = parser().parse_args()
    chosen, folder = arguments.scenarios or list(SCENARIOS), arguments.folder.absolute()
    if set(chosen) - set(SCENARIOS) or not (0 < arguments.scale <= 1 and 1 <= arguments.repeats <= 100):
        parser().error(f"give scenarios of {', '.join(SCENARIOS)}, a scale above 0 and up to 1, and 1 to 100 repeats")
    needed = {name for each in chosen for name in _PEERS_OF.get(each, ()) if name in arguments.peers}
    for name in sorted(needed):
        peers.install(name, folder / "peers")
    if needed:
        peers.isolate()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    homes = {name: folder / "peers" / name for name in sorted(needed)}
    meeting = Meeting(Track(folder, arguments.repeats), homes, arguments.scale)
    memory_gib = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} {platform.machine()} cores, {memory_gib:.0f} GiB, Python {platform.python_version()}\n")
    print(
        "| Work | Tool | Wall s | CPU s | Peak MB | First request s | Mean in flight |\n|---|---|---|---|---|---|---|"
    )
    try:
        targets = [target for name in chosen for target in SCENARIOS[name](meeting)]
    except Disqualified as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    _print_targets(targets)
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
