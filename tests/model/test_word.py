import copy
import json
from enum import StrEnum

import pytest

from loopstate.model.word import Word


@pytest.mark.parametrize("base", [Word, StrEnum])
def test_a_word_does_what_type_checkers_take_it_to(base):
    class Light(base):
        DARK_RED = "dark-red"
        OFF = ""

    word = Light("dark-red")
    assert word is Light.DARK_RED is copy.deepcopy(word) is Light(word)
    assert (word.name, word.value, f"{word}", str(word)) == ("DARK_RED", *["dark-red"] * 3)
    assert list(Light) == ["dark-red", ""] and not Light.OFF
    assert json.dumps({word: word}) == '{"dark-red": "dark-red"}'
    for wrong in ("green", None, ["dark-red"]):
        with pytest.raises(ValueError, match="is not a valid"):
            Light(wrong)
