// Prints what the exported header does. The input has a shape on each line: trigger, four words.
#include <cstdio>
#include <vector>

#include "level.h"
#include "level.h"

using namespace physx;

#ifdef SDK_LAYOUT
// The SDK's library is not at hand, so this stands where its table would be.
static int table[32][32];
void physx::PxSetGroupCollisionFlag(const PxU16 a, const PxU16 b, const bool enable) {
  table[a][b] = table[b][a] = enable ? 2 : 1;
}
#endif

static void printText(const char* text) {
  for (; *text; ++text) std::printf("%02x", static_cast<unsigned>(*text) & 0xFFu);
}

int main() {
  for (PxU32 bit = 0; bit < 32; ++bit) {
    const tussock::Group group = static_cast<tussock::Group>(bit);
    const PxFilterData data = tussock::simulationData(group);
    printText(tussock::kGroupNames[bit]);
    std::printf(" %u %u %u %u", data.word0, data.word1, data.word2, data.word3);
    std::printf(" %u\n", tussock::queryData(tussock::bit(group)).word0);
  }
#ifdef SDK_LAYOUT
  tussock::setUpGroups();
  for (const auto& row : table) {
    for (int cell : row) std::printf("%s ", cell == 2 ? "collide" : cell == 1 ? "ignore" : "unset");
  }
#else
  const PxSimulationFilterShader shader = tussock::filterShader;
  std::vector<PxFilterData> shapes;
  std::vector<PxFilterObjectAttributes> attributes;
  unsigned trigger, a, b, c, d;
  while (std::scanf("%u %u %u %u %u", &trigger, &a, &b, &c, &d) == 5) {
    shapes.emplace_back(a, b, c, d);
    attributes.push_back(PxFilterObjectType::eRIGID_DYNAMIC | (trigger ? PxFilterObjectFlag::eTRIGGER : 0));
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      PxPairFlags flags;
      const PxFilterFlags result =
          shader(attributes[i], shapes[i], attributes[j], shapes[j], flags, nullptr, 0);
      const PxPairFlags notify = PxPairFlag::eCONTACT_DEFAULT | PxPairFlag::eNOTIFY_TOUCH_FOUND;
      std::printf("%s ", result == PxFilterFlag::eKILL ? "kill"
                       : result == PxFilterFlag::eSUPPRESS ? "suppress"
                       : flags == PxPairFlag::eTRIGGER_DEFAULT ? "trigger"
                       : flags == PxPairFlag::eCONTACT_DEFAULT ? "collide"
                       : flags == notify ? "notify" : "other");
    }
  }
#endif
}
