"""Unreal: the collision profiles in DefaultEngine.ini, which lists changes to the engine's own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import NamedTuple

from ....core.errors import TussockError
from ....core.messages import listed, quoted
from ...model.groups import MAX_GROUPS
from ...model.layers import Layers
from .. import decoding
from . import text, unreal_values
from .unreal_values import Struct

FILE = "DefaultEngine.ini"

_SECTION = "/Script/Engine.CollisionProfile"
# A pair gets the weaker of its two responses.
_IGNORE, _OVERLAP, _BLOCK = range(3)
_RESPONSES = {"ecr_ignore": _IGNORE, "ecr_overlap": _OVERLAP, "ecr_block": _BLOCK}
_OBJECT_TYPES = "worldstatic worlddynamic pawn physicsbody vehicle destructible"
_OLD_CHANNELS = {
    "static": "worldstatic",
    "dynamic": "worlddynamic",
    "vehiclemovement": "vehicle",
    "pawnmovement": "pawn",
}
_OFF, _QUERIES, _BOTH = "nocollision", "queryonly", "queryandphysics"


class _Profile(NamedTuple):
    """A collision profile. Unreal ignores case, so every field but `name` is in lower case."""

    name: str
    enabled: str
    channel: str
    responses: Mapping[str, int]


def _stock(
    name: str, enabled: str, channel: str, ignores: str = "", overlaps: str = ""
) -> _Profile:
    responses = dict.fromkeys(ignores.split(), _IGNORE) | dict.fromkeys(overlaps.split(), _OVERLAP)
    return _Profile(name, enabled, channel, responses)


# The engine's own profiles, without their responses to traces.
_STOCK = (
    _stock("NoCollision", _OFF, "worldstatic"),
    _stock("BlockAll", _BOTH, "worldstatic"),
    _stock("OverlapAll", _QUERIES, "worldstatic", overlaps=_OBJECT_TYPES),
    _stock("BlockAllDynamic", _BOTH, "worlddynamic"),
    _stock("OverlapAllDynamic", _QUERIES, "worlddynamic", overlaps=_OBJECT_TYPES),
    _stock("IgnoreOnlyPawn", _QUERIES, "worlddynamic", "pawn vehicle"),
    _stock("OverlapOnlyPawn", _QUERIES, "worlddynamic", overlaps="pawn vehicle"),
    _stock("Pawn", _BOTH, "pawn"),
    _stock("Spectator", _QUERIES, "pawn", _OBJECT_TYPES.removeprefix("worldstatic")),
    _stock("CharacterMesh", _QUERIES, "pawn", "pawn vehicle"),
    _stock("PhysicsActor", _BOTH, "physicsbody"),
    _stock("Destructible", _BOTH, "destructible"),
    _stock("InvisibleWall", _BOTH, "worldstatic"),
    _stock("InvisibleWallDynamic", _BOTH, "worlddynamic"),
    _stock("Trigger", _QUERIES, "worlddynamic", overlaps=_OBJECT_TYPES),
    _stock("Ragdoll", _BOTH, "physicsbody", "pawn"),
    _stock("Vehicle", _BOTH, "vehicle"),
    _stock("UI", _QUERIES, "worlddynamic", overlaps=_OBJECT_TYPES),
)


@dataclass
class _Project:
    stock: dict[str, _Profile] = field(default_factory=lambda: {p.name.lower(): p for p in _STOCK})
    added: dict[str, _Profile] = field(default_factory=dict)
    edits: dict[str, dict[str, int]] = field(default_factory=dict)
    channels: dict[str, int] = field(default_factory=dict)
    old_channels: dict[str, str] = field(default_factory=lambda: dict(_OLD_CHANNELS))
    successors: dict[str, str] = field(default_factory=dict)

    def take(self, sign: str, key: str, value: str) -> None:
        if key == "profiles" and sign == "!":
            self.stock, self.added = {}, {}
        elif sign != "!" and key in ("profiles", "editprofiles", "defaultchannelresponses"):
            self._take_named(sign, key, unreal_values.parse(value))
        elif sign not in ("!", "-") and key in ("profileredirects", "collisionchannelredirects"):
            old, new = map(unreal_values.parse(value).word, ("OldName", "NewName"))
            if key == "profileredirects":
                self.successors[old] = new
            else:
                self.old_channels[old.lower()] = new.lower()

    def profiles(self) -> list[_Profile]:
        known = {*_OBJECT_TYPES.split(), *self.channels}

        def current(channel: str) -> str:
            return channel if channel in known else self.old_channels.get(channel, channel)

        found = []
        for key, profile in (self.stock | self.added).items():
            given = {**profile.responses, **self.edits.get(key, {})}
            responses = self.channels | {current(channel): each for channel, each in given.items()}
            found.append(profile._replace(channel=current(profile.channel), responses=responses))
        return found

    def _take_named(self, sign: str, key: str, entry: Struct) -> None:
        name = entry.word("Name")
        if not name.strip():
            raise ValueError("it has no Name")
        known = name.lower()
        if sign == "-":
            # The editor takes out the engine's line and adds the project's, which must stay.
            if key != "profiles":
                (self.edits if key == "editprofiles" else self.channels).pop(known, None)
            elif not self.stock.pop(known, None):
                self.added.pop(known, None)
        elif key == "defaultchannelresponses":
            self.channels[known] = _response(entry, "DefaultResponse")
        elif key == "editprofiles":
            self.edits.setdefault(known, {}).update(_responses(entry))
        else:
            enabled, channel = entry.word("CollisionEnabled", _OFF), entry.word("ObjectTypeName")
            self.added[known] = _Profile(name, enabled.lower(), channel.lower(), _responses(entry))


def parse(data: bytes, file_name: str) -> Layers:
    source = text.read(data, file_name, f"Choose the project's Config/{FILE}.")
    entries, project, notes = text.section(_continued(source.lines), _SECTION), _Project(), []
    if entries is None:
        if file_name.lower() != FILE.lower():
            raise TussockError(f"{file_name} has no [{_SECTION}]. Choose Config/{FILE}.")
        notes.append(f"{file_name} changes no profile, so these are the engine's own.")
    for line, key, value in entries or ():
        sign = key[:1] if key[:1] in "+-.!" else ""
        try:
            project.take(sign, key.removeprefix(sign).lower(), value)
        except ValueError as error:
            raise TussockError(
                f"Line {line} of {file_name} is damaged: {error}. Mend it, or save Unreal's "
                "collision settings again."
            ) from None
    profiles = project.profiles()
    if not 0 < len(profiles) <= MAX_GROUPS:
        raise TussockError(
            f"{file_name} has {len(profiles):,} collision profiles, and a filter word has room "
            f"for 1 to {MAX_GROUPS} groups. Import a copy with only the profiles that levels use."
        )
    outcomes = {
        (a.name, b.name): min(_towards(a, b), _towards(b, a))
        for a, b in combinations_with_replacement(profiles, 2)
    }
    ignored = {frozenset(pair) for pair, outcome in outcomes.items() if outcome != _BLOCK}
    notes += _losses(profiles, [pair for pair, each in outcomes.items() if each == _OVERLAP])
    bits = dict.fromkeys(profile.name for profile in profiles)
    notes += decoding.doubts(file_name, source.is_guess, bits)
    return Layers("Unreal", bits, ignored, notes, project.successors)


def _continued(lines: list[str]) -> list[str]:
    """Joins each line that ends in a backslash to the next. Blank lines keep the numbering."""
    joined, held = [], list[str]()
    for line in lines:
        held.append(line.strip().rstrip("\\"))
        if not (line.rstrip().endswith("\\") and "(" in held[0]):
            joined += ["".join(held), *[""] * (len(held) - 1)]
            held = []
    return [*joined, "".join(held)]


def _towards(profile: _Profile, other: _Profile) -> int:
    strongest = {_OFF: _IGNORE, "probeonly": _OVERLAP}.get(profile.enabled, _BLOCK)
    return min(strongest, profile.responses.get(other.channel, _BLOCK))


def _responses(entry: Struct) -> dict[str, int]:
    given = entry.structs("CustomResponses")
    return {each.word("Channel").lower(): _response(each, "Response") for each in given}


def _response(entry: Struct, key: str) -> int:
    """Reads a response. Unreal omits the default, which is Block."""
    word = entry.word(key, "ECR_Block")
    if word.lower() not in _RESPONSES:
        raise ValueError(f"{word!r:.40} is not ECR_Ignore, ECR_Overlap or ECR_Block")
    return _RESPONSES[word.lower()]


def _losses(profiles: list[_Profile], overlaps: list[tuple[str, str]]) -> list[str]:
    notes = []
    if overlaps:
        pairs = listed([f'"{first}" with "{second}"' for first, second in overlaps])
        notes.append(
            f"Overlap becomes Ignore between solids: {pairs}. For a group that holds only "
            "triggers, set those pairs to Collide so that they fire."
        )
    if names := [profile.name for profile in profiles if profile.enabled == _QUERIES]:
        notes.append(
            f"Query Only in Unreal, but they block here as a sweep would: {quoted(names)}."
        )
    return [*notes, "Responses to traces are not read. Set a collider's query groups for those."]
