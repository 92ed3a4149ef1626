import pytest
import spacy
from rad_ie import places
from rad_ie.labels.references import rule_pipeline
from rad_ie.words import split_words


def values(text, label, nlp=None):
    return [e._.rad_value for e in (nlp or rule_pipeline())(text).ents if e.label_ == label]


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("8x6mm", [[8, 6]]),
        ("1.2 cm × 8 mm × 0,5 cm", [[12, 8, 5]]),
        ("3-4mm", [[4]]),
        ("5 to 7 mm", [[7]]),
        ("grown from 0.9 to 1.3 cm", [[9], [13]]),
        ("from 12 mm on 5/28/2019 to 6 mm", [[12], [6]]),
        ("from 14 mm in 2020 to 23 mm", [[14], [23]]),
        ("ranging in size from 2 to 11 mm", [[11]]),
        ("shrunk (15 mm to 9 mm)", [[15], [9]]),
        ("segment 8 - 3 mm", [[3]]),
        ("previously 7 mm\n* 8 mm nodule\n- 4 mm nodule", [[7], [8], [4]]),
        ("4.7 (AP) x 3.9 (TR) x 5.1 (CC) cm", [[47, 39, 51]]),
        ("a 7-mm nodule, one of .8 cm", [[7], [8]]),
        ("4, 5 and 6 mm", [[4], [5], [6]]),
        ("on image 4, 6 mm", [[6]]),
        ("1½ cm or 1/2 cm", [[15], [5]]),
        ("24/20 mm", [[24, 20]]),
        ("three millimetres", [[3]]),
        ("solid.5 mm", [[5]]),
        ("120 mmHg, 3 cm3, 5 mmol", []),
    ],
)
def test_sizes(text, sizes):
    assert values(text, "MEASURE") == sizes


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("at 2 o’clock", [[2]]),
        ("1 0'clock", [[1]]),
        ("7-8 oclock", [[7, 8]]),
        ("at 2:30", [[2.5]]),
        ("at 10 and 11 o'clock", [[10], [11]]),
        ("between 10 and 11 o'clock", [[10, 11]]),
        ("phoned at 10:30 am", []),
    ],
)
def test_clock(text, hours):
    assert values(text, "CLOCK") == hours


@pytest.mark.parametrize(
    ("text", "day_first", "dates"),
    [
        ("2021-03-04, 25.12.2020, 12/25/20", None, ["2021-03-04", "2020-12-25", "2020-12-25"]),
        (
            "3rd of May 2019, Sept. 7, 2018, June 2017, 2016",
            None,
            ["2019-05-03", "2018-09-07", "2017-06", "2016"],
        ),
        ("03/04/2021", None, ["ambiguous"]),
        ("03/04/2021", True, ["2021-04-03"]),
        ("03/04/2021", False, ["2021-03-04"]),
        ("31/02/2021, image 4/52", None, []),
    ],
)
def test_dates(text, day_first, dates):
    nlp = spacy.blank("en")
    nlp.add_pipe("rad_sections")
    nlp.add_pipe("rad_matcher", config={"day_first": day_first})
    assert values(text, "DATE", nlp) == dates


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("BIRADS: IVb", {"birads": "4B"}),
        ("Mammogram.\nAssessment: Probably benign.", {"birads": "3"}),
        (
            "BI-RADS 4a on the left and 2 on the right.",
            {"birads": "4A", "birads_left": "4A", "birads_right": "2"},
        ),
        ("ACR 4c right, ACR 2 left.", {"birads_right": "4C", "birads_left": "2", "density": None}),
        ("BI-RADS left 0, right 6.", {"birads": "0", "birads_left": "0", "birads_right": "6"}),
        ("Both breasts: BI-RADS 1.", {"birads_left": "1", "birads_right": "1"}),
        ("Glandular tissue ACR 3. BI-RADS 2.", {"density": "C", "birads": "2"}),
        ("Breast composition category: a.", {"density": "A", "birads": None}),
        ("Mammography: type c breasts.", {"density": "C"}),
        ("BI-RADS 3; bilateral mammography in a year.", {"birads": "3", "birads_left": None}),
        ("The breasts are of type B.", {"density": "B"}),
        ("Each breast has a fatty structure.", {"density": "A"}),
        ("The breasts are extremely dense.", {"density": "D"}),
        ("The breast density is a little increased.", {"density": None}),
        ("Lung-RADS v2022 category 4X.", {"lung_rads": "4X", "birads": None}),
        (
            "BBPS 2+3+3. Withdrawal time 7 min 30 s.",
            {"bbps": 8, "bbps_segments": [2, 3, 3], "withdrawal_min": 7.5},
        ),
        ("Boston bowel preparation score was 6/9.", {"bbps": 6, "bbps_segments": []}),
        (
            "Digital rectal exam: no masses. Unsedated.",
            {"rectal_exam": "normal", "sedation": "none"},
        ),
        ("PR: hard mass at the fingertip.", {"rectal_exam": "abnormal"}),
    ],
)
def test_report_fields(nlp, text, fields):
    report = nlp(text)._.report.to_dict()
    assert {name: report[name] for name in fields} == fields


@pytest.mark.parametrize(
    ("text", "organ", "sites"),
    [
        ("superior segment of the left lower lobe", "lung", ["LLL"]),
        ("right upper and middle lobes", "lung", ["RUL", "RML"]),
        ("upper lobes", "lung", ["RUL", "LUL"]),
        ("segments 3 and 6 of the left lung", "lung", ["LUL", "LLL"]),
        ("all lobes of the left lung", "lung", ["LUL", "LLL"]),
        ("all lobes", "lung", ["RUL", "LUL", "RML", "RLL", "LLL"]),
        ("S4 on the right and S10 on the left", "lung", ["RML", "LLL"]),
        ("segments 2 and 6 of the right lung and 1+2 of the left", "lung", ["RUL", "RLL", "LUL"]),
        ("the lower lobes and segment 2 of the right lung", "lung", ["RLL", "LLL", "RUL"]),
        ("superior and lateral basal segments of the left lower lobe", "lung", ["LLL"]),
        ("lower part of the upper lobe of the left lung", "lung", ["LUL"]),
        ("3rd and sixth segments of the right lung", "lung", ["RUL", "RLL"]),
        ("segment 10L", "lung", ["LLL"]),
        ("S2 l.dx.", "lung", ["RUL"]),
        ("around the areola", "breast", ["periareolar"]),
        ("inferior lingula", "lung", ["LUL"]),
        ("right apex", "lung", ["RUL"]),
        ("left lower lung field", "lung", []),
        ("upper, inner quadrant", "breast", ["upper_inner"]),
        ("junction of the lateral quadrants", "breast", ["outer"]),
        ("HF, D-colon and T.I.", "colon", ["hepatic_flexure", "descending", "ileum"]),
        ("throughout the sigmoid", "colon", ["sigmoid"]),
    ],
)
def test_sites(text, organ, sites):
    phrases = [atoms for *_, atoms in places.find_places(split_words(text))]
    assert places.sites_of(list(places.resolve_references(phrases)), organ) == sites


@pytest.mark.parametrize(
    ("text", "side", "sites"),
    [
        ("The left breast is clear. A cyst lies in the other breast.", "right", []),
        ("Right effusion. Contralateral hilum clear. Contralateral lower lobe.", "left", ["LLL"]),
        ("A mass in the right upper lobe. Ipsilateral nodules.", "right", []),
        ("Scar in the left lower lobe. Right effusion. In the same lobe.", "left", ["LLL"]),
        ("Left rib fracture. The contralateral right lung.", "right", []),
        ("The left breast is denser than the other side.", "left", []),
        ("The contralateral lung.", None, []),
        ("A scar in the left upper lobe. In that lobe.", "left", ["LUL"]),
        ("A scar in the left upper lobe. In the opposite upper lobe.", "right", ["RUL"]),
        ("A cyst of the left breast. Right beside it, a clip.", "left", []),
        ("A cyst of the left breast. On the right beside the scar.", "right", []),
        ("A scar in the middle lobe. Contralateral upper lobe.", "left", ["LUL"]),
        ("A mass in the right lung. Left rib fracture. In the opposite lung.", "left", []),
        ("A mass in the right lung, by the left atrium. On the opposite side.", "left", []),
        ("Right greater than left.", "bilateral", []),
    ],
)
def test_a_place_may_lean_on_an_earlier_one(text, side, sites):
    last = values(text, "LOCATION")[-1]
    assert (places.side_of(last), places.sites_of([last], "lung")) == (side, sites)


def test_the_lower_lobes_are_both_whatever_side_another_sentence_gives():
    assert places.sites_of(values("lower lobes", "LOCATION"), "lung", "left") == ["RLL", "LLL"]


def test_a_sites_own_terms_give_findings_and_are_saved(tmp_path):
    nlp = spacy.load("en_rad_ie")
    nlp.get_pipe("rad_matcher").add_patterns(
        [
            {"label": "FINDING", "pattern": "blob", "value": "nodule"},
            {"label": "LOCATION", "pattern": "zone Q", "value": "right upper lobe"},
        ]
    )
    nlp.to_disk(tmp_path)
    (finding,) = spacy.load(tmp_path)("Chest CT. There is a 5 mm blob in zone Q.")._.findings
    assert (finding.type, finding.sites, finding.size_mm) == ("nodule", ["RUL"], [5])
    with pytest.raises(ValueError, match="one of nodule"):
        nlp.get_pipe("rad_matcher").add_patterns([{"label": "FINDING", "pattern": "blob"}])
