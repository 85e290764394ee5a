"""What a scenario says. docs/scenarios.md describes each key. Units are metres, seconds and kg."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from navcore.internal.maps import Profile
from navcore_bake.recipe import TerrainSettings

SAMPLE = "jacksboro"  # the source that needs no file
_YEAR = 366 * 86_400

Seconds = Annotated[float, Meta(ge=0, le=_YEAR)]
Metres = Annotated[float, Meta(ge=0, le=1e7)]
Width = Annotated[float, Meta(ge=1e-3, le=1e7)]
Share = Annotated[float, Meta(ge=0, le=1)]
Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]
Pair = tuple[Coordinate, Coordinate]


class PlaceSettings(msgspec.Struct, frozen=True, kw_only=True):
    """A named place. It has one of `at`, `pick` and `along`, and the keys listed under that one."""

    radius: Metres = 0.0

    at: Annotated[tuple[Coordinate, ...], Meta(min_length=2, max_length=3)] | None = None
    crs: str | None = None

    pick: Literal["highest", "lowest", "middle"] | None = None
    within: tuple[Share, Share, Share, Share] = (0.0, 0.0, 1.0, 1.0)
    near: str | None = None
    distance: tuple[Metres, Metres] | None = None
    in_sight_of: str | None = None
    reachable_by: tuple[str, ...] | None = None

    along: str | None = None
    share: Share = 0.5


class Obstacle(msgspec.Struct, frozen=True, kw_only=True):
    """An obstacle that stands for part of a run. It has one of `radius`, `size` and `outline`."""

    place: str | None = None
    radius: Width | None = None
    size: tuple[Width, Width] | None = None
    angle: Annotated[float, Meta(ge=-360, le=360)] = 0.0  # degrees
    outline: Annotated[tuple[Pair, ...], Meta(min_length=3)] | None = None
    crs: str | None = None
    appears: Seconds = 0.0
    vanishes: Seconds | None = None
    known: bool = False


class Group(msgspec.Struct, frozen=True, kw_only=True, tag_field="role", tag=str.lower):
    profile: str = "adult"
    count: Annotated[int, Meta(ge=0)] = 1
    start: str
    goal: str | None = None  # Only pursuers may lack one.
    spread: Metres = 0.0
    departs: Seconds = 0.0
    departs_over: Seconds = 0.0
    speed: Annotated[float, Meta(ge=0.01, le=100)] | None = None
    speed_spread: Annotated[float, Meta(ge=0, le=0.9)] = 0.0
    load: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    eye_height: Annotated[float, Meta(ge=0, le=1e3)] = 1.6
    hidden_from: tuple[str, ...] = ()
    exposure_cost: Annotated[float, Meta(ge=1, le=1e6)] = 3.0
    exposure_range: Metres | None = None

    @property
    def role(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def ends(self) -> tuple[str, ...]:
        """The names of the places that the group walks between."""
        return (self.start,) if self.goal is None else (self.start, self.goal)


class Traveller(Group, frozen=True, kw_only=True):
    pass


class Fugitive(Group, frozen=True, kw_only=True):
    pass


class Pursuer(Group, frozen=True, kw_only=True):
    chases: tuple[str, ...] | None = None
    sight: Metres = 1000.0
    catch_distance: Annotated[float, Meta(ge=0.5, le=1e4)] = 3.0
    catch_time: Seconds = 0.0
    patience: Seconds = 300.0
    endurance: Seconds | None = None


class Carrier(Group, frozen=True, kw_only=True):
    cargo: Annotated[float, Meta(gt=0, le=1e12)] | None = None
    loading_time: Seconds = 0.0
    unloading_time: Seconds = 0.0


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """The keys at the top of the file."""

    title: str
    description: str = ""
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    end: Annotated[float, Meta(gt=0, le=_YEAR)]
    step: Annotated[float, Meta(ge=0.05, le=600)] = 5.0
    record_every: Annotated[float, Meta(gt=0, le=_YEAR)] = 10.0
    avoidance: Literal["hybrid", "q", "orca", "none"] = "hybrid"
    # Best routes share one line, on which agents would meet far more often than in open country.
    crowding: bool = False

    @property
    def steps_per_frame(self) -> int:
        return max(round(self.record_every / self.step), 1)


class Scenario(Run, frozen=True, kw_only=True):
    """A whole scenario. Its paths are absolute, and `profiles` has all that the groups name."""

    terrain: TerrainSettings
    profiles: dict[str, Profile]
    places: dict[str, PlaceSettings]
    groups: dict[str, Traveller | Fugitive | Pursuer | Carrier]
    obstacles: dict[str, Obstacle]

    def profile_of(self, name: str) -> Profile:
        """A group's profile as it is baked.

        Costs belong to a profile, so a group that hides gets a copy of one that it shares.
        """
        group = self.groups[name]
        profile = self.profiles[group.profile]
        sharers = sum(other.profile == group.profile for other in self.groups.values())
        if not group.hidden_from or sharers == 1:
            return profile
        return msgspec.structs.replace(profile, name=f"{profile.name}-{name}")

    def having(self, *roles: type[Group]) -> list[str]:
        """The names of the groups with any of these roles."""
        return [name for name, group in self.groups.items() if isinstance(group, roles)]

    def prey_of(self, group: Pursuer) -> Sequence[str]:
        return self.having(Fugitive) if group.chases is None else group.chases

    def load_of(self, name: str) -> float:
        load = self.groups[name].load
        return self.profile_of(name).load if load is None else load

    def speed_of(self, name: str) -> float:
        return self.groups[name].speed or self.profile_of(name).speed
