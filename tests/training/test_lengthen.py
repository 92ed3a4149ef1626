import random
from dataclasses import replace

from rad_ie.labels.markup import parse_report
from rad_ie.labels.references import make_reference
from rad_ie.training.lengthen import Lengthener

REPORT = parse_report(
    "Chest CT. The aorta is wide, at 42 mm across. There are [nodules](nodule 1 lung) in "
    "[both lungs](at:bilateral 1), the largest measuring [6 mm](size 1). No [mass](mass 2 lung "
    "absent) is seen. A [cyst](cyst 3 liver) is noted. It is [stable](change:stable 3)."
)


def findings(report):
    return [(f.type, f.side, f.size_mm, f.change) for f in make_reference(report)._.findings]


def test_a_longer_report_keeps_its_findings():
    report = replace(REPORT, domain="lung")
    lengthen = Lengthener([report], random.Random(0))
    variants = [lengthen(report) for _ in range(40)]
    assert all(findings(variant) == findings(report) for variant in variants)
    texts = " ".join(variant.text for variant in variants)
    for change in ("the largest nodule measuring", "The cyst is", "across. No mass", "; "):
        assert change in texts
