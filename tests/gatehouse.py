"""A Quake level with one of everything, for the tests of what lies outside the runtime.

In metres it is 16 east by 8 north, from (-8, -4). East of x = 2 it has a deck at 3 m, which a stair
reaches along y = -3. Under the deck, the door `gate` is the only way through a wall at x = 5. A
teleporter in the deck's north-east corner leads down to (-7, 3).
"""

from tests.quake import Box, room, write_bsp

UNDER, OVER, BEHIND = (3.5, 0, 0), (3.5, 0, 3), (7, 0, 0)


def write_gatehouse(folder):
    stair = [Box((32 * i - 128, -128, 0), (32 * i - 96, -64, 16 * i + 16)) for i in range(6)]
    deck, wall = Box((64, -128, 88), (256, 128, 96)), Box((156, -128, 0), (164, 32, 88))
    entities = [
        {"classname": "info_player_deathmatch", "origin": "-192 32 24"},
        {
            "classname": "func_door",
            "targetname": "gate",
            "angle": "-2",
            "boxes": [Box((156, 32, 0), (164, 128, 88))],
        },
        {
            "classname": "trigger_teleport",
            "target": "down",
            "boxes": [Box((224, 96, 100), (256, 128, 160), "trigger")],
        },
        {"classname": "info_teleport_destination", "targetname": "down", "origin": "-224 96 0"},
    ]
    solids = [*room((-256, -128, 0), (256, 128, 192)), deck, wall, *stair]
    return write_bsp(folder / "gatehouse.bsp", solids, entities)
