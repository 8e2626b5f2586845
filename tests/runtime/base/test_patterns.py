import copy
import re

import pytest

from runtime.base.patterns import lazy


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken, word = lazy("("), lazy(r"[a-z]+", re.IGNORECASE)
    assert word.findall("One, two") == copy.deepcopy(word).findall("One, two") == ["One", "two"]
    assert word.pattern == "[a-z]+"
    with pytest.raises(re.error):
        broken.search("")
