"""The bodies that floors are found for. A bake and an edit must agree on them."""

from collections.abc import Sequence

from msgspec.structs import replace

from navcore.ground.voxels.settings import VoxelSettings, usual_cell_size
from navcore.mobility import Profile
from navcore.storage.manifest import BodyInfo

USUAL_BODY = BodyInfo(radius=0.3, height=1.8, step=0.4, steepest_floor=1.0)


def body_of(profile: Profile, usual: BodyInfo = USUAL_BODY) -> BodyInfo:
    """A profile's body, with the sizes that it leaves unset taken from the usual one."""
    own = {key: getattr(profile, key) for key in BodyInfo.__struct_fields__}
    return replace(usual, **{key: size for key, size in own.items() if size is not None})


def settings_for(profiles: Sequence[Profile], usual: BodyInfo = USUAL_BODY) -> VoxelSettings:
    """The default settings: for a body that can go wherever any of the profiles can."""
    bodies = tuple(body_of(profile, usual) for profile in profiles)
    smallest = BodyInfo(
        min(body.radius for body in bodies),
        min(body.height for body in bodies),
        max(body.step for body in bodies),
        max(body.steepest_floor for body in bodies),
    )
    return VoxelSettings(smallest, bodies, usual_cell_size(smallest))
