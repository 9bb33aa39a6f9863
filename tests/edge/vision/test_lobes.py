import cv2
import numpy as np
import pytest

from edge.vision.lobes import count_peers


@pytest.mark.parametrize(("radius_px", "peers"), [(12, 1), (18, 2)], ids=["a broad tail", "a second animal"])
def test_only_a_body_of_like_girth_is_a_peer(radius_px, peers):
    mask = cv2.circle(np.zeros((60, 120), np.uint8), (30, 30), 20, 255, -1)
    cv2.circle(cv2.line(mask, (30, 30), (80, 30), 255, 8), (80, 30), radius_px, 255, -1)
    assert count_peers(mask) == peers
