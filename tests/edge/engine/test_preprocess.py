import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.engine.preprocess import GREY, crop, preprocess
from tests.parts import make_card


def test_a_crop_is_centred_unstretched_and_given_as_normalised_rgb():
    blue = np.full((50, 50, 3), (255, 0, 0), np.uint8)
    (batch,) = preprocess([blue], make_card(mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.25)))
    assert batch[:, 16, 32] == pytest.approx([-1, -1, 2])
    assert np.flatnonzero(batch[2, 0] > 1).tolist() == list(range(16, 48))
    assert batch[0, 0, 0] == pytest.approx(GREY[0] / 127.5 - 1)


@given(st.floats(0, 360))
def test_an_item_at_any_heading_is_cut_out_level(degrees):
    corners = cv2.boxPoints(((200, 200), (200, 50), degrees))
    picture = cv2.fillConvexPoly(np.zeros((400, 400, 3), np.uint8), np.round(corners).astype(int), (255,) * 3)
    _, _, width, height = cv2.boundingRect((crop(picture, corners, "level")[..., 0] > 127).astype(np.uint8))
    assert (width, height) == pytest.approx((201, 51), abs=2)


def test_with_colour_off_shells_of_any_hue_look_alike():
    red, green = (np.full((8, 8, 3), colour, np.uint8) for colour in ((20, 60, 200), (60, 200, 20)))
    assert np.array_equal(*preprocess([red, green], make_card(colour=False)))
