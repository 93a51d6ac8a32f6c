"""Changes to the user's data that last only as long as one operation."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import bpy

from . import animation, compat
from .nodes import groups
from .nodes.groups import NodeGroupSpec


class TemporaryEdits(ExitStack):
    """Records edits. On exit, undoes them in reverse and then removes the data-blocks it owns."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[Any] = []
        self._groups: list[Any] = []
        self._unseen: list[Any] = []
        self.callback(self._remove_blocks)
        self.has_edits = False

    def callback(self, undo: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.has_edits = True
        return super().callback(undo, *args, **kwargs)

    def set(self, owner: Any, name: str, value: Any) -> None:
        before = getattr(owner, name)
        if before != value:
            setattr(owner, name, value)
            self.callback(setattr, owner, name, before)

    def set_key(self, block: Any, key: str, value: Any) -> None:
        """Sets a plain custom property, or deletes the property if `value` is None."""
        self.callback(_put, block, key, block.get(key))
        _put(block, key, value)

    def override(self, owner: Any, name: str, value: Any) -> None:
        """Sets a property as `set` does, and mutes the keys and drivers that would reset it."""
        block = owner.id_data
        if getattr(owner, name) != value and getattr(block, "animation_data", None):
            path = owner.path_from_id(name)
            for curve in *animation.curves(block), *block.animation_data.drivers:
                if curve.data_path == path:
                    self.set(curve, "mute", True)
        self.set(owner, name, value)

    def reveal(self, objects: Collection[Any], with_collections: bool = False) -> None:
        """Enables objects in viewports, even against a key, so that Blender evaluates them."""
        hidden = [obj for obj in objects if obj.hide_viewport]
        disabled = []
        if with_collections:
            disabled = [
                each
                for each in bpy.data.collections
                if each.hide_viewport and any(obj in objects for obj in each.all_objects)
            ]
        if hidden or disabled:
            # Everything that the revealed objects instance or read is evaluated with them.
            self.keep_unkeyed(animation.blocks())
        for block in *hidden, *disabled:
            self.override(block, "hide_viewport", False)

    def open_eyes(self, objects: Iterable[Any]) -> None:
        """Unhides objects in the view layer, as Blender lists no instances of a hidden object."""
        context: Any = bpy.context
        context.view_layer.update()
        hidden = {obj for obj in objects if not obj.visible_get()}
        layers = [context.view_layer.layer_collection] if hidden else []
        for layer in layers:
            layers += layer.children
            if layer.hide_viewport and not hidden.isdisjoint(layer.collection.all_objects):
                self.set(layer, "hide_viewport", False)
        for obj in hidden:
            if obj.hide_get():
                obj.hide_set(False)
                self.callback(obj.hide_set, True, view_layer=context.view_layer)

    def hide(self, blocks: Collection[Any]) -> None:
        """Disables objects and collections in viewports.

        Disabling deselects the objects, so the selection is restored on exit.
        """
        if blocks:
            layer: Any = bpy.context.view_layer
            self.callback(_select, layer, list(layer.objects.selected))
            self.keep_unkeyed(animation.blocks())
        for block in blocks:
            self.override(block, "hide_viewport", True)

    def own(self, block: Any) -> Any:
        """Has a data-block removed on exit, and returns the data-block."""
        may_be_shared = block.id_type == "NODETREE" and groups.ROLE in block
        (self._groups if may_be_shared else self._blocks).append(block)
        return block

    def new_object(self, name: str, data: Any = None) -> Any:
        return self.own(bpy.data.objects.new(name, data))

    def new_unseen_object(self, name: str, data: Any) -> Any:
        """Creates an object that is quick to remove.

        Only a temporary scene and other objects from this method may refer to the object.
        """
        self._unseen.append(bpy.data.objects.new(name, data))
        return self._unseen[-1]

    def link(self, obj: Any) -> Any:
        """Links a temporary object to the scene so that it is evaluated, but drawn as bounds."""
        context: Any = bpy.context
        context.scene.collection.objects.link(obj)
        # A copy of a linked object would otherwise occupy that object's name.
        obj.name = "Tussock Probe"
        obj.hide_viewport, obj.display_type = False, "BOUNDS"
        return obj

    def group(self, spec: NodeGroupSpec) -> Any:
        """Returns a shared node group. A new one is removed on exit unless something uses it."""
        return spec.existing() or self.own(spec.shared())

    def unpin(self, obj: Any) -> None:
        """Lets modifiers be added and moved behind those that are pinned to last."""
        for modifier in obj.modifiers[:]:
            self.set(modifier, "use_pin_to_last", False)

    def add_modifier(self, obj: Any, group: Any, inputs: dict[str, Any]) -> Any:
        active = obj.modifiers.active
        self.unpin(obj)
        modifier = obj.modifiers.new("Tussock Temporary", "NODES")

        def remove() -> None:
            compat.remove_modifier(modifier)
            obj.modifiers.active = active

        self.callback(remove)
        modifier.node_group = group
        for name, value in inputs.items():
            compat.set_modifier_input(modifier, name, value)
        return modifier

    def keep_unkeyed(self, blocks: list[Any]) -> None:
        """Restores the artist's unkeyed edits to these animated data-blocks on exit."""
        for block in blocks:
            self.callback(animation.restore, block, animation.values(block))
        if blocks:
            context: Any = bpy.context
            self.callback(context.view_layer.update)

    def keep_frame(self, scene: Any) -> None:
        """Restores the current frame, and every unkeyed edit, on exit."""
        self.keep_unkeyed(animation.blocks())
        self.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)

    def _remove_blocks(self) -> None:
        scenes = [block for block in self._blocks if block.id_type == "SCENE"]
        others = [block for block in self._blocks if block.id_type != "SCENE"]
        if scenes:
            bpy.data.batch_remove(scenes)
        for obj in self._unseen:
            obj.parent = None
        for obj in self._unseen[::-1]:
            # Searching the file and the window's notifiers for each object would take minutes.
            bpy.data.objects.remove(obj, do_unlink=obj.users > 0, do_ui_user=False)
        if others:
            bpy.data.batch_remove(others)
        for uid in [group.session_uid for group in self._groups]:
            groups.drop_by_uid(uid)


@contextmanager
def in_scene(scene: Any) -> Iterator[Any]:
    """Makes `scene` the context's scene, and yields its updated view layer."""
    context: Any = bpy.context
    other = {"scene": scene, "view_layer": scene.view_layers[0]}
    with nullcontext() if context.scene == scene else context.temp_override(**other):
        context.view_layer.update()
        yield context.view_layer


@contextmanager
def keeping_the_window() -> Iterator[None]:
    """Takes the window back from a temporary scene, which may have cost its views their cameras."""
    context: Any = bpy.context
    window, kept = context.window, []
    if window is None:
        yield
        return
    scene, view_layer = window.scene, window.view_layer
    for area in (area for each in context.window_manager.windows for area in each.screen.areas):
        for space in (each for each in area.spaces if each.type == "VIEW_3D"):
            kept.append((space, "camera", space.camera))
            views = filter(None, (space.region_3d, *space.region_quadviews))
            kept += ((view, "view_perspective", view.view_perspective) for view in views)
    try:
        yield
    finally:
        if window.scene != scene:
            # Assigning the scene would evaluate it, and so would removing temporary data later.
            window.scene.user_remap(scene)
            window.view_layer = view_layer
            for owner, name, value in kept:
                if getattr(owner, name) != value:
                    setattr(owner, name, value)


def _select(view_layer: Any, objects: list[Any]) -> None:
    view_layer.update()
    for obj in objects:
        obj.select_set(True, view_layer=view_layer)


def _put(block: Any, key: str, value: Any) -> None:
    if value is None:
        block.pop(key, None)
    else:
        block[key] = value
