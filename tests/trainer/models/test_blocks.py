"""Each new block against a small case worked by other means."""

import itertools
import math

import numpy as np
import pytest
import timm
import torch
from torch.testing import assert_close

from trainer.models.body import Blueprint
from trainer.models.deformable_vit import DeformableVit, DeformableVitOptions, gather, reference_points
from trainer.models.mfnet import Block, Ghost, MfNetOptions
from trainer.models.mgcnn import Fusion, cut_quarters, join_quarters
from trainer.models.mobilevit import FusingBlock, MobileVit, MobileVitOptions, MutualAttention, enhance_tokens


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_mte_weights_each_token_by_the_first_row_times_the_first_column():
    logits = torch.tensor([[0.5, 0.5], [0.25, 0.75]]).log()
    # The scores are 0.5 * 0.5 and 0.5 * 0.25.
    assert_close(enhance_tokens(logits, renormalise=False), torch.tensor([[4, 2], [2, 3]]) / 32)
    assert_close(enhance_tokens(logits, renormalise=True), torch.tensor([[2 / 3, 1 / 3], [0.4, 0.6]]))


def test_mte_is_in_stage_four_only_and_adds_no_parameters():
    body = MobileVit(Blueprint("mobilevit_xxs", (64, 64), False), MobileVitOptions(mff="off"))
    places = {name.split(".")[2] for name, layer in body.named_modules() if isinstance(layer, MutualAttention)}
    assert places == {"3"}
    assert body.trunk.state_dict().keys() == timm.create_model("mobilevit_xxs", num_classes=0).state_dict().keys()


@pytest.mark.parametrize("size", [(64, 128), (96, 160)])
def test_timms_weights_load_into_the_fusing_network_and_answer_as_before(size):
    plain = timm.create_model("mobilevit_xxs", num_classes=0).train()
    body = MobileVit(Blueprint("mobilevit_xxs", size, False), MobileVitOptions(mte="off")).train()
    missing, unexpected = body.trunk.load_state_dict(plain.state_dict(), strict=False)
    assert (len(missing), unexpected) == (3, []) and all("conv_local" in name for name in missing)
    crops = torch.randn(4, 3, *size)
    assert_close(body(crops), plain(crops), atol=1e-3, rtol=1e-3)


def test_mff_adds_the_local_features_to_the_global_before_fusing():
    plain = timm.create_model("mobilevit_xxs").stages[2][-1].eval()
    block, features, seen = FusingBlock(plain).eval(), torch.randn(1, 48, 4, 6), {}
    torch.nn.init.normal_(block.conv_local.weight)
    plain.conv_proj.register_forward_hook(lambda _, __, output: seen.update(projected=output))
    plain(features)
    local = torch.einsum("oc,bchw->bohw", block.conv_local.weight[..., 0, 0], plain.conv_1x1(plain.conv_kxk(features)))
    expected = plain.conv_fusion(torch.cat((features, local + seen["projected"]), dim=1))
    assert_close(block(features), expected, atol=1e-4, rtol=1e-4)


def test_quarters_are_cut_as_one_batch_and_joined_where_they_were():
    pictures = torch.arange(32.0).reshape(2, 1, 4, 4)
    quarters = cut_quarters(pictures)
    assert quarters[2, 0].tolist() == [[2, 3], [6, 7]] and quarters.shape == (8, 1, 2, 2)
    assert_close(join_quarters(quarters), pictures)


def test_mgcnn_fusion_is_attention_over_every_place():
    fusion, features = Fusion(16), torch.randn(1, 16, 2, 3)
    torch.nn.init.normal_(fusion.value.weight)
    query, key, value = (part(features).flatten(2).transpose(1, 2) for part in (fusion.query, fusion.key, fusion.value))
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value)
    assert_close(fusion(features).flatten(2).transpose(1, 2), expected, atol=1e-4, rtol=1e-4)


def test_a_ghost_module_makes_half_of_its_channels_from_the_other_half():
    ghost = Ghost(1, 2).eval()
    torch.nn.init.constant_(ghost.primary[0].weight, 2)
    torch.nn.init.ones_(ghost.cheap[0].weight)
    output = ghost(torch.tensor([[[[1.0, 2, 3]]]]))
    assert_close(output[0, :, 0], torch.tensor([[2.0, 4, 6], [6, 12, 10]]), atol=1e-3, rtol=0)


def test_an_mfnet_block_with_silent_branches_is_its_shortcut():
    same, wider = Block(8, 8, MfNetOptions()).eval(), Block(8, 16, MfNetOptions()).eval()
    for branch in (same.spatial[-2], same.expansion[-2]):
        torch.nn.init.zeros_(branch.primary[0].weight)
    features = torch.randn(1, 8, 4, 4)
    assert_close(same(features), features)
    assert wider(features).shape == (1, 16, 4, 4) and wider.shortcut[0].groups == 8


def test_deformable_sampling_matches_bilinear_interpolation_done_by_hand():
    shapes, points = [(3, 4), (2, 2)], 2
    references = reference_points(shapes)
    values, offsets, weights = torch.randn(1, 16, 5), torch.randn(1, 16, 4, 2), torch.rand(1, 16, 4)
    expected = np.zeros((5, 16))
    for query, level, point in itertools.product(range(16), range(2), range(points)):
        (height, width), first, slot = shapes[level], 12 * level, level * points + point
        x, y = (references[query] * torch.tensor([width, height]) + offsets[0, query, slot] - 0.5).tolist()
        for row, column in itertools.product(*((math.floor(v), math.floor(v) + 1) for v in (y, x))):
            if 0 <= row < height and 0 <= column < width:
                share = (1 - abs(x - column)) * (1 - abs(y - row)) * weights[0, query, slot]
                expected[:, query] += (share * values[0, first + row * width + column]).numpy()
    assert gather(values, shapes, references, offsets, weights)[0].numpy() == pytest.approx(expected, abs=1e-5)
    assert references[5].tolist() == pytest.approx([1.5 / 4, 1.5 / 3])


@pytest.mark.parametrize(("maps", "position", "tokens"), [("c3-c6", "on", 256 + 64 + 16 + 4), ("c5", "off", 16)])
def test_the_encoder_sees_the_chosen_feature_maps_and_position_only_in_its_queries(maps, position, tokens):
    options = DeformableVitOptions(backbone="resnet18", feature_maps=maps, position=position)
    body, seen = DeformableVit(Blueprint("deformable_vit", (128, 128), False), options), []
    body.layers[0].attention.register_forward_hook(lambda _, inputs, __: seen.extend(inputs[:2]))
    body(torch.randn(2, 3, 128, 128))
    queries, values = seen
    assert (values.shape[1], torch.equal(queries, values)) == (tokens, position == "off")
