"""A report as the JUnit XML that CI servers show: a test for each case, and one for the bar."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from agentconsole.eval_runs.report import CaseReport, Outcome, Report, one_line
from evals.results.passing import Standing

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAGS: dict[str, str] = {
    Standing.FAILED: "failure",
    Standing.UNSCORED: "skipped",
    Standing.PENDING: "skipped",
    Outcome.BELOW_THE_BAR: "failure",
    Outcome.COULD_NOT_RUN: "error",
}
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(report: Report) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=report.suite)
    outcome, message = report.verdict
    bar = SubElement(suite, "testcase", classname=report.suite, name="The bar", time="0")
    if tag := _TAGS.get(outcome):
        SubElement(bar, tag, message=message).text = message
    taken = {"The bar"}
    for case in report.cases:
        # CI servers show only one of the tests that share a name.
        name = f"{case.label} ({case.result['id']})" if case.label in taken else case.label
        taken.add(name)
        _describe(SubElement(suite, "testcase", classname=report.suite, name=name), case)
    for attribute, counted in _COUNTED.items():
        suite.set(attribute, str(len(suite.findall(f".//{counted}"))))
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _describe(test: Element, case: CaseReport) -> None:
    test.set("time", f"{case.result['scores'].get('seconds') or 0:.3f}")
    if tag := _TAGS.get(case.standing):
        faults = "\n".join(case.faults) or "The run ended before this case did."
        SubElement(test, tag, message=one_line(faults, 300)).text = faults
    SubElement(test, "system-out").text = "\n\n".join(case.answers)
