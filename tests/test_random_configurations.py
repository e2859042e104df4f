"""Seeded random valid configurations finish with the right answer, whatever the number of host threads."""

import pytest
from harness import heddle
from random_programs.checking import harsh_configuration, outcome_on
from random_programs.configurations import settings_of


def test_every_setting_can_be_drawn():
    printed = [line for line in heddle("config", "h100").stdout.splitlines() if " # " in line]
    assert len(settings_of("h100")) == len(printed) - 1  # gpu.name is text


@pytest.mark.parametrize(
    ("preset", "number"),
    [("h100", 45), ("h100", 46), ("mi210", 42), ("mi210", 44), ("hd5870", 43), ("hd5870", 46)],
)
def test_random_configuration_gives_the_right_answer(preset, number):
    assert outcome_on(preset, harsh_configuration(preset, number)) == "right"
