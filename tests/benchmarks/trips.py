"""Trips in the random scenes: python -m tests.benchmarks.trips PART [FIRST_SEED COUNT]

The parts are `arrivals`, `policy`, `peers` and `films`. Seeds under 400,000 are for development.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import navcore
from tests import scenes
from tests.benchmarks.films import film_random_scene
from tests.benchmarks.scene_peers import FLAT_KINDS, compile_peers, play_peer
from tests.random_scenes import KINDS, random_scene
from tests.trips import Trips, deepest_overlap, judge, play

_OVERLAP = 0.005  # m


def _judged(player, seed, is_plain=False):
    scene = random_scene(seed)
    if is_plain:
        scene = replace(scene, edits=[], priorities=0 * scene.priorities)
    played = player(scene)
    trips = judge(scene, played)
    if not played.reasons:  # A peer's agents need not stay at their goals.
        have_arrived = np.isfinite(played.arrivals[trips.agents])
        trips = trips._replace(have_arrived=have_arrived, have_stayed=have_arrived)
    return trips, deepest_overlap(scene, played)


def _run(player, seeds, is_plain=False):
    with ProcessPoolExecutor() as pool:
        return dict(
            zip(seeds, pool.map(partial(_judged, player, is_plain=is_plain), seeds), strict=True)
        )


def _report(name, outcomes):
    trips = Trips._make(map(np.concatenate, zip(*(one for one, _ in outcomes), strict=True)))
    overlaps, timed = (
        np.array([depth for _, depth in outcomes]),
        trips.have_arrived & np.isfinite(trips.delays),
    )
    failed = (trips.are_possible & ~trips.have_arrived).sum()
    wrong = (~trips.are_possible & ~trips.are_explained).sum()
    ratios, fair = (np.percentile(one[timed], (50, 99)).round(2) for one in trips[-2:])
    print(f"{name}: {failed} of {trips.are_possible.sum():,} failed; ", end="")
    print(f"{(trips.have_arrived & ~trips.have_stayed).sum()} later kept off; ", end="")
    print(f"{wrong} of {(~trips.are_possible).sum():,} impossible ones unexplained; ", end="")
    print(f"overlaps in {(overlaps > _OVERLAP).sum()} of {len(overlaps)} scenes, ", end="")
    print(f"at most {overlaps.max():.3f} m; {trips.delays[timed].mean():.2f} s late; ", end="")
    print(f"times free {ratios}, without forced waits {fair}", flush=True)


def arrivals(seeds):
    outcomes = _run(play, seeds)
    for number, kind in enumerate(KINDS):
        if own := [one for seed, one in outcomes.items() if seed % len(KINDS) == number]:
            _report(kind.__name__, own)
    _report("all", outcomes.values())
    for seed, (trips, overlap) in outcomes.items():
        are_wrong = ~np.where(trips.are_possible, trips.have_arrived, trips.are_explained)
        wrong, kept_off = (
            trips.agents[are_wrong],
            trips.agents[trips.have_arrived & ~trips.have_stayed],
        )
        if len(wrong) or len(kept_off) or overlap > _OVERLAP:
            print(f"seed {seed}: wrong {wrong[:8]}, kept off {kept_off}, overlap {overlap:.3f} m")


def policy(seeds):
    flat = navcore.Map.from_heights(np.zeros((101, 101)), 10.0, ["game"])
    for avoidance in "hybrid", "orca":
        _report(avoidance, _run(partial(play, avoidance=avoidance), seeds).values())
        for name in scenes.SCENES:
            three = [scenes.jittered(name, seed) for seed in seeds[:3]]
            times = [scenes.play_navcore(flat, one, avoidance=avoidance).arrivals for one in three]
            free = (np.linalg.norm(three[0].goals - three[0].starts, axis=1) - 0.5) / scenes.SPEED
            print(f"  {name}: {np.mean(np.minimum(times, scenes.LONGEST) - free):.1f} s late")


def peers(seeds):
    flat = [seed for seed in seeds if KINDS[seed % len(KINDS)].__name__ in FLAT_KINDS]
    with tempfile.TemporaryDirectory() as folder:
        peer = partial(play_peer, compile_peers(Path(folder)))
        for name, player in ("navcore", play), ("DetourCrowd", peer):
            outcomes = _run(player, seeds, is_plain=True)
            _report(name, outcomes.values())
            _report("  on a plane", [outcomes[seed] for seed in flat])
        for horizon in 0.5, 2:
            outcomes = _run(partial(peer, rvo_horizon=horizon), flat, is_plain=True)
            _report(f"RVO2, {horizon} s, on a plane", outcomes.values())


def films(seeds):
    """Writes an animation of each scene to the present folder."""
    for scene in map(random_scene, seeds):
        film_random_scene(scene, play(scene), f"{scene.kind}-{scene.seed}.gif")


if __name__ == "__main__":
    part, *numbers = sys.argv[1:]
    first, count = map(int, numbers or (400_000, 3_700 if part == "arrivals" else 280))
    {one.__name__: one for one in (arrivals, policy, peers, films)}[part](
        range(first, first + count)
    )
