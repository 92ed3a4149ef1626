import random

from rad_ie.labels.markup import parse_report
from rad_ie.training.strangers import Strangers

ENDING = " No effusion. The bones are intact, and so are the soft tissues of the chest wall."
DONOR = "Chest CT. There is a [4 mm](size 1) [nodule](nodule 1 lung) in the [lingula](at:LUL 1)."
HOST = "A [mass](mass 1 lung) fills the [middle lobe](at:RML 1). No adenopathy."


def lung_report(markup):
    report = parse_report(markup + ENDING)
    report.domain = "lung"
    return report


def variants(markup):
    add = Strangers([lung_report(DONOR)], random.Random(0))
    return [add(lung_report(markup)) for _ in range(20)]


def test_an_added_finding_keeps_its_tags_under_a_number_of_its_own():
    longest = max(variants(HOST), key=lambda report: len(report.text))
    tagged = [(longest.text[tag.start : tag.end], *tag.numbers) for tag in longest.tags]
    assert tagged == [("mass", 1), ("middle lobe", 1), ("4 mm", 2), ("nodule", 2), ("lingula", 2)]


def test_none_is_added_before_a_finding_that_carries_its_side():
    markup = "The right lung is small. No air. There is a [mass](mass 1 lung ^right)."
    for report in variants(markup):
        assert report.tags[0].label == "mass"
