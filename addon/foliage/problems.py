"""What an object's foliage does not follow, each as a sentence that names the remedy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..blender.units import metres_per_unit
from ..core.errors import TussockError
from ..core.messages import quoted
from ..scene import species_table
from ..scene.instances.sources import InstanceSources
from . import force_fields, scene_sync, simulation_bake, sources, stack_order
from . import modifier as foliage_modifier
from .force_texture import images, playback
from .species import losses, staleness
from .species import sync as species_sync


class FoliageProblem(NamedTuple):
    """A message, and the id of the operator that mends the problem, if there is one."""

    message: str
    operator: str = ""


_UPDATE, _OVERRIDE = "tussock.update_foliage", "tussock.override_plants"
_ADVICE = "Update the foliage."


def of(obj: Any, scene: Any, fields: list[Any], for_drawing: bool = False) -> list[FoliageProblem]:
    """Returns the problems of an object's foliage. `fields` are those of the scene's view layer.

    With `for_drawing`, a bake's inputs are read again only after the scene has been updated.
    """
    try:
        modifier = foliage_modifier.readable_modifier(obj)
    except TussockError as error:
        return [FoliageProblem(str(error))]
    group = modifier.node_group
    messages = [
        *(
            sentence
            for each in force_fields.listed(group)
            for sentence in force_fields.problems(each)
        ),
        *_of_sources(obj, group, scene),
        *playback.problems(group),
        *_of_texture(modifier),
        *filter(None, [simulation_bake.problem(obj, scene, for_drawing)]),
        *_of_pinning(obj, modifier),
    ]
    if modifier.show_viewport and not modifier.show_render:
        messages.append(
            "The modifier is off in renders, so the plants stand still there and in exports."
        )
    found = [*_of_fields(obj, group, fields), *_of_setup(obj, modifier, scene)]
    found += _of_species(obj, for_drawing)
    return found + list(map(FoliageProblem, messages))


def by_remedy(found: list[FoliageProblem]) -> list[tuple[list[str], str]]:
    """Returns the messages that each operator mends. A message with no operator stays alone."""
    groups: dict[str, tuple[list[str], str]] = {}
    for message, operator in found:
        groups.setdefault(operator or message, ([], operator))[0].append(message)
    return list(groups.values())


def _of_fields(obj: Any, group: Any, fields: list[Any]) -> Iterator[FoliageProblem]:
    if playback.nodes_of(group):
        return
    collection = force_fields.collection_of(group)
    if obj.library and set(force_fields.listed(group)) != set(fields):
        message = f'"{obj.name}" is linked, so it does not feel this level\'s wind. Override it.'
        yield FoliageProblem(message, _OVERRIDE)
    elif set(force_fields.listed(group)) != set(force_fields.within(fields, collection)):
        yield FoliageProblem("The scene's force fields have changed. Update the foliage.", _UPDATE)
    elif collection and fields and not force_fields.within(fields, collection):
        yield FoliageProblem(f'The collection "{collection.name}" has none of the scene\'s fields.')


def _of_setup(obj: Any, modifier: Any, scene: Any) -> Iterator[FoliageProblem]:
    remedy = _OVERRIDE if obj.library else _UPDATE
    unit, wanted = foliage_modifier.setting(modifier, "unit_scale"), metres_per_unit(scene)
    if not math.isclose(unit, wanted, rel_tol=1e-3):
        message = (
            f"The foliage takes a unit to be {unit:g} m, and the scene's is {wanted:g} m, so the "
            "plants bend as if they had another height. Update the foliage."
        )
        yield FoliageProblem(message, remedy)
    if later := quoted(each.name for each in stack_order.later_scatters(obj)):
        message = f"The plants of {later} come after the foliage, so they do not bend. {_ADVICE}"
        yield FoliageProblem(message, remedy)
    if foliage_modifier.grows_along_z(modifier):
        turned = (
            o
            for o in InstanceSources().objects(obj)
            if o.matrix_basis.to_3x3().normalized()[2][2] < 0.7
        )
        if names := quoted(sorted(each.name for each in turned)):
            message = f"This foliage is from an older Tussock, which cannot bend {names}. {_ADVICE}"
            yield FoliageProblem(message, remedy)


def _of_species(obj: Any, for_drawing: bool) -> Iterator[FoliageProblem]:
    if not species_sync.arches(obj):
        return
    # In a window, the species follow their plants by themselves.
    if not species_table.of_object(obj) or (not for_drawing and staleness.is_stale(obj)):
        yield FoliageProblem(
            f"The plants have changed since their species were found. {_ADVICE}", _UPDATE
        )
    for row in species_table.rows_of(obj)[1:]:
        if reason := row.get("reason"):
            yield FoliageProblem(losses.sentence(row["name"], reason))
        elif row.get("loses_normals"):
            yield FoliageProblem(
                f'"{row["name"]}" arches without its custom normals before Blender 4.4. Turn its '
                "Arch off to keep them."
            )


def _of_sources(obj: Any, group: Any, scene: Any) -> Iterator[str]:
    for node in sources.nodes_of(group):
        source, kind = sources.object_of(node), sources.kind_of(node)
        if sources.is_deleted(node):
            yield f'"{node.label}" has been deleted, but is still among the sources. Remove it.'
        elif home := scene_sync.other_scene_of(source, scene, obj):
            yield f'"{source.name}" acts from the scene "{home.name}". Add one from this scene.'
        elif kind == "blower" and getattr(source.data, "type", "") != "SPOT":
            yield f'"{source.name}" is no longer a spot light, so it does not blow.'
        elif kind == "pusher" and node.inputs["Surface"].default_value and _is_bare(source):
            yield f'"{source.name}" has no faces, so it does not push. Turn Surface off.'


def _is_bare(obj: Any) -> bool:
    is_plain = obj.type == "MESH" and not obj.modifiers and obj.mode != "EDIT"
    return bool(is_plain and not len(obj.data.polygons))


def _of_texture(modifier: Any) -> Iterator[str]:
    image, projector = (foliage_modifier.setting(modifier, key) for key in ("texture", "projector"))
    if image is None:
        return
    yield from filter(None, [images.problem(image)])
    if images.is_missing(image):
        yield f'"{image.name}" cannot be read from {image.filepath}, so it does nothing.'
    if projector is None:
        yield f'"{image.name}" has no projector, so it does nothing.'


def _of_pinning(obj: Any, modifier: Any) -> Iterator[str]:
    if obj.type == "MESH" and obj.modifiers[0] == modifier:
        name, known = (
            foliage_modifier.setting(modifier, "pin_attribute"),
            obj.data.attributes.keys(),
        )
        is_there = name in known or name in obj.vertex_groups
        if foliage_modifier.setting(modifier, "pinning") != "Height" and not is_there:
            yield f'There is no "{name}" to pin by, so height is used.'
