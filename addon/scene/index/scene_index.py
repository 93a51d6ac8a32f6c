"""One view layer's index, brought up to date by reading only what changed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

from ...blender import limits, lookup
from ...blender.progress import on_cursor
from ...spatial.top_level import Block, Placements
from ..instances import alike, edited, posed
from ..instances.contents import Reading
from ..instances.from_arrays import DirectReader, NeedsListingError, in_world
from ..instances.from_depsgraph import read_listed
from ..meshes import MeshSource
from ..parts import Display, PartReader
from . import tracking, visibility
from .materials import MaterialLibrary
from .records import Prototype, Prototypes, Record, make_alike, make_record
from .tracking import DirtySet
from .visibility import Member, Presence

_revisions = count()


class Index:
    """The data that queries search, keyed by the `session_uid` of each row's owner object.

    `revision` changes whenever the rows change, and no two indexes ever have the same revision.
    """

    def __init__(self) -> None:
        self.revision = next(_revisions)
        self.members: dict[int, Member] = {}
        self.in_front: set[int] = set()
        self.records: dict[int, Record] = {}
        self.placements = Placements()
        self.prototypes = Prototypes()
        self.materials = MaterialLibrary()

    def prototype_at(self, row: int) -> Prototype:
        return self.prototypes.by_serial[self.placements.prototypes.item(row)]


class SceneIndex(Index):
    """An index whose owners are the objects of a view layer."""

    def __init__(self, depsgraph: Any) -> None:
        super().__init__()
        self.scene: int = depsgraph.scene.session_uid
        self.watch = tracking.watch(depsgraph.as_pointer())
        self.instance_count = 0
        # The error message, while the scene in its present state cannot be read.
        self.refusal = ""
        # The remaining steps of an update. Until they have run, nothing else may use the index.
        self.unfinished: Iterator[float] | None = None
        # The remaining steps of building the main tree, which a query does at once if it must.
        self.settling: Iterator[float] | None = None
        # What an update that was broken off leaves to the next one.
        self._unread: set[int] = set()
        self._unwritten: dict[int, Block | None] = {}
        self._parts = PartReader()
        self._depends_on: dict[int, frozenset[int]] = {}

    def surfaces(self) -> list[MeshSource]:
        """Returns each distinct mesh that has faces."""
        shared = (prototype.surface for prototype in self.prototypes.by_serial.values())
        return list(dict.fromkeys(filter(None, shared)))

    def used_materials(self) -> set[int]:
        return {uid for each in self.prototypes.by_serial.values() for uid in each.materials} - {0}

    def refreshing(self, depsgraph: Any, changes: DirtySet) -> Iterator[float]:
        """Reads the changes in short steps, and yields the progress.

        After any step, another update may take its place.
        """
        changes.membership |= bool(self._unread or self._unwritten)
        if changes.everything:
            self._parts, self.materials = PartReader(), MaterialLibrary()
        self.materials.apply(changes, depsgraph.scene.render.engine)
        self._parts.start_pass()
        for uid in changes.reshaped:
            self._parts.forget(uid)

        changed = lookup.objects.many(changes.objects)
        changes.membership |= changes.everything or self._any_appeared(changed, depsgraph)
        if changes.everything:
            self.members = visibility.members(depsgraph)
        elif changes.membership:
            changed |= lookup.objects.many(self._update_members(depsgraph))
        stale = set(self.members) if changes.everything else self._affected_by(changed, changes)
        stale |= self._unread & self.members.keys()
        gone = self.records.keys() - self.members.keys() if changes.membership else set()
        self._unread = stale | gone
        if self._unread or self._unwritten:
            yield 0.0
            yield from self._read(depsgraph, lookup.objects.many(stale), gone, changes.membership)
        if changes.membership:
            self._parts.keep_only(set(self.members).union(*set(self._depends_on.values())))
            self.materials.keep_only(self.used_materials())

    def _any_appeared(self, changed: dict[int, Any], depsgraph: Any) -> bool:
        """Returns whether a changed object was shown or hidden.

        Animated visibility does this without a change of membership being reported.
        """
        now = {
            obj.session_uid for obj in visibility.visible(changed.values(), depsgraph.view_layer)
        }
        known = changed.keys() & self.members.keys()
        return now != {uid for uid in known if self.members[uid].presence is Presence.SHOWN}

    def _update_members(self, depsgraph: Any) -> set[int]:
        """Reads the members again, and returns the uids that were added, removed or changed."""
        old, self.members = self.members, visibility.members(depsgraph)
        return {uid for uid, _ in old.items() ^ self.members.items()}

    def _affected_by(self, changed: dict[int, Any], changes: DirtySet) -> set[int]:
        causes = set(changed) | changes.containers
        # A child is instanced on its parent's vertices or faces, but the parent is not reported.
        parents = (obj.parent for obj in changed.values())
        causes.update(parent.session_uid for parent in parents if parent and parent.is_instancer)
        if changes.membership:
            causes |= self.records.keys() - self.members.keys()
        dependents = {uid for uid, on in self._depends_on.items() if not on.isdisjoint(causes)}
        return {uid for uid in causes | dependents if uid in self.members}

    def _read(
        self,
        depsgraph: Any,
        objects: dict[int, Any],
        gone: set[int],
        has_members: bool,
    ) -> Iterator[float]:
        """Reads the objects. `has_members` says that `members` is up to date already."""
        self.revision = next(_revisions)
        blocks = self._unwritten
        blocks.update(dict.fromkeys(gone))
        for uid in gone:
            self.instance_count -= self.records.pop(uid).instance_count
            self._depends_on.pop(uid, None)
            self.in_front.discard(uid)

        def note(uid: int, record: Record, block: Block, depends_on: frozenset[int]) -> None:
            obj, old = objects[uid], self.records.get(uid)
            self.records[uid], blocks[uid] = record, block
            self._unread.discard(uid)
            self.instance_count += record.instance_count - (old.instance_count if old else 0)
            if not has_members:
                self.members[uid] = visibility.member(obj, self.members[uid].presence)
            if self.members[uid].in_front:
                self.in_front.add(uid)
            elif old:
                self.in_front.discard(uid)
            if depends_on:
                self._depends_on[uid] = depends_on
            elif old:
                self._depends_on.pop(uid, None)

        def keep(uid: int, reading: Reading) -> None:
            obj, old = objects[uid], self.records.get(uid)
            reading = edited.with_names_kept(obj, posed.with_sources(reading))
            data = {obj.data.session_uid} if obj.type in {"LIGHT", "CAMERA"} else set()
            made = make_record(reading, Display.of(obj), self.prototypes, old)
            note(uid, *made, reading.depends_on | data)
            limits.check_instances(self.instance_count + len(self.records))

        def keep_alike(group: list[Any], local: Reading) -> None:
            uids, local = [uid_by[each] for each in group], posed.with_sources(local)
            self._parts.share(uids[0], uids[1:])
            first = make_record(local, Display.of(group[0]), self.prototypes, None)
            matrices = alike.in_world(local.contents, alike.transforms(group))
            every = make_alike(*first, uids, matrices, self.records)
            for uid, (record, block) in zip(uids, every, strict=True):
                note(uid, record, block, local.depends_on)
            limits.check_instances(self.instance_count + len(self.records))

        direct, unread = DirectReader(depsgraph, self._parts), []
        uid_by = {obj.evaluated_get(depsgraph): uid for uid, obj in objects.items()}
        groups, others = alike.grouped(uid_by)
        for done, group in enumerate([*groups, *([each] for each in others)]):
            yield (share := 0.6 * done / (len(groups) + len(others)))
            try:
                if group[1:]:
                    keep_alike(group, direct.read_local(group[0]))
                else:
                    instanced = direct.instanced_by(group[0])
                    yield share
                    reading = direct.with_own(group[0], instanced)
                    yield share
                    keep(uid_by[group[0]], in_world(reading, group[0]))
            except NeedsListingError:
                unread += group
        if unread:
            with on_cursor() as report:
                listed = read_listed(depsgraph, unread, self._parts, report)
            for uid, reading in listed.items():
                keep(uid, reading)
        yield 0.6
        yield from (0.6 + 0.4 * share for share in self.placements.updating(blocks))
        self._unread, self._unwritten = set(), {}
        self.revision = next(_revisions)

    def arrange_by_name(self) -> None:
        """Sorts the rows by object name, so that their order does not depend on past edits."""
        names = {uid: obj.name_full for uid, obj in lookup.objects.everything().items()}
        self.placements.arrange(sorted(self.placements.spans, key=names.__getitem__))
        self.revision = next(_revisions)
