"""Writes small Quake maps from boxes, in Quake's units. It shares no code with the parser.

    write_bsp(path, room((0, 0, 0), (512, 256, 128)) + [Box((200, 0, 0), (216, 192, 128))], [
        {"classname": "info_player_start", "origin": "64 64 24"},
        {"classname": "func_door", "boxes": [Box((200, 192, 0), (216, 256, 128))]},
    ])

Space outside the boxes is empty. Faces are whole sides, even where another box hides them.
"""

import struct
from typing import NamedTuple

import numpy as np

EMPTY, SOLID, WATER, SLIME, LAVA, SKY = range(-1, -7, -1)
BODIES = ((-16, -16, -24), (16, 16, 32)), ((-32, -32, -24), (32, 32, 64))
LUMPS = (
    *("entities", "planes", "textures", "vertices", "visibility", "nodes", "texinfo", "faces"),
    *("lighting", "clipnodes", "leaves", "marksurfaces", "edges", "surfedges", "models"),
)


class Box(NamedTuple):
    """As in a compiler, the texture sets the contents. `clip` and `trigger` have no faces."""

    low: tuple
    high: tuple
    texture: str = "stone"

    @property
    def contents(self):
        kinds = {"*lava": LAVA, "*slime": SLIME, "*": WATER, "sky": SKY, "": SOLID}
        return next(kind for start, kind in kinds.items() if self.texture.startswith(start))


def room(low, high, wall=16, ceiling="stone"):
    """Six boxes round the space between two corners."""
    boxes = []
    for axis in range(3):
        for side in (low[axis] - wall, low[axis]), (high[axis], high[axis] + wall):
            start, stop = np.subtract(low, wall).tolist(), np.add(high, wall).tolist()
            start[axis], stop[axis] = side
            boxes.append(Box(tuple(start), tuple(stop)))
    return boxes[:-1] + [boxes[-1]._replace(texture=ceiling)]


def write_bsp(path, boxes, entities=(), version="29"):
    path.write_bytes(bsp_bytes(boxes, entities, version))
    return path


def bsp_bytes(boxes, entities=(), version="29"):
    return join_lumps(bsp_lumps(boxes, entities, version), version)


def bsp_lumps(boxes, entities=(), version="29"):
    """The bytes of each lump. An entity's `boxes` become its model."""
    writer, text = _Writer(version), '{\n"classname" "worldspawn"\n}\n'
    writer.add_model(boxes)
    for entity in map(dict, entities):
        if "boxes" in entity:
            entity["model"] = f"*{writer.add_model(entity.pop('boxes'))}"
        text += "{\n" + "".join(f'"{key}" "{value}"\n' for key, value in entity.items()) + "}\n"
    count = len(writer.textures)
    textures = struct.pack(f"<{1 + count}i", count, *(4 + 4 * count + 40 * np.arange(count)))
    textures += b"".join(
        struct.pack("<16s6I", t.encode(), 16, 16, *[0] * 4) for t in writer.textures
    )
    lumps = {name: b"".join(records) for name, records in writer.lumps.items()}
    return lumps | {"entities": text.encode("latin-1") + b"\0", "textures": textures}


def join_lumps(lumps, version="29"):
    header, body = struct.pack("<i", 29) if version == "29" else b"BSP2", b""
    for name in LUMPS:
        header += struct.pack("<2i", 124 + len(body), len(lumps[name]))
        body += lumps[name] + bytes(-len(lumps[name]) % 4)
    return header + body


def pak_bytes(files):
    """An archive of {name: bytes}."""
    body, directory = b"", b""
    for name, content in files.items():
        directory += struct.pack("<56s2i", name.encode(), 12 + len(body), len(content))
        body += content
    return struct.pack("<4s2i", b"PACK", 12 + len(body), len(directory)) + body + directory


class _Writer:
    def __init__(self, version):
        self.wide, self.textures = version != "29", []
        self.lumps = {name: [] for name in LUMPS}
        self.add("edges", "2H", 0, 0)  # Edge 0 has no negative, so no face uses it.
        self.add_leaf(SOLID, np.zeros((2, 3)), [])

    def add(self, lump, form, *values, at=None):
        """Appends a record, or fills one in. `form` is version 29's, with `x` for an extent."""
        wider = {"h": "i", "H": "I", "x": "f"} if self.wide else {"x": "h"}
        record = struct.pack("<" + form.translate(str.maketrans(wider)), *values)
        at = len(self.lumps[lump]) if at is None else at
        self.lumps[lump][at : at + 1] = [record]
        return at

    def add_plane(self, axis, distance):
        return self.add("planes", "4fi", *np.eye(3)[axis], distance, axis)

    def add_leaf(self, contents, bounds, faces):
        first = len(self.lumps["marksurfaces"])
        for face in faces:
            self.add("marksurfaces", "H", face)
        extents = bounds.astype(int).flat
        return self.add("leaves", "2i6x2HI", contents, -1, *extents, first, len(faces), 0)

    def add_face(self, box, axis, upper):
        """Returns the face's index and its bounds."""
        if box.texture not in self.textures:
            self.textures.append(box.texture)
            self.add("texinfo", "8f2i", 1, 0, 0, 0, 0, 1, 0, 0, len(self.textures) - 1, 0)
        ends, corners = np.array(box[:2], float), []
        ends[:, axis] = ends[upper, axis]
        for u, v in ((0, 0), (0, 1), (1, 1), (1, 0))[:: 1 if upper else -1]:  # Clockwise
            corners.append(self.add("vertices", "3f", *ends[np.roll((0, u, v), axis), range(3)]))
        first = len(self.lumps["surfedges"])
        for pair in zip(corners, np.roll(corners, -1), strict=True):
            sign = 1 if pair[0] < pair[1] else -1
            self.add("surfedges", "i", sign * self.add("edges", "2H", *sorted(pair)))
        plane, texinfo = self.add_plane(axis, ends[0, axis]), self.textures.index(box.texture)
        return self.add("faces", "2Hi2HIi", plane, not upper, first, 4, texinfo, 0, -1), ends

    def add_model(self, boxes):
        first = len(self.lumps["faces"])
        drawn = [box for box in boxes if box.texture not in ("clip", "trigger")]
        faces = [self.add_face(b, axis, up) for b in drawn for axis in range(3) for up in (0, 1)]
        everywhere = np.array([[-32000.0] * 3, [32000.0] * 3])
        seen = [(np.array(b[:2], float), b.contents) for b in boxes if b.texture != "clip"]
        roots = [self.add_tree(seen, everywhere, faces)]
        solids = [np.array(b[:2], float) for b in boxes if b.contents in (SOLID, SKY)]
        for low, high in BODIES:
            roots.append(self.add_tree([(s - (high, low), SOLID) for s in solids], everywhere))
        bounds = *np.min([b.low for b in boxes], axis=0), *np.max([b.high for b in boxes], axis=0)
        return self.add("models", "9f7i", *bounds, 0, 0, 0, *roots, 0, 0, first, len(faces))

    def add_tree(self, parts, cell, faces=None):
        """Splits a cell until no part's side crosses it: into nodes with faces, else clipnodes."""
        parts = [p for p in parts if (p[0][0] < cell[1]).all() and (p[0][1] > cell[0]).all()]
        filling = {
            kind for at, kind in parts if (at[0] <= cell[0]).all() & (at[1] >= cell[1]).all()
        }
        sides = {(axis, end[axis]) for at, _ in parts for end in at for axis in range(3)}
        cuts = sorted((axis, at) for axis, at in sides if cell[0, axis] < at < cell[1, axis])
        if SOLID in filling:
            return SOLID if faces is None else -1
        if not cuts and faces is None:
            return EMPTY
        if not cuts:
            near = [n for n, at in faces if (at[0] <= cell[1]).all() and (at[1] >= cell[0]).all()]
            return -1 - self.add_leaf(min(filling, default=EMPTY), cell, near)
        axis, distance = cuts[len(cuts) // 2]
        lump, front, back = "clipnodes" if faces is None else "nodes", cell.copy(), cell.copy()
        front[0, axis] = back[1, axis] = distance
        node = self.add(lump, "")
        record = (
            self.add_plane(axis, distance),
            *(self.add_tree(parts, c, faces) for c in (front, back)),
        )
        if faces is None:
            return self.add(lump, "i2h", *record, at=node)
        return self.add(lump, "i2h6x2H", *record, *cell.astype(int).flat, 0, 0, at=node)
