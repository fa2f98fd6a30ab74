"""Switching rules: which techniques are candidates, given the landscape features and the budget."""

import functools
import math
import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES
from knapscape.constraints.switching.trees import PREDICTORS
from knapscape.errors import InputError, require
from knapscape.files import write_text

Rules = dict[str, list[str]]
"""For each technique, conjunctions such as "rfbx > 0.005 and budget <= 1000", or "always"."""

FORMAT = 1

_CONDITION = re.compile(rf"({'|'.join(PREDICTORS)})\s*(>|<=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


@functools.lru_cache(maxsize=4096)
def intervals(rule: str) -> tuple[tuple[float, float], ...]:
    """For each of `PREDICTORS`, the pair (low, high) such that `rule` asks for low < value <= high."""
    low, high = dict.fromkeys(PREDICTORS, -math.inf), dict.fromkeys(PREDICTORS, math.inf)
    for condition in [] if rule == "always" else rule.split(" and "):
        match = _CONDITION.fullmatch(condition.strip())
        if match is None:
            raise InputError(
                f"cannot read the condition {condition!r}: write NAME > NUMBER or NAME <= NUMBER, "
                f"with one of the names {', '.join(PREDICTORS)}"
            )
        name, operator, number = match.groups()
        if operator == ">":
            low[name] = max(low[name], float(number))
        else:
            high[name] = min(high[name], float(number))
    return tuple((low[name], high[name]) for name in PREDICTORS)


def candidates(rules: Rules, features: Mapping[str, float], budget: int) -> list[str]:
    """The techniques with a rule that holds, in the order of `TECHNIQUES`. There may be none."""
    values = [*(features[name] for name in LANDSCAPE), budget]

    def holds(rule: str) -> bool:
        return all(low < value <= high for value, (low, high) in zip(values, intervals(rule), strict=True))

    return [technique for technique in TECHNIQUES if any(map(holds, rules.get(technique, ())))]


def check_rules(rules: object) -> Rules:
    """Return `rules`, or raise `InputError` if they are not well formed."""
    if not isinstance(rules, dict):
        raise InputError("the rules must map each technique to a list of conditions")
    for technique, lines in rules.items():
        require(technique in TECHNIQUES, f"unknown technique {technique!r}: use {', '.join(TECHNIQUES)}")
        require(
            isinstance(lines, list) and all(isinstance(line, str) for line in lines),
            f"the rules of {technique} must be a list of lines such as 'fsr > 0.1 and budget <= 1000', or []",
        )
        for line in lines:
            intervals(line)
    return rules


def load_rules(path: str | Path) -> Rules:
    """Read and check a rules file."""
    try:
        content = yaml.safe_load(Path(path).read_bytes())
        require(
            isinstance(content, dict) and content.get("format") == FORMAT,
            f"this version reads rules files that start with 'format: {FORMAT}'",
        )
        return check_rules(content.get("rules"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"cannot use the rules in {path}: {' '.join(str(error).split())}") from error


def save_rules(path: str | Path, rules: Rules) -> None:
    """Write `rules` for `load_rules`, one conjunction a line."""
    content = {"format": FORMAT, "rules": check_rules(rules)}
    heading = "# A technique is a candidate if any of its lines holds.\n"
    write_text(Path(path), heading + yaml.safe_dump(content, sort_keys=False, width=math.inf))


def published_rules() -> Rules:
    """The rules of the paper's landscape-aware strategy, LA."""
    return load_rules(Path(__file__).with_name("published_rules.yaml"))
