import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.engine.preprocess import cutout_outline
from trainer.clumps import clump, scrap

SIZES = st.tuples(st.integers(30, 250), st.floats(0.15, 1))


def oval(length_px, stoutness):
    size = (length_px, round(length_px * stoutness))
    middle = (size[0] / 2 + 4, size[1] / 2 + 4)
    return cv2.ellipse(np.zeros((size[1] + 8, size[0] + 8, 4), np.uint8), (middle, size, 0), (9, 99, 199, 255), -1)


@given(st.lists(SIZES, min_size=2, max_size=4), st.integers(0, 999))
def test_the_animals_of_a_clump_really_touch(sizes, seed):
    heap = clump([oval(*size) for size in sizes], np.random.default_rng(seed))
    assert cv2.connectedComponents(cv2.dilate(heap[..., 3], np.ones((5, 5))))[0] == 2


@given(SIZES, st.integers(0, 999))
def test_a_scrap_is_well_short_of_the_whole_animal(size, seed):
    whole = oval(*size)
    assert 0 < scrap(whole, np.random.default_rng(seed))[..., 3].sum() < 0.7 * whole[..., 3].sum()


def test_many_pairs_lie_alongside_where_they_look_most_like_one_animal():
    heaps = [clump([oval(200, 0.25)] * 2, np.random.default_rng(seed)) for seed in range(100)]
    hulls = [cutout_outline(heap) for heap in heaps]
    fullness = [(heap[..., 3] > 127).sum() / cv2.contourArea(hull) for heap, hull in zip(heaps, hulls, strict=True)]
    assert np.mean(np.array(fullness) > 0.85) > 0.55
