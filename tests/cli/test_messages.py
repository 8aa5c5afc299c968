import pytest

import microbelink as ml
from microbelink.cli.commands.evaluate import evaluate
from microbelink.cli.messages import to_command_wording
from microbelink.cli.settings import parse_grid, parse_settings


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Set `taxon_rank`.", "Set --taxon-rank."),
        ("Pass `keep_all=True`.", "Pass --keep-all."),
        ("Remove `resolve=False`.", "Remove --no-resolve."),
        ("Use `split='time'` or `model='ease'`.", "Use --split time or --model ease."),
        ("Pass `settings={'a': 9, 'b': 'c'}`.", "Pass --set a=9 --set b=c."),
        ("Add a `study` column.", "Add a `study` column."),
    ],
)
def test_parameter_is_translated_to_option(message, expected):
    assert to_command_wording(message, evaluate) == expected


@pytest.mark.parametrize("command", ["predict", "data show"])
def test_error_names_parameter_in_python_and_option_in_command(run, command):
    with pytest.raises(ml.InputError, match="`taxon_rank") as error:
        ml.load("example", taxon_rank="genus", resolve=False)
    assert "--" not in str(error.value)
    result = run(*command.split(), "example", "--taxon-rank", "genus", "--no-resolve", status=2)
    assert "--taxon-rank" in result.stderr


def test_settings_are_parsed_to_typed_values():
    settings = parse_settings(["a=1", "b-c=1/4", "x.y-z=None", "d=TRUE", "e=settled"])
    assert settings == {"a": 1, "b_c": 0.25, "x.y-z": None, "d": True, "e": "settled"}
    assert parse_grid(["a=1, 2", "a=0.5"]) == {"a": [1, 2, 0.5]}
