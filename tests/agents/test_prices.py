import random
import subprocess
import sys

import pytest
from genai_prices import Usage, calc_price

from loopstate.agents.prices import list_price

MODELS = ["claude-sonnet-4-5", "claude-opus-4-1", "gemini-2.5-pro", "gpt-5", "deepseek-chat"]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("size", [10_000, 200_000, 200_001, 600_000])
def test_kept_rates_give_the_tables_own_price(model, size):
    seeded = random.Random(size)
    written, read, output = (seeded.randrange(1, size // 2) for _ in range(3))
    for_an_hour = seeded.randrange(written)
    usage = Usage(
        input_tokens=size,
        cache_write_tokens=written,
        cache_write_1h_tokens=for_an_hour,
        cache_read_tokens=read,
        output_tokens=output,
    )
    one = {"input": size - written - read, "output": output, "cache_read": read}
    one |= {"cache_creation": written, "cache_creation_1h": for_an_hour}
    three = {kind: 3 * count for kind, count in one.items()}
    price = float(calc_price(usage, model).total_price)
    assert list_price(model, one, calls=1) == pytest.approx(price)
    assert list_price(model, three, calls=3) == pytest.approx(3 * price)


@pytest.mark.parametrize(
    ("model", "loads_the_table"),
    [("claude-sonnet-4-5", False), ("unknown", False), ("deepseek-chat", True)],
)
def test_a_later_process_does_without_the_table_unless_the_hour_matters(model, loads_the_table):
    price = list_price(model, {"input": 1000}, 1)
    script = f"""import sys; from loopstate.agents.prices import list_price
print(list_price({model!r}, {{"input": 1000}}, 1), "genai_prices" in sys.modules)"""
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert shown == f"{price} {loads_the_table}\n" and (price is None) == (model == "unknown")
