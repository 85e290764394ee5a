// DetourCrowd on one square polygon, at its demo's lowest quality, for crowd_peers.py to call.
#include <algorithm>

#include "DetourCrowd.h"
#include "DetourNavMesh.h"
#include "DetourNavMeshBuilder.h"

namespace {

dtNavMesh* square(float half) {
  const unsigned short side = 1000, none = 0xffff, flags = 1;
  const unsigned short corners[] = {0, 0, 0, 0, 0, side, side, 0, side, side, 0, 0};
  const unsigned short polygon[] = {0, 1, 2, 3, none, none, none, none};
  const unsigned char area = 0;
  dtNavMeshCreateParams params{};
  params.verts = corners, params.vertCount = 4;
  params.polys = polygon, params.polyFlags = &flags, params.polyAreas = &area;
  params.polyCount = 1, params.nvp = 4;
  params.bmin[0] = params.bmin[2] = -half, params.bmax[0] = params.bmax[2] = half, params.bmax[1] = 2;
  params.cs = 2 * half / side, params.ch = 0.2, params.walkableHeight = 2, params.walkableClimb = 1;
  unsigned char* data;
  int size;
  dtCreateNavMeshData(&params, &data, &size);
  dtNavMesh* mesh = dtAllocNavMesh();
  mesh->init(data, size, DT_TILE_FREE_DATA);
  return mesh;
}

}  // namespace

extern "C" dtCrowd* build(const float* starts, const float* goals, int count, float half, float radius,
                          float speed) {
  dtCrowd* crowd = dtAllocCrowd();
  dtNavMesh* mesh = square(half);
  crowd->init(count, radius, mesh);
  dtObstacleAvoidanceParams low = *crowd->getObstacleAvoidanceParams(0);
  low.velBias = 0.5, low.adaptiveDivs = 5, low.adaptiveRings = 2, low.adaptiveDepth = 1;
  crowd->setObstacleAvoidanceParams(0, &low);
  dtCrowdAgentParams params{};
  params.radius = radius, params.height = 2, params.maxAcceleration = 8, params.maxSpeed = speed;
  params.collisionQueryRange = 5, params.pathOptimizationRange = 30 * radius;
  params.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OBSTACLE_AVOIDANCE;
  const dtPolyRef ground = mesh->getPolyRefBase(mesh->getTileAt(0, 0, 0));
  for (int k = 0; k < count; ++k) {
    const float start[] = {starts[2 * k], 0, starts[2 * k + 1]}, goal[] = {goals[2 * k], 0, goals[2 * k + 1]};
    crowd->requestMoveTarget(crowd->addAgent(start, &params), ground, goal);
  }
  return crowd;
}

extern "C" void step(dtCrowd* crowd, float seconds, float* positions) {
  crowd->update(seconds, nullptr);
  for (int k = 0; k < crowd->getAgentCount(); ++k) {
    positions[2 * k] = crowd->getAgent(k)->npos[0], positions[2 * k + 1] = crowd->getAgent(k)->npos[2];
  }
}

extern "C" void destroy(dtCrowd* crowd) { dtFreeCrowd(crowd); }
