"""The report: a study of some strategies, written as a page with its charts and tables."""

from sim.report.api import write_report

__all__ = ["write_report"]
