import pytest

from knapscape.constraints.parameters import LANDSCAPE
from knapscape.constraints.switching.policies import candidates, load_rules, published_rules, save_rules
from knapscape.errors import InputError

# Liefooghe and Malan (2023), Table 3: the budget, the five features and the candidates.
TABLE_3 = [
    (10, 0.000, 0.000, 0.636, 0.300, 0.000, "BO"),
    (18, 0.000, 0.000, 0.709, 0.176, 0.000, "BO"),
    (32, 0.000, 0.000, 0.744, 0.192, 0.000, "BO"),
    (57, 0.000, 0.000, 0.836, 0.119, 0.000, "BO"),
    (100, 0.000, 0.000, 0.845, 0.081, 0.000, "BO"),
    (178, 0.000, 0.000, 0.849, 0.090, 0.000, ""),
    (317, 0.000, 0.000, 0.892, 0.078, 0.000, ""),
    (563, 0.000, 0.000, 0.887, 0.060, 0.000, ""),
    (1000, 0.000, 0.000, 0.545, 0.228, 0.000, ""),
    (1779, 0.000, 0.000, 0.892, 0.061, 0.000, "QP"),
    (3163, 0.000, 0.000, 0.974, 0.004, 0.000, "QP FR"),
    (5624, 0.173, 0.004, 0.976, 0.001, 0.000, "QP"),
    (10000, 0.356, 0.022, 0.962, 0.106, 0.000, "LP QP"),
    (17783, 0.498, 0.041, 0.892, 0.230, 0.086, "LP QP BO"),
    (31623, 0.592, 0.052, 0.765, 0.320, 0.172, "LP BO"),
    (56235, 0.345, 0.031, -0.057, 0.197, 0.000, "LP"),
]


@pytest.mark.parametrize("row", TABLE_3)
def test_the_published_rules_give_table_3(row):
    budget, *features, expected = row
    assert (
        candidates(published_rules(), dict(zip(LANDSCAPE, features, strict=True)), budget) == expected.split()
    )


def test_a_threshold_belongs_to_the_lower_side():
    rules = {"BO": ["always"], "LP": ["fvc > -5e-1"], "QP": ["fvc <= -0.5"], "FR": []}
    assert candidates(rules, dict.fromkeys(LANDSCAPE, -0.5), 10) == ["QP", "BO"]


def test_rules_survive_a_file(tmp_path):
    rules = published_rules() | {"FR": [], "BO": ["always"]}
    save_rules(tmp_path / "rules.yaml", rules)
    assert load_rules(tmp_path / "rules.yaml") == rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format: 1"),
        ("format: 2\nrules: {}", "format: 1"),
        ("format: 1", "must map each technique"),
        ("format: 1\nrules: {XP: []}", "unknown technique 'XP'"),
        ("format: 1\nrules: {LP: always}", "must be a list"),
        ("format: 1\nrules: {LP: [fsr < 1]}", "cannot read the condition 'fsr < 1'"),
        ("format: 1\nrules: {LP: [rho > 0]}", "one of the names fsr"),
        ("format: 1\nrules: {LP: [fsr > nan]}", "cannot read the condition"),
        ("format: [", "while parsing"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "rules.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"rules\.yaml: .*{message}"):
        load_rules(tmp_path / "rules.yaml")


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_rules(tmp_path / "rules.yaml")
