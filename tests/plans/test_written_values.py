import pytest

from rea_sim.values.clocks import ClockFormat
from rea_sim.values.json import dumps, parse

NEW_YEAR = 1_893_456_000


@pytest.mark.parametrize(
    ("format", "instant", "expected"),
    [
        (ClockFormat(), NEW_YEAR - 0.25, "2029-12-31T23:59:59Z"),
        (ClockFormat(digits=3), NEW_YEAR + 61.007, "2030-01-01T00:01:01.007Z"),
        (ClockFormat(digits=1), NEW_YEAR + 0.99, "2030-01-01T00:00:00.9Z"),
        (ClockFormat(digits=9), NEW_YEAR + 0.5, "2030-01-01T00:00:00.500000000Z"),
        (ClockFormat(" ", 0, ""), NEW_YEAR + 9, "2030-01-01 00:00:09"),
        (ClockFormat(zone="-03:30"), NEW_YEAR + 5, "2029-12-31T20:30:05-03:30"),
        (ClockFormat(digits=2), -0.25, "1969-12-31T23:59:59.75Z"),
        (ClockFormat(scale=1000), NEW_YEAR + 0.007, 1_893_456_000_007),
    ],
)
def test_an_instant_is_written_in_the_recorded_format(format, instant, expected):
    assert format.write(instant) == expected


@pytest.mark.parametrize("number", ["7", "0.5", "123456789012345678901234567890", "0.12345678901234567890123"])
@pytest.mark.parametrize("space", ["", " ", "\n\t"])
def test_a_number_keeps_its_digits_however_its_text_is_spaced(number, space):
    assert dumps(parse(f'{{"a b":{space}[{number}{space}]}}{space}')) == f'{{"a b":[{number}]}}'.encode()
