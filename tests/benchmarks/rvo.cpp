// RVO2 with all of a step in C++, steered as in its own examples, for crowd_peers.py to call.
#include <cmath>
#include <random>
#include <vector>

#include "RVO.h"

using RVO::Vector2;

namespace {

struct Crowd {
  RVO::RVOSimulator simulator;
  std::vector<Vector2> goals;
  std::minstd_rand random;
  bool hasDoor;
};

// Through a door at the origin, if the goal is out of sight.
Vector2 target(const Crowd& crowd, size_t agent) {
  const Vector2 here = crowd.simulator.getAgentPosition(agent), goal = crowd.goals[agent];
  const float radius = crowd.simulator.getAgentRadius(agent);
  const bool isHidden = crowd.hasDoor && here.x() < 0 && !crowd.simulator.queryVisibility(here, goal, radius);
  return isHidden ? Vector2(0, 0) : goal;
}

}  // namespace

// A wall is its centre and its size.
extern "C" Crowd* build(const Vector2* starts, const Vector2* goals, int count, const Vector2* walls,
                        int wallCount, float radius, float speed, float horizon, bool hasDoor) {
  auto* crowd = new Crowd{{}, {goals, goals + count}, {}, hasDoor};
  crowd->simulator.setAgentDefaults(5, 10, horizon, horizon, radius, speed);
  for (int agent = 0; agent < count; ++agent) crowd->simulator.addAgent(starts[agent]);
  for (int wall = 0; wall < wallCount; ++wall) {
    const Vector2 centre = walls[2 * wall], half = walls[2 * wall + 1] / 2, other(half.x(), -half.y());
    crowd->simulator.addObstacle({centre - half, centre + other, centre + half, centre - other});
  }
  crowd->simulator.processObstacles();
  return crowd;
}

extern "C" void step(Crowd* crowd, float seconds, Vector2* positions) {
  auto& simulator = crowd->simulator;
  std::uniform_real_distribution<float> noise(-1e-4, 1e-4);
  for (size_t agent = 0; agent < crowd->goals.size(); ++agent) {
    const Vector2 way = target(*crowd, agent) - simulator.getAgentPosition(agent);
    const float scale = std::min(simulator.getAgentMaxSpeed(agent) / (RVO::abs(way) + 1e-9f), 1 / seconds);
    simulator.setAgentPrefVelocity(agent, way * scale + Vector2(noise(crowd->random), noise(crowd->random)));
  }
  simulator.setTimeStep(seconds);
  simulator.doStep();
  for (size_t agent = 0; agent < crowd->goals.size(); ++agent) positions[agent] = simulator.getAgentPosition(agent);
}

// RVO2 cannot remove an agent, so it is parked far away.
extern "C" void take_out(Crowd* crowd, int agent) {
  crowd->goals[agent] = Vector2(1000 + 10 * agent, 1000);
  crowd->simulator.setAgentPosition(agent, crowd->goals[agent]);
}

extern "C" void destroy(Crowd* crowd) { delete crowd; }
