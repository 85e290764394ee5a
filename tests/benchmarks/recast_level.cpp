// One Recast navmesh of a level, with RecastDemo's stages and settings, for recast.py to call.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <vector>

#include "DetourNavMesh.h"
#include "DetourNavMeshBuilder.h"
#include "DetourNavMeshQuery.h"
#include "Recast.h"

namespace {

constexpr float kLongestEdge = 12, kEdgeError = 1.3f, kDetailSpacing = 6, kDetailError = 1;
constexpr int kLeastRegion = 8 * 8, kMergedRegion = 20 * 20, kCorners = 6;
constexpr int kSearchNodes = 2048, kLongestPath = 256;

std::mt19937 generator;

struct Settings {
  float cell, voxel, radius, height, climb, slope;
};

struct Triangles {
  const float* vertices;
  int points;
  const int* indices;
  int count;
  const float* links = nullptr;  // the two ends of each
  int linkCount = 0;
};

rcCompactHeightfield* findFloors(rcContext* context, const Settings& with, const Triangles& mesh,
                                 const float* low, const float* high) {
  const int height = std::ceil(with.height / with.voxel), climb = std::floor(with.climb / with.voxel);
  int columns, rows;
  rcCalcGridSize(low, high, with.cell, &columns, &rows);
  auto* solid = rcAllocHeightfield();
  auto* floors = rcAllocCompactHeightfield();
  std::vector<unsigned char> areas(mesh.count);
  rcCreateHeightfield(context, *solid, columns, rows, low, high, with.cell, with.voxel);
  rcMarkWalkableTriangles(context, with.slope, mesh.vertices, mesh.points, mesh.indices, mesh.count, areas.data());
  rcRasterizeTriangles(context, mesh.vertices, mesh.points, mesh.indices, areas.data(), mesh.count, *solid, climb);
  rcFilterLowHangingWalkableObstacles(context, climb, *solid);
  rcFilterLedgeSpans(context, height, climb, *solid);
  rcFilterWalkableLowHeightSpans(context, height, *solid);
  rcBuildCompactHeightfield(context, height, climb, *solid, *floors);
  rcErodeWalkableArea(context, std::ceil(with.radius / with.cell), *floors);
  rcFreeHeightField(solid);
  return floors;
}

dtNavMesh* pack(const Settings& with, const rcPolyMesh& polygons, const rcPolyMeshDetail& detail,
                const Triangles& source) {
  dtNavMeshCreateParams tile{};
  const std::vector<float> radii(source.linkCount, 0.5f);
  const std::vector<unsigned short> flags(source.linkCount, 1);
  const std::vector<unsigned char> twoWay(source.linkCount, DT_OFFMESH_CON_BIDIR), areas(source.linkCount);
  tile.offMeshConVerts = source.links, tile.offMeshConCount = source.linkCount, tile.offMeshConRad = radii.data();
  tile.offMeshConFlags = flags.data(), tile.offMeshConDir = twoWay.data(), tile.offMeshConAreas = areas.data();
  tile.verts = polygons.verts, tile.vertCount = polygons.nverts, tile.nvp = polygons.nvp;
  tile.polys = polygons.polys, tile.polyCount = polygons.npolys;
  tile.polyAreas = polygons.areas, tile.polyFlags = polygons.flags;
  tile.detailMeshes = detail.meshes, tile.detailVerts = detail.verts, tile.detailTris = detail.tris;
  tile.detailVertsCount = detail.nverts, tile.detailTriCount = detail.ntris;
  tile.walkableHeight = with.height, tile.walkableRadius = with.radius, tile.walkableClimb = with.climb;
  tile.cs = with.cell, tile.ch = with.voxel, tile.buildBvTree = true;
  rcVcopy(tile.bmin, polygons.bmin), rcVcopy(tile.bmax, polygons.bmax);
  unsigned char* data;
  int bytes;
  if (!dtCreateNavMeshData(&tile, &data, &bytes)) return nullptr;
  dtNavMesh* mesh = dtAllocNavMesh();
  mesh->init(data, bytes, DT_TILE_FREE_DATA);
  return mesh;
}

dtNavMesh* buildWithin(const Settings& with, const Triangles& triangles, const float* low,
                       const float* high, int border) {
  rcContext context(false);
  auto* floors = findFloors(&context, with, triangles, low, high);
  auto* contours = rcAllocContourSet();
  auto* polygons = rcAllocPolyMesh();
  auto* detail = rcAllocPolyMeshDetail();
  rcBuildDistanceField(&context, *floors);
  rcBuildRegions(&context, *floors, border, kLeastRegion, kMergedRegion);
  rcBuildContours(&context, *floors, kEdgeError, kLongestEdge / with.cell, *contours);
  rcBuildPolyMesh(&context, *contours, kCorners, *polygons);
  rcBuildPolyMeshDetail(&context, *polygons, *floors, kDetailSpacing * with.cell, kDetailError * with.voxel, *detail);
  std::fill_n(polygons->flags, polygons->npolys, 1);
  dtNavMesh* mesh = pack(with, *polygons, *detail, triangles);
  rcFreeCompactHeightfield(floors), rcFreeContourSet(contours);
  rcFreePolyMesh(polygons), rcFreePolyMeshDetail(detail);
  return mesh;
}

}  // namespace

// All coordinates have y up.
extern "C" dtNavMeshQuery* build(const Settings* with, const float* vertices, int points,
                                 const int* triangles, int count) {
  float low[3], high[3];
  rcCalcBounds(vertices, points, low, high);
  dtNavMesh* mesh = buildWithin(*with, {vertices, points, triangles, count}, low, high, 0);
  if (!mesh) return nullptr;
  dtNavMeshQuery* query = dtAllocNavMeshQuery();
  query->init(mesh, kSearchNodes);
  return query;
}

// Builds one tile as RecastDemo's tiled sample does, and throws it away. Its box has the border.
extern "C" void build_tile(const Settings* with, const float* vertices, int points,
                           const int* triangles, int count, const float* box, int border) {
  dtFreeNavMesh(buildWithin(*with, {vertices, points, triangles, count}, box, box + 3, border));
}

// Its bytes, polygons and vertices.
extern "C" void measure(const dtNavMeshQuery* query, int* sizes) {
  const dtMeshTile* tile = query->getAttachedNavMesh()->getTile(0);
  sizes[0] = tile->dataSize, sizes[1] = tile->header->polyCount, sizes[2] = tile->header->vertCount;
}

extern "C" void draw(dtNavMeshQuery* query, int seed, float* points, int count) {
  const dtQueryFilter filter;
  dtPolyRef polygon;
  generator.seed(seed);
  const auto share = [] { return (generator() >> 8) / float(1 << 24); };
  for (int at = 0; at < count; ++at) query->findRandomPoint(&filter, share, &polygon, points + 3 * at);
}

// Moves each point to the nearest on the mesh, or makes it NaN if none is within reach.
extern "C" void snap(dtNavMeshQuery* query, const float* reach, float* points, int count) {
  const dtQueryFilter filter;
  for (float* point = points; point < points + 3 * count; point += 3) {
    dtPolyRef polygon = 0;
    float nearest[] = {NAN, NAN, NAN};
    query->findNearestPoly(point, reach, &filter, &polygon, nearest);
    rcVcopy(point, nearest);
  }
}

// Each pair gets room for kLongestPath corners, and a count that is 0 unless it reaches its goal.
extern "C" void route(dtNavMeshQuery* query, const float* reach, const float* pairs, int count,
                      float* corners, int* counts, double* seconds) {
  const dtQueryFilter filter;
  for (int pair = 0; pair < count; ++pair, pairs += 6, corners += 3 * kLongestPath) {
    const auto began = std::chrono::steady_clock::now();
    dtPolyRef path[kLongestPath], first = 0, last = 0;
    float start[3], goal[3];
    int length = counts[pair] = 0;
    query->findNearestPoly(pairs, reach, &filter, &first, start);
    query->findNearestPoly(pairs + 3, reach, &filter, &last, goal);
    if (first && last) query->findPath(first, last, start, goal, &filter, path, &length, kLongestPath);
    if (length && path[length - 1] == last)
      query->findStraightPath(start, goal, path, length, corners, nullptr, nullptr, counts + pair, kLongestPath);
    seconds[pair] = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  }
}
