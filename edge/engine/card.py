"""The model card: all that must travel with the weights for them to be used correctly."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from edge.engine.answer import HEADCOUNTS, NONE_OR_ONE
from edge.engine.gallery import Gallery
from edge.engine.matrix import Matrix
from edge.errors import UserError

MAX_CLASSES = 1000
MAX_INPUT_PX = 1024

# "level": the animal's own rectangle, long side horizontal. "photo": upright, with its surroundings.
CropStyle = Literal["level", "photo"]
Precision = Literal["fp32", "fp16", "int8"]


class Reference(BaseModel):
    model_config = ConfigDict(frozen=True)

    png: str  # base64
    logits: tuple[float, ...]


class Accuracy(BaseModel):
    """Shares from 0 to 1, with no photo left out as unsure."""

    model_config = ConfigDict(frozen=True)

    photos: int
    accuracy: float
    class_mean_accuracy: float


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    architecture: str
    options: dict[str, str | int | float] = {}  # the architecture's own
    classes: tuple[str, ...] = Field(min_length=2, max_length=MAX_CLASSES)  # in the order of the logits
    width_px: int = Field(gt=0, le=MAX_INPUT_PX)
    height_px: int = Field(gt=0, le=MAX_INPUT_PX)
    batch_size: int = Field(default=1, gt=0, le=256)
    crop: CropStyle
    colour: bool = True  # False: the network is shown lightness alone
    mean: tuple[float, float, float]  # of RGB from 0 to 1
    std: tuple[float, float, float]
    temperature: float = Field(default=1, gt=0)  # divides the logits, so that confidence means what it says
    min_confidence: float = Field(default=0.5, ge=0, le=1)  # below this an item goes to recheck
    min_likeness: float = Field(default=0, ge=0, le=1)  # to the gallery: below this an item is a stranger
    precision: Precision = "fp32"
    fp32_layers: tuple[str, ...] = ()  # their values would overflow FP16
    references: tuple[Reference, ...] = ()  # every exported file has some
    measured: dict[str, Accuracy] = {}  # by split
    training: dict[str, str | int | float | bool] = {}  # the recipe, for people
    counter: Matrix | None = None  # from the features and a 1 to the logits of Answer.headcount, then of Answer.shares
    gallery: Gallery | None = None

    @model_validator(mode="after")
    def _counter_fits(self) -> "Card":
        if self.counter and self.counter.shape[1:] not in ((NONE_OR_ONE,), (HEADCOUNTS + len(self.classes),)):
            raise ValueError("its counter is not for these classes")
        return self

    @property
    def counts_clumps(self) -> bool:
        return self.counter is not None and self.counter.shape[1] > NONE_OR_ONE

    @property
    def photo_side_px(self) -> int:
        """A large photo need not be decoded in more detail than this."""
        return 2 * max(self.width_px, self.height_px)


def parse_card(text: str | bytes, origin: Path) -> Card:
    try:
        return Card.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise UserError(f"{origin}: made by a newer Catchline; upgrade this one") from error
        where = "".join(f"{part}: " for part in problem["loc"])
        raise UserError(
            f"{origin}: the model card is damaged ({where}{problem['msg']}); copy or make the model again"
        ) from error
