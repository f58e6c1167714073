import math
from html.parser import HTMLParser
from pathlib import Path

from kit.command_line import run
from kit.small_programs import FAULTY, MANUAL, OLD, REPAIR
from kit.trees import write_tree
from unfluid.cli.html_report import write_verdict_report
from unfluid.verify.verdict import Divergence, Failure, KnownReason, Measurement, Outcome, Place, Run, Verdict

MARKUP = '</pre><script src="x">&amp;$body</script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "link", "img", "iframe")
        assert not {"src", "href"} & set(dict(attributes))
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_an_unverified_migration():
    write_tree({"<b>.py": OLD.replace("Keep this comment.", MARKUP), "manual.py": MANUAL, "bad.py": "print fluid"})
    assert run("migrate", "--report", "out/report.html").exit_code == 2
    text = Page("out/report.html").text
    for expected in ("Not verified", "<b>.py", MARKUP, "manual.py:4", "bad.py:1: Python 2", "+    hidden = F.relu(x)"):
        assert expected in text


def test_a_repair_in_gbk():
    write_tree({"train.py": FAULTY.replace("rows", "结果").encode("gbk")})
    run("fix", "--report", "report.html")
    assert REPAIR in Page("report.html").text
    assert "结果" in Page("report.html").text


def test_a_report_that_cannot_be_written_is_an_error():
    write_tree({"train.py": FAULTY})
    result = run("fix", "--report", "train.py/report.html")
    assert result.exit_code == 2
    assert "report.html: cannot be written" in result.stderr


def test_a_comparison():
    write_tree({"old.py": "a = 1\n", "new.py": "a = 2\n"})
    place = Place(Path("new.py"), 1, MARKUP)
    errors = [("w", 1, 0.0), ("w", 2, 1e-6), (MARKUP, 1, 0.1), ("lost", 1, math.inf), ("nan", 1, math.nan)]
    verdict = Verdict(
        "comparison",
        Outcome.FAILED,
        MARKUP,
        runs=(
            Run("original", Path("old.py"), "1.8.5", Outcome.PASSED, MARKUP),
            Run("new", Path("new.py"), "2.6.2", Outcome.FAILED, "", failure=Failure(MARKUP, place=place)),
        ),
        measurements=tuple(Measurement("gradient", step, name, name, error, 1e-3) for name, step, error in errors),
        divergence=Divergence(MARKUP, place, place),
        known_reasons=(KnownReason("odd", "op", MARKUP),),
        warnings=(MARKUP,),
        unreached=(place,),
    )
    write_verdict_report(Path("report.html"), verdict)
    page = Page("report.html")
    assert "Verification failed" in page.text
    assert "-a = 1+a = 2" in page.text

    dots = [(attributes["class"], float(attributes["cx"])) for tag, attributes in page.elements if tag == "circle"]
    (tolerance,) = {
        float(attributes["x1"]) for _, attributes in page.elements if attributes.get("class") == "tolerance"
    }
    assert [(name, x > tolerance) for name, x in dots] == [*[("gradient bad", True)] * 3, ("gradient good", False)]
