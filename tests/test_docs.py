import re
from pathlib import Path

import pytest

from gem_core.arguments import SIM_ARGUMENTS, TELEOP_ARGUMENTS
from gem_sim.scenario import Scenario, load_scenario

ROOT = Path(__file__).parents[1]


def test_the_python_example_picks(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.DOTALL)[1], {})
    assert "done in" in capsys.readouterr().out


def test_the_example_scenario_has_the_defaults():
    assert load_scenario(ROOT / "config/scenario.yaml") == Scenario()


def test_every_launch_argument_is_documented():
    page = (ROOT / "docs/ros.md").read_text() + (ROOT / "docs/teaching.md").read_text()
    assert [each.name for each in SIM_ARGUMENTS + TELEOP_ARGUMENTS if f"`{each.name}`" not in page] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
