import bpy
import pytest

from blender_tests.stress.artist import Artist


@pytest.mark.parametrize("seed", range(2))
def test_no_answer_is_stale_whatever_an_artist_does(picker, tmp_path, seed):
    for group in bpy.data.node_groups:
        group.use_fake_user = True
    artist = Artist(seed, tmp_path)
    for _ in range(220):
        artist.step()
    assert artist.hits > 100
    assert [name for name, count in artist.done.items() if not count] == []
