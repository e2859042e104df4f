"""Seeded random valid configurations finish with the right answer, whatever the number of host threads."""

import pytest
from harness import heddle
from random_programs.checking import harsh_configuration, outcome_on
from random_programs.configurations import FAMILIES, settings_of


def test_every_setting_can_be_drawn():
    printed = [line for line in heddle("config", "h100").stdout.splitlines() if " # " in line]
    assert len(settings_of("h100")) == len(printed) - 1  # gpu.name is text


@pytest.mark.parametrize("number", [0, 1])
@pytest.mark.parametrize("preset", FAMILIES)
def test_random_configuration_gives_the_right_answer(preset, number):
    assert outcome_on(preset, harsh_configuration(preset, number)) == "right"
