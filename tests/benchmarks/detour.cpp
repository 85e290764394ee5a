// A tiled Recast navmesh of a height grid, and Detour's routes over it, for peers.py to call.
#include <algorithm>
#include <cmath>
#include <vector>

#include "DetourNavMesh.h"
#include "DetourNavMeshBuilder.h"
#include "DetourNavMeshQuery.h"
#include "Recast.h"

namespace {

constexpr int kTileCells = 64, kVoxelsPerCell = 2, kBorder = 2 * kVoxelsPerCell, kCorners = 6;
constexpr int kLongestPath = 1 << 14;
constexpr float kSteepest = 45, kVoxelHeight = 1;

struct Grid {
  const float* heights;
  int side;
  float size, low, high;
};

void rasterise(rcContext* context, const Grid& grid, int tileX, int tileZ, rcHeightfield& solid) {
  const int margin = kBorder / kVoxelsPerCell;
  auto span = [&](int tile) {
    return std::pair(std::max(tile * kTileCells - margin, 0),
                     std::min((tile + 1) * kTileCells + margin, grid.side - 1));
  };
  const auto [west, east] = span(tileX);
  const auto [near, far] = span(tileZ);
  std::vector<float> vertices;
  std::vector<int> triangles;
  for (int z = near; z <= far; ++z) {
    for (int x = west; x <= east; ++x) {
      const int here = vertices.size() / 3, beyond = here + east - west + 1;
      vertices.insert(vertices.end(), {x * grid.size, grid.heights[z * grid.side + x], z * grid.size});
      if (x < east && z < far)
        triangles.insert(triangles.end(), {here, beyond, here + 1, here + 1, beyond, beyond + 1});
    }
  }
  const int points = vertices.size() / 3, count = triangles.size() / 3;
  std::vector<unsigned char> areas(count);
  rcMarkWalkableTriangles(context, kSteepest, vertices.data(), points, triangles.data(), count, areas.data());
  rcRasterizeTriangles(context, vertices.data(), points, triangles.data(), areas.data(), count, solid);
}

void addTile(const Grid& grid, int tileX, int tileZ, dtNavMesh* mesh) {
  rcContext context(false);
  const float voxel = grid.size / kVoxelsPerCell, width = kTileCells * grid.size, pad = kBorder * voxel;
  const float low[] = {tileX * width - pad, grid.low, tileZ * width - pad};
  const float high[] = {(tileX + 1) * width + pad, grid.high, (tileZ + 1) * width + pad};
  const int voxels = kTileCells * kVoxelsPerCell + 2 * kBorder, climb = 2 * voxel / kVoxelHeight;
  auto *solid = rcAllocHeightfield();
  auto *compact = rcAllocCompactHeightfield();
  auto *contours = rcAllocContourSet();
  auto *polygons = rcAllocPolyMesh();
  rcCreateHeightfield(&context, *solid, voxels, voxels, low, high, voxel, kVoxelHeight);
  rasterise(&context, grid, tileX, tileZ, *solid);
  rcBuildCompactHeightfield(&context, 3, climb, *solid, *compact);
  rcBuildDistanceField(&context, *compact);
  rcBuildRegions(&context, *compact, kBorder, 8 * 8, 20 * 20);
  rcBuildContours(&context, *compact, 1.3f, 40, *contours);
  rcBuildPolyMesh(&context, *contours, kCorners, *polygons);
  std::fill_n(polygons->flags, polygons->npolys, 1);

  dtNavMeshCreateParams tile{};
  tile.verts = polygons->verts, tile.vertCount = polygons->nverts;
  tile.polys = polygons->polys, tile.polyCount = polygons->npolys, tile.nvp = kCorners;
  tile.polyAreas = polygons->areas, tile.polyFlags = polygons->flags;
  tile.tileX = tileX, tile.tileY = tileZ, tile.cs = voxel, tile.ch = kVoxelHeight;
  // Tile edges are straight in height, so on hills they meet only with a generous climb.
  tile.walkableHeight = 3, tile.walkableClimb = 10 * grid.size, tile.buildBvTree = true;
  rcVcopy(tile.bmin, polygons->bmin), rcVcopy(tile.bmax, polygons->bmax);
  unsigned char* data;
  int bytes;
  if (dtCreateNavMeshData(&tile, &data, &bytes)) mesh->addTile(data, bytes, DT_TILE_FREE_DATA, 0, nullptr);
  rcFreeHeightField(solid), rcFreeCompactHeightfield(compact);
  rcFreeContourSet(contours), rcFreePolyMesh(polygons);
}

}  // namespace

// Cell (row, column) lies at x = column * size and z = row * size, with y up.
extern "C" dtNavMeshQuery* build(const float* heights, int side, float size) {
  const auto [low, high] = std::minmax_element(heights, heights + side * side);
  const Grid grid{heights, side, size, *low - 1, *high + 1};
  const int tiles = (side - 2) / kTileCells + 1;
  const dtNavMeshParams layout{{0, 0, 0}, kTileCells * size, kTileCells * size, tiles * tiles, 1 << 13};
  dtNavMesh* mesh = dtAllocNavMesh();
  if (dtStatusFailed(mesh->init(&layout))) return nullptr;
  for (int tile = 0; tile < tiles * tiles; ++tile) addTile(grid, tile % tiles, tile / tiles, mesh);
  dtNavMeshQuery* query = dtAllocNavMeshQuery();
  query->init(mesh, 65535);
  return query;
}

// Writes the corners of the route, and returns how many: 0 unless it reaches the goal.
extern "C" int route(dtNavMeshQuery* query, const float* ends, float size, float* corners, int room) {
  static dtPolyRef path[kLongestPath];
  const dtQueryFilter filter;
  const float reach[] = {size, 20 * size, size};
  float placed[6];
  dtPolyRef first = 0, last = 0;
  int length = 0, count = 0;
  query->findNearestPoly(ends, reach, &filter, &first, placed);
  query->findNearestPoly(ends + 3, reach, &filter, &last, placed + 3);
  if (first && last) query->findPath(first, last, placed, placed + 3, &filter, path, &length, kLongestPath);
  if (length && path[length - 1] == last)
    query->findStraightPath(placed, placed + 3, path, length, corners, nullptr, nullptr, &count, room);
  return count;
}
