"""Compares the picking methods with each other."""

from itertools import product

import numpy as np


def labels(image, known):
    """(height, width) numbers that are equal, across images, for one object, instance and face."""
    names = [obj.name for obj in image.objects] + [None]
    instances = [*image.instances, None]
    columns = np.dstack([image.object, image.instance, image.face]).reshape(-1, 3)
    distinct, places = np.unique(columns, axis=0, return_inverse=True)
    numbers = [known.setdefault((names[o], instances[i], f), len(known)) for o, i, f in distinct]
    return np.array(numbers)[places.reshape(image.object.shape)]


def assert_agree(picker, view, **options):
    """They agree on 99.5% of pixels, and the rest lie on an edge. Returns the octree's image."""
    known, truth = {}, picker.id_image(view, "octree", **options)
    expected = labels(truth, known)
    assert (truth.object >= 0).mean() > 0.02
    for method in "gpu", "hybrid":
        image = picker.id_image(view, method, **options)
        found = labels(image, known)
        differs = found != expected
        assert differs.mean() <= 0.005
        same = ~differs & (truth.object >= 0)
        np.testing.assert_allclose(image.depth[same], truth.depth[same], rtol=0.02)
        assert np.median(np.abs(image.depth[same] / truth.depth[same] - 1)) < 1e-4
        for y, x in np.argwhere(differs)[:25]:
            where = picker, view, x + 0.5, y + 0.5
            assert _is_on_an_edge(*where, options) or _is_on_a_border(*where, image), (method, x, y)
    return truth


def _is_on_an_edge(picker, view, x, y, options):
    """Within a twentieth of a pixel, the octree sees something else too, or two faces meet."""
    seen = set()
    for gap, (dx, dy) in product((0, 0.05, 0.001, 0.003, 0.01), product((-1, 0, 1), repeat=2)):
        hits = picker.pick_all(view, x + dx * gap, y + dy * gap, wire_radius=0, **options)
        tied = [hit for hit in hits if np.isclose(hit.distance, hits[0].distance, 1e-5)]
        seen |= {(hit.object, hit.instance, hit.face) for hit in tied} or {None}
        if len(seen) > 1:
            return True
    return False


def _is_on_a_border(picker, view, x, y, image):
    """The face in the image ends within a twentieth of a pixel, where its alpha may wrap round."""
    owner, instance, face = (
        each[int(y), int(x)] for each in (image.object, image.instance, image.face)
    )
    drawn = image.objects[owner], image.instances[instance] if instance >= 0 else None, face
    lists = (
        picker.pick_all(view, x + dx, y + dy, alpha=None, wire_radius=0)
        for dx, dy in product((-0.05, 0.05), repeat=2)
    )
    return len({drawn in [(h.object, h.instance, h.face) for h in hits] for hits in lists}) == 2
