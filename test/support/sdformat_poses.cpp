// Usage: sdformat_poses MODELS_FOLDER WORLD.sdf...
// Prints where libsdformat puts each model and collision: the world's number, the name, and 3 rows of its matrix.
#include <cstdio>
#include <ignition/math/Matrix4.hh>
#include <sdf/Collision.hh>
#include <sdf/Link.hh>
#include <sdf/Model.hh>
#include <sdf/ParserConfig.hh>
#include <sdf/Root.hh>
#include <sdf/World.hh>
#include <stdexcept>

using Pose = ignition::math::Pose3d;

static void require(const sdf::Errors &errors) {
  if (!errors.empty()) throw std::runtime_error(errors[0].Message());
}

template <class Part>
static Pose show(int world, const Part &part, const Pose &parent, const std::string &frame) {
  Pose pose;
  require(part.SemanticPose().Resolve(pose, frame));
  pose = parent * pose;
  const ignition::math::Matrix4d matrix(pose);
  std::printf("%d %s", world, part.Name().c_str());
  for (int cell = 0; cell < 12; ++cell) std::printf(" %.9f", matrix(cell / 4, cell % 4));
  std::printf("\n");
  return pose;
}

static void walk(int world, const sdf::Model &model, const Pose &parent) {
  const Pose pose = show(world, model, parent, "");
  for (uint64_t nested = 0; nested < model.ModelCount(); ++nested) walk(world, *model.ModelByIndex(nested), pose);
  for (uint64_t link = 0; link < model.LinkCount(); ++link) {
    const sdf::Link &holder = *model.LinkByIndex(link);
    for (uint64_t each = 0; each < holder.CollisionCount(); ++each) {
      show(world, *holder.CollisionByIndex(each), pose, "__model__");
    }
  }
}

int main(int count, char **words) {
  sdf::ParserConfig &config = sdf::ParserConfig::GlobalConfig();  // nested includes consult no other
  config.AddURIPath("model://", words[1]);
  for (int word = 2; word < count; ++word) {
    sdf::Root root;
    require(root.Load(words[word], config));
    const sdf::World &world = *root.WorldByIndex(0);
    for (uint64_t model = 0; model < world.ModelCount(); ++model) walk(word - 2, *world.ModelByIndex(model), Pose());
  }
}
