"""The sections that follow the verdict, one file each."""

from tabgauge.report.blocks import Section, Subject
from tabgauge.report.sections.candidates import candidates_section
from tabgauge.report.sections.data import data_section
from tabgauge.report.sections.errors import errors_section
from tabgauge.report.sections.explanations import explanations_section
from tabgauge.report.sections.grades import grades_section
from tabgauge.report.sections.intervals import intervals_section
from tabgauge.report.sections.networks import networks_section
from tabgauge.report.sections.recipes import recipes_section
from tabgauge.report.sections.repeat import repeat_section
from tabgauge.report.sections.selection import selection_section

__all__ = ["data_section", "part_sections", "repeat_section"]


def part_sections(subject: Subject) -> list[Section]:
    part = subject.part
    sections = [
        candidates_section(subject),
        errors_section(subject),
        intervals_section(subject),
        explanations_section(subject),
        part.selection and selection_section(subject, part.selection),
        part.grades and grades_section(subject, part.grades),
        networks_section(subject) if part.networks else None,
        part.recipes and recipes_section(subject, part.recipes),
    ]
    return [section for section in sections if section]
