import pytest

from evenhand import InputError
from evenhand.definition import read_definition


def read(tmp_path, text):
    (tmp_path / "audit.yaml").write_text(text)
    return read_definition(tmp_path / "audit.yaml")


def test_words_that_yaml_would_convert_stay_as_typed(tmp_path):
    definition = read(
        tmp_path, "data: d.csv\nlabel: no\nfavourable: [yes, 01]\nexcluded: 2020\ngroups:\n"
    )
    assert definition.label == "no"
    assert definition.favourable == ("yes", "01")
    assert definition.excluded == ("2020",)
    assert definition.groups == ()


def test_a_definition_survives_its_own_yaml(tmp_path, german):
    definition = read_definition(german)
    assert read(tmp_path, definition.to_yaml()) == definition


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("favorable: good", "Unknown key 'favorable'. Did you mean 'favourable'"),
        ("groups: [{column: a, band: [1]}]", "under groups > entry 1. Did you mean 'bands'"),
        ("features: {x: {chnge: up}}", "Did you mean 'change'"),
        ("groups: [{column: a, bands: [3, 1]}]", "must rise"),
        ("groups: [a, a]", "Two groupings are called 'a'"),
        ("decline_above: 1/0", "not a number"),
        ("decline_above: 1e999999999", "not a number"),
        ("decline_above: 0.5\napprove_from: 0.5", "not both"),
        ("screen: 80", "at most 1"),
        ("seed: soon", "seed: .*integer.*'soon'"),
        ("label: a\nlabel: b", "line 3.*'label' stands twice"),
        ("label: [a", "not valid YAML"),
        ("label: !!python/object:os.stat_result {}", "not valid YAML"),
    ],
)
def test_a_mistake_is_named_with_its_key_or_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"data: d.csv\n{text}")
