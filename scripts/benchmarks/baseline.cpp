// The referee's tick as the original package describes it, on liboctomap: the baseline of geometry.py.
// Usage: baseline sight|tick MAP.bt POSITIONS NODES COMM_RANGE
// POSITIONS holds doubles, [tick][node][xyz]; the last two nodes are the AGV and the base.
// Prints the CPU seconds of all ticks and the number of obstructed pairs, then counts that keep the work alive.
#include <octomap/OcTree.h>

#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>
#include <vector>

using octomap::OcTree;
using octomap::point3d;

constexpr double kCollisionRadius = 0.15, kMinObstacleZ = 0.3;

static bool obstructed(const OcTree& tree, const point3d& from, const point3d& to) {
  const point3d step = to - from;
  point3d hit;
  return tree.castRay(from, step, hit, /*ignoreUnknownCells=*/true, step.norm());
}

static bool near_obstacle(const OcTree& tree, const point3d& uav) {
  const double reach = kCollisionRadius, step = tree.getResolution();
  for (double dx = -reach; dx <= reach; dx += step)
    for (double dy = -reach; dy <= reach; dy += step)
      for (double dz = -reach; dz <= reach; dz += step) {
        if (uav.z() + dz <= kMinObstacleZ || dx * dx + dy * dy + dz * dz > reach * reach) continue;
        const auto* node = tree.search(uav.x() + dx, uav.y() + dy, uav.z() + dz);
        if (node && tree.isNodeOccupied(node)) return true;
      }
  return false;
}

static int count_components(const std::vector<char>& linked, int nodes) {
  std::vector<char> seen(nodes);
  std::vector<int> open;
  int components = 0;
  for (int first = 0; first < nodes; ++first) {
    if (seen[first]) continue;
    ++components;
    seen[first] = true;
    open.push_back(first);
    while (!open.empty()) {
      const int node = open.back();
      open.pop_back();
      for (int other = 0; other < nodes; ++other)
        if (linked[node * nodes + other] && !seen[other]) {
          seen[other] = true;
          open.push_back(other);
        }
    }
  }
  return components;
}

int main(int argc, char** argv) {
  OcTree tree(1.0);
  if (argc != 6 || !tree.readBinary(argv[2])) return 2;
  const bool whole_tick = std::string(argv[1]) == "tick";
  const int nodes = std::stoi(argv[4]);
  const double comm_range = std::stod(argv[5]);
  std::vector<point3d> positions;
  std::ifstream file(argv[3], std::ios::binary);
  for (double xyz[3]; file.read(reinterpret_cast<char*>(xyz), sizeof xyz);)
    positions.emplace_back(xyz[0], xyz[1], xyz[2]);

  long blocked = 0, crashes = 0, components = 0;
  std::vector<char> linked(nodes * nodes);
  const std::clock_t began = std::clock();
  for (size_t first = 0; first + nodes <= positions.size(); first += nodes) {
    const point3d* at = &positions[first];
    for (int a = 0; a < nodes; ++a)
      for (int b = a + 1; b < nodes; ++b) {
        const bool cut = obstructed(tree, at[a], at[b]);
        blocked += cut;
        if (whole_tick) linked[a * nodes + b] = linked[b * nodes + a] = !cut && at[a].distance(at[b]) <= comm_range;
      }
    if (!whole_tick) continue;
    for (int uav = 0; uav < nodes - 2; ++uav) crashes += near_obstacle(tree, at[uav]);
    components += count_components(linked, nodes);
  }
  std::printf("%.9f %ld %ld %ld\n", double(std::clock() - began) / CLOCKS_PER_SEC, blocked, crashes, components);
}
