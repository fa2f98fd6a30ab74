import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from knapscape.constraints.parameters import LANDSCAPE
from knapscape.constraints.switching.policies import candidates
from knapscape.constraints.switching.trees import (
    PREDICTORS,
    TreeParameters,
    count_leaves,
    held_out_accuracy,
    induce,
    predict,
    to_rules,
)

PARAMETERS = TreeParameters(max_depth=6, min_leaf=1, pruning=0.0, folds=5)


def examples_of(count, seed):
    generator = np.random.default_rng(seed)
    features = generator.random((count, 5)) * [1, 1e-4, -1, 1, 1]
    return np.column_stack([features, 10 ** generator.integers(2, 6, count)])


def thresholds(node):
    if "best" not in node:
        yield node["feature"], node["threshold"]
        yield from thresholds(node["below"])
        yield from thresholds(node["above"])


def test_a_planted_rule_comes_back_short():
    examples = examples_of(2000, 0)
    tree = induce(examples, (examples[:, 5] <= 1000) | (examples[:, 0] > 0.75), PARAMETERS)
    assert to_rules(tree) == ["budget <= 1000", "fsr > 0.75"]
    assert count_leaves(tree) == 3
    assert tree["below"] == {"best": True, "right": (examples[:, 5] <= 1000).sum(), "wrong": 0}


@pytest.mark.parametrize("seed", range(4))
def test_rules_tree_and_scikit_learn_agree(seed):
    examples = examples_of(400, seed)
    noise = np.random.default_rng(seed + 10).normal(0, 0.3, 400)
    best = examples[:, 0] + 1e4 * examples[:, 1] + examples[:, 2] + noise > np.log10(examples[:, 5]) / 7
    tree = induce(examples, best, PARAMETERS)
    original = DecisionTreeClassifier(criterion="entropy", max_depth=6, random_state=0).fit(examples, best)
    assert (predict(tree, examples) == original.predict(examples)).all()
    assert count_leaves(tree) <= original.get_n_leaves()

    fresh = examples_of(1000, seed + 20)
    for row, (feature, threshold) in enumerate(list(thresholds(tree)) * 10):
        fresh[row, PREDICTORS.index(feature)] = threshold
    rules = {"LP": to_rules(tree)}
    by_rules = [bool(candidates(rules, dict(zip(LANDSCAPE, row[:5], strict=True)), row[5])) for row in fresh]
    assert by_rules == predict(tree, fresh).tolist()


@pytest.mark.parametrize(("label", "rules"), [(True, ["always"]), (False, [])])
def test_a_technique_that_is_always_or_never_best(label, rules):
    assert to_rules(induce(examples_of(20, 0), np.full(20, label), PARAMETERS)) == rules


def test_held_out_accuracy_is_not_flattered_by_an_instances_other_examples():
    instances = np.repeat(np.arange(300), 4)
    examples = examples_of(300, 0)[instances]
    luck = (np.random.default_rng(1).random(300) < 0.5)[instances]
    deep = TreeParameters(max_depth=12, min_leaf=1, pruning=0.0, folds=5)
    assert (predict(induce(examples, luck, deep), examples) == luck).mean() > 0.8
    assert held_out_accuracy(examples, luck, instances, deep, seed=0) < 0.6
    assert held_out_accuracy(examples, examples[:, 0] > 0.5, instances, deep, seed=0) > 0.98
