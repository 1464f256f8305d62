"""report.html in a real browser."""

import io
import shutil

import pytest
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from folders import REFERENCE_COLOUR, ROOT, colour_of, plot, words_in, write_run

TITLE = "</title><script>document.title = 'ran'</script> $x^$ 森林"
NAMES = ["=1+1", "</script><img src=x>", "../../up", "$\\frac$ _树", "_hidden"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "run"
    write_run(path, NAMES, pictures=True, title=TITLE, notes=["<b>A software device.</b>"])
    done = plot(path)
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture
def page(browser, folder, tmp_path):
    """The report, moved away from its folder as if it had been mailed."""
    shutil.copy(folder / "report.html", tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def texts(page, selector):
    return [element.text for element in page.find_elements(By.CSS_SELECTOR, selector)]


def colours_across(page):
    """What is on screen at a tenth, four tenths and nine tenths of the picture's width."""
    page.execute_script("return Promise.all([...document.images].map(image => image.decode()))")
    shot = Image.open(io.BytesIO(page.find_element(By.CLASS_NAME, "wipe").screenshot_as_png)).convert("RGB")
    return [shot.getpixel((int(shot.width * x), shot.height // 2)) for x in (0.1, 0.4, 0.9)]


def test_the_table_and_the_machine_are_shown(page):
    second_row = texts(page, ".results tbody tr:nth-child(3) td")
    assert second_row[:6] == ["faster", "2.00× 1.98 to 2.02", "5.00 2.00×", "3.75", "1.25", "0.0400"]
    assert "pop" not in texts(page, "thead th")
    assert {"Test GPU, discrete", "Test CPU", "16.0 GiB"} <= set(texts(page, ".machine dd"))


def test_every_plot_is_inside_the_page(page, folder):
    widths = page.execute_script(
        "return [...document.querySelectorAll('.plot img')].map(i => i.naturalWidth)"
    )
    assert len(widths) == len(list(folder.glob("plots/*.svg"))) > 0
    assert all(widths)


def test_names_stay_text_in_the_page(page):
    assert page.title == TITLE
    assert texts(page, "h1") == [TITLE]
    assert texts(page, ".warning") == ["<b>A software device.</b>"]
    assert texts(page, ".results th[scope=row]") == [*NAMES, "control"]
    assert [text.partition(" (FLIP")[0] for text in texts(page, "[name=right] option")] == [
        "reference",
        *NAMES,
    ]


def test_names_stay_text_in_the_plots_and_out_of_file_names(folder):
    for name in ("speedup", "pareto", "directions", "passes", "frames"):
        words = words_in(folder / "plots" / f"{name}.svg")
        assert all(any(word.startswith(variant) for word in words) for variant in NAMES), name
    assert list(folder.parent.iterdir()) == [folder]


def test_the_slider_wipes_between_the_reference_and_a_variant(page):
    worst_view = colour_of(4, view=5)
    assert colours_across(page) == [REFERENCE_COLOUR, REFERENCE_COLOUR, worst_view]

    slider = page.find_element(By.NAME, "split")
    ActionChains(page).drag_and_drop_by_offset(slider, -slider.size["width"] // 4, 0).perform()
    assert colours_across(page) == [REFERENCE_COLOUR, worst_view, worst_view]

    Select(page.find_element(By.NAME, "right")).select_by_index(2)
    Select(page.find_element(By.NAME, "view")).select_by_visible_text("3")
    assert colours_across(page)[2] == colour_of(1, view=3)

    page.find_element(By.NAME, "errors").click()
    assert colours_across(page) == [REFERENCE_COLOUR, (0, 0, 99), (0, 0, 99)]


def test_a_wrong_image_and_a_control_that_differs_are_told(browser, tmp_path):
    old = write_run(tmp_path / "old")
    reason = {"case": 0, "variant": "tuned", "reason": "it shows nothing"}
    new = write_run(tmp_path / "new", wrong_images=[reason])
    summary = new / "summary.csv"
    summary.write_text(summary.read_text().replace("faster", "wrong-image").replace("same", "slower"))
    assert plot(old, new).returncode == 0
    assert "wrong-image" in words_in(old / "plots/runs.svg")
    browser.get((old / "report.html").as_uri())
    remarks = [text for text in texts(browser, "#run2 .remark") if text]
    assert remarks == ["it shows nothing", "the baseline again: distrust differences of this size"]


@pytest.mark.parametrize(
    "run", sorted(ROOT.glob("tests/fixtures/*/*/run.json")), ids=lambda run: run.parts[-3]
)
def test_a_released_run_is_plotted_whole(run, browser, tmp_path):
    done = plot(run.parent, "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert {"speedup", "pareto", "passes", "frames", "views"} <= {
        f.stem for f in tmp_path.glob("plots/*.svg")
    }
    browser.get((tmp_path / "report.html").as_uri())
    assert texts(browser, ".results th[scope=row]") == ["unculled", "tuned", "control"] * 2
    assert browser.find_element(By.CSS_SELECTOR, ".wipe .right").get_property("naturalWidth") > 0
