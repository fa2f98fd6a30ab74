"""The section of a sweep's page that shows its significance tests."""

from knapscape.analysis import statistics
from knapscape.commands.sweep.contest import contests_at
from knapscape.commands.sweep.ranks import Ranks
from knapscape.commands.sweep.text import main_budgets
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Table

_HEADER = [
    "Evaluations",
    "Pair",
    "Difference in mean rank",
    "First wins",
    "Second wins",
    "p-value",
    "Corrected p-value",
    "Ahead",
]


def _p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _explanation(ranks: Ranks) -> str:
    relatives = ranks.relatives
    counting = "on how many instances each of the two does better"
    if relatives.exist:
        counting = f"in how many of the {relatives} each of the two does better on more instances"
    return (
        f"Each pair is tested alone, as if no other strategy had run. The sign test counts {counting}, and "
        "leaves out ties. Among many tests some succeed by chance, so Holm's correction allows for all the "
        "pairs and budgets in the table. A strategy is ahead if the corrected p-value is below 0.05. Leaders "
        "of the whole field are named only if each is ahead of all the rest, and Friedman's test, if it is "
        "made, finds a difference."
    )


def add_tests(page: Page, ranks: Ranks, name: str) -> None:
    """Friedman's test over all strategies, and the sign test for each pair, in the table `name`."""
    if ranks.relatives.count < statistics.FEWEST_FOR_SIGN_TEST:
        page.paragraph(
            f"Significance tests need at least {statistics.FEWEST_FOR_SIGN_TEST} independent observations, "
            f"and this sweep has {ranks.relatives}."
        )
        return
    page.paragraph(_explanation(ranks))
    rows: list[list[Cell]] = []
    for budget, contest in contests_at(ranks, main_budgets(ranks.budgets)).items():
        if contest.friedman is not None:
            statistic, p_value = contest.friedman
            found = "a" if p_value < statistics.LEVEL else "no"
            page.paragraph(
                f"After {budget:,} evaluations, Friedman's test finds {found} "
                f"difference between the strategies (χ² = {statistic:,.1f}, corrected {_p_value(p_value)})."
            )
        for duel in contest.duels:
            test: list[Cell] = [duel.wins, duel.losses, duel.p_value, duel.corrected, duel.ahead or "neither"]
            rows.append([budget, f"{duel.first} − {duel.second}", duel.difference, *test])
    caption = (
        "The sign test for each pair. The difference ranks only these two: it is −1 if the first does better "
        "on every instance, and 1 if the second does."
    )
    page.table(Table(name, caption, _HEADER, rows))
