import math
from typing import get_args

import pytest
import torch

from tests.parts import make_card
from trainer.checkpoint import Position, load_checkpoint, save_checkpoint
from trainer.gradcam import evidence
from trainer.hiding import hide
from trainer.losses import classification_loss
from trainer.network import Network
from trainer.optimiser import learning_rate, make_optimiser
from trainer.recipe import Recipe, make_plan


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("mobilevit_s", ("adamw", 1e-4, 0.01, 4, 100, "smoothing")),
        ("mgcnn", ("adam", 0.0015, 0, 32, 100, "cross-entropy")),
        ("mfnet", ("adamw", 0.004, 0.05, 32, 180, "smoothing")),
        ("deformable_vit", ("adam", 1e-5, 0, 12, 200, "cross-entropy")),
    ],
)
def test_the_paper_recipe_is_the_published_one(model, expected):
    r = make_plan({"model": model}, paper=True, from_scratch=False).recipe
    assert (r.optimizer, r.lr, r.weight_decay, r.batch_size, r.epochs, r.loss) == expected
    assert (r.size, r.freeze) == (224, 0)


def test_a_setting_overrides_the_paper():
    plan = make_plan({"model": "mgcnn", "backbone": "vgg16", "lr": "0.01"}, paper=True, from_scratch=False)
    assert (plan.options["backbone"], plan.options["stride"], plan.recipe.lr) == ("vgg16", 32, 0.01)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("cross-entropy", -(math.log(0.8) + math.log(0.4)) / 2),
        ("smoothing", -(0.95 * math.log(0.8 * 0.4) + 0.05 * math.log(0.2 * 0.6)) / 2),
        ("weighted", -(0.1 * math.log(0.8) + 0.9 * math.log(0.4))),
        ("focal", -(0.2**2 * math.log(0.8) + 0.6**2 * math.log(0.4)) / 2),
    ],
)
def test_each_loss_matches_its_formula(loss, expected):
    logits, counts = torch.tensor([[0.8, 0.2], [0.6, 0.4]]).log(), torch.tensor([90.0, 10])
    assert classification_loss(logits, torch.tensor([0, 1]), Recipe(loss=loss), counts).item() == pytest.approx(
        expected
    )


def test_schedules_warm_up_and_fall_as_published():
    cosine, step = Recipe(warm_up=0.1), Recipe(schedule="step", warm_up=0)
    assert [learning_rate(1, done, cosine) for done in (0.05, 0.1, 0.55, 1)] == pytest.approx(
        [0.5, 1, 0.5, 0], abs=1e-5
    )
    assert [learning_rate(1, epoch / 200, step) for epoch in (39, 41, 81)] == pytest.approx([1, 0.1, 0.01])


@pytest.mark.parametrize("name", get_args(Recipe.model_fields["optimizer"].annotation))
def test_every_optimiser_goes_on_from_a_checkpoint_as_if_unbroken(name, tmp_path):
    def start():
        torch.manual_seed(0)
        model = torch.nn.Conv2d(4, 4, 3).to(memory_format=torch.channels_last)
        return model, make_optimiser(model, None, Recipe(optimizer=name))

    def step(model, optimiser):
        optimiser.zero_grad()
        model(torch.linspace(0, 1, 64).reshape(1, 4, 4, 4)).square().sum().backward()
        optimiser.step()

    unbroken, resumed = start(), start()
    step(*unbroken)
    save_checkpoint(tmp_path / "c", *unbroken, Position(step=1, done=0.5))
    assert load_checkpoint(tmp_path / "c", *resumed).done == 0.5
    step(*unbroken)
    step(*resumed)
    assert torch.equal(unbroken[0].weight, resumed[0].weight)
    assert not torch.equal(unbroken[0].weight, start()[0].weight)


@pytest.fixture
def redness():
    """A network that goes by red alone, and two grey crops with a red patch each."""
    network = Network(make_card(width_px=64, height_px=64), pretrained=False)
    layer = torch.nn.Conv2d(3, 1, 8, stride=8, bias=False)
    layer.weight.data = torch.tensor([1.0, -1, 0]).reshape(1, 3, 1, 1).repeat(1, 1, 8, 8)
    network.body = torch.nn.Sequential(layer, torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    network.head = torch.nn.Linear(1, 2, bias=False)
    network.head.weight.data = torch.tensor([[1.0], [-1]])
    crops = torch.zeros(2, 3, 64, 64)
    crops[0, 0, 8:16, 48:56] = crops[1, 0, 40:48, 16:24] = 1
    return network, crops


def test_grad_cam_points_at_what_decides_each_answer(redness):
    assert (evidence(*redness) > 0.5).argwhere().tolist() == [[0, 1, 6], [1, 5, 2]]


@pytest.mark.parametrize("seed", range(5))
def test_one_cover_hides_the_evidence_and_the_other_misses_it(redness, seed):
    torch.manual_seed(seed)
    network, crops = redness
    missed, hidden = hide(network, crops)
    patch = crops[:, 0] > 0
    assert (missed[:, 0] - missed[:, 1])[patch].min() == 1 and (hidden[:, 0] - hidden[:, 1])[patch].max() < 0.5
