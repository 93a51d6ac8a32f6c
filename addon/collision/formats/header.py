"""Writes the C++ header: the groups, their masks, and the filter that matches a layout."""

from __future__ import annotations

from string import Template

from ..model.groups import MAX_GROUPS, GroupMatrix
from . import identifiers

FORMAT_VERSION = 1
IGNORED_PAIRS = ("suppress", "kill")

FIRST_WORDS = b"// Written by Tussock"

_SDK_INCLUDE = "#include <extensions/PxDefaultSimulationFilterShader.h>\n"

_FRAME = Template("""\
// Written by Tussock for the "$layout" layout. Edit the groups in Blender, not here.
// SPDX-License-Identifier: MIT
#pragma once

#include <PxFiltering.h>
$includes
namespace tussock {

const physx::PxU32 kFormatVersion = $version;

// Each value is the index of the group's bit.
enum class Group : physx::PxU32 {
$enumerators
};

// By bit. Names are UTF-8, and null where a bit is free.
const char* const kGroupNames[32] = {
$names
};

const physx::PxU32 kCollideMasks[32] = {
$collide_masks
};

const physx::PxU32 kNotifyMasks[32] = {
$notify_masks
};

constexpr physx::PxU32 bit(Group group) { return physx::PxU32(1) << physx::PxU32(group); }

// For a shape, the groups that it counts as. For a ray, those to hit: zero would hit everything.
inline physx::PxFilterData queryData(physx::PxU32 groups) {
  return physx::PxFilterData(groups, 0, 0, 0);
}

$filter
}  // namespace tussock
""")

_SHADER = Template("""\
// Give this to PxSceneDesc::filterShader.
inline physx::PxFilterFlags filterShader(
    physx::PxFilterObjectAttributes attributes0, physx::PxFilterData a,
    physx::PxFilterObjectAttributes attributes1, physx::PxFilterData b,
    physx::PxPairFlags& pairFlags, const void*, physx::PxU32) {
$gate  if (physx::PxFilterObjectIsTrigger(attributes0) ||
      physx::PxFilterObjectIsTrigger(attributes1)) {
    pairFlags = physx::PxPairFlag::eTRIGGER_DEFAULT;
    return physx::PxFilterFlag::eDEFAULT;
  }
  pairFlags = physx::PxPairFlag::eCONTACT_DEFAULT;
  if ((a.word0 & b.$word) && (b.word0 & a.$word)) {
    pairFlags |= physx::PxPairFlag::eNOTIFY_TOUCH_FOUND;
  }
  return physx::PxFilterFlag::eDEFAULT;
}
""")

_GATE = Template("""\
  if (!(a.word0 & b.word1) || !(b.word0 & a.word1)) {
    return physx::PxFilterFlag::$flag;
  }
""")

_DATA = {
    "mask": """\
// For a shape that the game makes. `ignored` has the bits of groups that it alone ignores.
inline physx::PxFilterData simulationData(
    Group group, physx::PxU32 ignored = 0, physx::PxU32 user = 0) {
  const physx::PxU32 index = physx::PxU32(group);
  return physx::PxFilterData(
      bit(group), kCollideMasks[index] & ~ignored, kNotifyMasks[index] & ~ignored, user);
}

""",
    "notify": """\
// For a shape that the game makes. Every solid pair collides: the masks only ask for reports.
inline physx::PxFilterData simulationData(Group group) {
  return physx::PxFilterData(bit(group), kNotifyMasks[physx::PxU32(group)], 0, 0);
}

""",
    "sdk": """\
// For a shape that the game makes.
inline physx::PxFilterData simulationData(Group group) {
  return physx::PxFilterData(physx::PxU32(group), 0, 0, 0);
}

// Call this once, and give PxDefaultSimulationFilterShader to PxSceneDesc::filterShader.
inline void setUpGroups() {
  for (physx::PxU16 a = 0; a < 32; ++a) {
    for (physx::PxU16 b = 0; b <= a; ++b) {
      physx::PxSetGroupCollisionFlag(a, b, ((kCollideMasks[a] >> b) & 1) != 0);
    }
  }
}
""",
}


def text(table: GroupMatrix, layout: str, ignored_pairs: str) -> str:
    names = {group.bit: identifiers.literal(group.name) for group in table.groups}
    enumerators = sorted(identifiers.of_groups(table).items())
    gate = _GATE.substitute(flag=f"e{ignored_pairs.upper()}")
    shaders = {
        "mask": _SHADER.substitute(gate=gate, word="word2"),
        "notify": _SHADER.substitute(gate="", word="word1"),
        "sdk": "",
    }
    return _FRAME.substitute(
        layout=layout,
        includes=_SDK_INCLUDE if layout == "sdk" else "",
        version=FORMAT_VERSION,
        enumerators="\n".join(f"  {identifier} = {bit}," for bit, identifier in enumerators),
        names="\n".join(f"  {names.get(bit, 'nullptr')}," for bit in range(max(names) + 1)),
        collide_masks=_words(table.collide_masks),
        notify_masks=_words(table.notify_masks),
        filter=_DATA[layout] + shaders[layout],
    )


def losses(layout: str, ignored_pairs: str) -> list[str]:
    if (layout, ignored_pairs) == ("sdk", "kill"):
        return ["The sdk layout cannot kill a pair: PhysX's own shader always suppresses."]
    return []


def _words(masks: dict[int, int]) -> str:
    words = [f"0x{masks.get(bit, 0):08X}u," for bit in range(MAX_GROUPS)]
    return "\n".join("  " + " ".join(words[at : at + 4]) for at in range(0, MAX_GROUPS, 4))
