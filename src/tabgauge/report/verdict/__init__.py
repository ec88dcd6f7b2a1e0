"""The first screen: four questions, answered in plain words, one file each."""

from dataclasses import dataclass

from tabgauge.report.blocks import Answer, Subject
from tabgauge.report.verdict.checks import Checks, part_checks
from tabgauge.report.verdict.drivers import Driver, driven_by, leading_drivers
from tabgauge.report.verdict.quality import Tile, how_good, tiles
from tabgauge.report.verdict.trust import can_trust


@dataclass(frozen=True)
class Verdict:
    rows: int
    quality: Answer
    tiles: list[Tile]
    trust: Answer
    driven_by: str
    drivers: list[Driver]
    checks: Checks


def verdict(subject: Subject) -> Verdict:
    leaders = leading_drivers(subject)
    return Verdict(
        subject.part.rows,
        how_good(subject),
        list(tiles(subject)),
        can_trust(subject),
        driven_by(subject, leaders),
        leaders,
        part_checks(subject),
    )
