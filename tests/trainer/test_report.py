import shutil

from playwright.sync_api import sync_playwright

from tests.parts import succeed
from trainer.train_cli import main as train

HOSTILE = "<img src=x onerror=alert(1)> $\\bad{$ 蟹"


def test_the_report_stands_alone_in_a_browser_and_names_stay_text(drawings, tmp_path):
    shutil.copytree(drawings / "male", tmp_path / "data/male")
    shutil.copytree(drawings / "female", tmp_path / "data" / HOSTILE)
    (tmp_path / "data/male/caf\udce9.jpg").write_text("no picture, and a name that is not UTF-8")
    options = ("--model", "test_resnet", "--from-scratch", "--size", 64, "--epochs", 2)
    succeed(train, tmp_path / "data", "--out", tmp_path / "run", *options)

    chromium = shutil.which("chromium")
    assert chromium
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "run/report.html").as_uri())
        text = page.inner_text("body")
        widths = page.eval_on_selector_all("img", "pictures => pictures.map(each => each.naturalWidth)")
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "run/report.html").as_uri()]
    assert len(widths) > 7 and all(widths)
    for words in (
        HOSTILE,
        "caf?.jpg",
        "Top-1",
        "AUC",
        "precision",
        "Confusion matrix",
        "Wrong bin",
        "Worst mistakes",
        "Grad-CAM",
    ):
        assert words in text
