// DetourCrowd and RVO2 on a Recast navmesh, for scene_peers.py to call. All coordinates have y up.
#include "DetourCrowd.h"
#include "RVO.h"
#include "recast_level.cpp"

namespace {

constexpr float kReach[] = {1, 1, 1}, kRepathSeconds = 0.25f;

struct Body {
  float start[3], goal[3], radius, speed, acceleration;
};

// RVO2 finds no paths, so each agent heads for the next corner of Detour's, and asks again often.
struct Steered {
  RVO::RVOSimulator simulator;
  dtNavMeshQuery* query;
  std::vector<Body> bodies;
  std::vector<std::vector<RVO::Vector2>> paths;
  float age = kRepathSeconds;
};

std::vector<RVO::Vector2> pathFrom(const Steered& crowd, RVO::Vector2 here, const Body& body) {
  const float pair[] = {here.x(), 0, here.y(), body.goal[0], body.goal[1], body.goal[2]};
  float corners[3 * kLongestPath];
  int count;
  double seconds;
  route(crowd.query, kReach, pair, 1, corners, &count, &seconds);
  std::vector<RVO::Vector2> path{{body.goal[0], body.goal[2]}};
  for (int k = count - 2; k > 0; --k) path.emplace_back(corners[3 * k], corners[3 * k + 2]);
  return path;
}

}  // namespace

extern "C" dtNavMeshQuery* build_linked(const Settings* with, const float* vertices, int points,
                                        const int* triangles, int count, const float* links, int linkCount) {
  float low[3], high[3];
  rcCalcBounds(vertices, points, low, high);
  high[1] += with->height;
  dtNavMeshQuery* query = dtAllocNavMeshQuery();
  query->init(buildWithin(*with, {vertices, points, triangles, count, links, linkCount}, low, high, 0), kSearchNodes);
  return query;
}

// As RecastDemo's crowd tool sets it up, at its highest quality.
extern "C" dtCrowd* start_detour(dtNavMeshQuery* query, const Body* bodies, int count, float widest) {
  dtCrowd* crowd = dtAllocCrowd();
  crowd->init(count, widest, const_cast<dtNavMesh*>(query->getAttachedNavMesh()));
  dtObstacleAvoidanceParams high = *crowd->getObstacleAvoidanceParams(0);
  high.velBias = 0.5, high.adaptiveDivs = 7, high.adaptiveRings = 3, high.adaptiveDepth = 3;
  crowd->setObstacleAvoidanceParams(0, &high);
  for (const Body* body = bodies; body < bodies + count; ++body) {
    dtCrowdAgentParams params{};
    params.radius = body->radius, params.height = 1.8, params.maxSpeed = body->speed;
    params.maxAcceleration = body->acceleration;
    params.collisionQueryRange = 12 * body->radius, params.pathOptimizationRange = 30 * body->radius;
    params.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OBSTACLE_AVOIDANCE | DT_CROWD_OPTIMIZE_VIS |
                         DT_CROWD_OPTIMIZE_TOPO;
    dtPolyRef polygon;
    float goal[3];
    query->findNearestPoly(body->goal, kReach, crowd->getFilter(0), &polygon, goal);
    crowd->requestMoveTarget(crowd->addAgent(body->start, &params), polygon, goal);
  }
  return crowd;
}

extern "C" void step_detour(dtCrowd* crowd, float seconds, float* positions) {
  crowd->update(seconds, nullptr);
  for (int k = 0; k < crowd->getAgentCount(); ++k) rcVcopy(positions + 3 * k, crowd->getAgent(k)->npos);
}

// A wall is its four corners, anticlockwise in x and z.
extern "C" Steered* start_rvo(dtNavMeshQuery* query, const Body* bodies, int count, const RVO::Vector2* walls,
                              int wallCount, float horizon) {
  auto* crowd = new Steered{{}, query, {bodies, bodies + count}};
  crowd->paths.resize(count);
  for (const Body& body : crowd->bodies)
    crowd->simulator.addAgent({body.start[0], body.start[2]}, 5, 10, horizon, 0.15f, body.radius, body.speed);
  for (int wall = 0; wall < wallCount; ++wall) crowd->simulator.addObstacle({walls + 4 * wall, walls + 4 * wall + 4});
  crowd->simulator.processObstacles();
  return crowd;
}

extern "C" void step_rvo(Steered* crowd, float seconds, float* positions) {
  auto& simulator = crowd->simulator;
  std::uniform_real_distribution<float> noise(-1e-2, 1e-2);
  const bool isDue = (crowd->age += seconds) >= kRepathSeconds;
  if (isDue) crowd->age = 0;
  for (size_t agent = 0; agent < crowd->bodies.size(); ++agent) {
    const Body& body = crowd->bodies[agent];
    const RVO::Vector2 here = simulator.getAgentPosition(agent);
    auto& path = crowd->paths[agent];
    if (isDue) path = pathFrom(*crowd, here, body);
    while (path.size() > 1 && RVO::abs(path.back() - here) < body.radius / 2 + body.speed * seconds) path.pop_back();
    const RVO::Vector2 way = path.back() - here;
    const float scale = std::min(body.speed / (RVO::abs(way) + 1e-9f), 1 / seconds);
    simulator.setAgentPrefVelocity(agent, way * scale + RVO::Vector2(noise(generator), noise(generator)));
  }
  simulator.setTimeStep(seconds);
  simulator.doStep();
  for (size_t agent = 0; agent < crowd->bodies.size(); ++agent, positions += 3)
    positions[0] = simulator.getAgentPosition(agent).x(), positions[1] = 0, positions[2] = simulator.getAgentPosition(agent).y();
}
