"""The shipped pipeline, end to end."""

import json
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest
import spacy
from rad_ie.labels.markup import parse_report
from rad_ie.labels.references import make_reference
from rad_ie.pipes.report.cancer import cancer_fields
from rad_ie.pipes.state import entities_of
from spacy.tokens import DocBin

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").open(encoding="utf-8")
]
TEXTS = [case["text"] for case in CASES]


def agrees(wanted, found):
    return all((found[name] or None) == (value or None) for name, value in wanted.items())


def result(doc):
    entities = [(e.text, e.label_, e._.rad_value, e._.is_negated) for e in doc.ents]
    return json.dumps(
        [doc._.findings, doc._.report, doc._.relations, doc._.rad_sections, entities], default=vars
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(nlp, case):
    doc = nlp(case["text"])
    types = {finding["type"] for finding in case["findings"]} | set(case.get("none_of", []))
    found = [finding.to_dict() for finding in doc._.findings if finding.type in types]
    assert agrees(case["report"], doc._.report.to_dict())
    assert len(found) == len(case["findings"])
    assert any(all(map(agrees, case["findings"], order)) for order in permutations(found))


def test_an_impression_does_not_count_twice(nlp):
    doc = nlp(
        "FINDINGS: Two solid nodules, 4 mm in the right upper lobe "
        "and 7 mm in the left lower lobe.\n"
        "IMPRESSION: The 7 mm left lower lobe nodule is new."
    )
    assert [(f.sites, f.size_mm, f.size_class, f.change) for f in doc._.findings] == [
        (["RUL"], [4], "<6", None),
        (["LLL"], [7], "6-20", "new"),
    ]
    links = {(doc.ents[r.head].text, r.label, doc.ents[r.child].text) for r in doc._.relations}
    assert {("nodules", "has_size_mm", "4 mm"), ("nodule", "same_as", "nodules")} <= links


def test_spread_to_an_organ_that_the_schema_does_not_list_is_other():
    spread = [{"type": "metastasis", "assertion": "present", "organ": o} for o in ("colon", "cns")]
    assert cancer_fields(spread, "")["metastatic_sites"] == ["other", "cns"]


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("The lingular nodule has not resolved.", [{"assertion": "present", "change": None}]),
        ("The RUL nodule has not yet been absorbed.", [{"assertion": "present", "change": None}]),
        ("The lingular nodule has partially resolved.", [{"assertion": "present"}]),
        ("The lingular nodule has resolved.", [{"assertion": "absent", "change": "resolved"}]),
        (
            "A 9 mm lingular nodule, with no lobulation or spiculation.",
            [{"margin": [], "shape": []}],
        ),
        (
            "A lingular nodule without calcification, with spiculated margins.",
            [{"margin": ["spiculated"]}],
        ),
        (
            "A lingular nodule grew from about 0.5 x 0.4 cm in 2021 to about 1.0 x 0.9 cm.",
            [{"size_mm": [10, 9], "prior_size_mm": [5, 4]}],
        ),
        (
            "There is a nodule in the right upper lobe and another in the left lower lobe.",
            [{"sites": ["RUL"]}, {"sites": ["LLL"]}],
        ),
    ],
)
def test_lung_nodules(nlp, text, findings):
    found = [f.to_dict() for f in nlp(f"CT chest. {text}")._.findings if f.type == "nodule"]
    assert len(found) == len(findings) and all(map(agrees, findings, found))


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Date of birth 24.06.1953\nCT chest of 19.02.2021\nClear.", {"exam_date": "2021-02-19"}),
        ("DOB: 1953-06-24\nNo nodules.", {"exam_date": None}),
        ("Previous examination of 19.04.2023\nNo nodules.", {"exam_date": None}),
        (
            "A 9 mm liver lesion. A metastasis is not to be excluded.",
            {"suspected_sites": ["liver"]},
        ),
        ("Pathology showed 0 of 14 lymph nodes positive.", {"metastatic_sites": []}),
        ("Pathology showed 10 of 14 lymph nodes positive.", {"metastatic_sites": ["lymph_node"]}),
        *(
            (f"He has metastatic {cancer}.", {"lung_cancer": "current", "metastatic_sites": []})
            for cancer in ("lung cancer", "small cell lung cancer", "adenocarcinoma of the lung")
        ),
        ("Status after chemotherapy for small cell lung cancer.", {"lung_cancer": "history"}),
        (
            "CT showed liver and adrenal lesions consistent with metastases.",
            {"metastatic_sites": ["liver", "adrenal"]},
        ),
        ("He has metastatic carcinoma of the prostate.", {"metastatic_sites": []}),
        ("She has metastatic breast cancer to the lung.", {"metastatic_sites": ["lung"]}),
        ("CT. Complete regression of the bone metastases.", {"metastatic_sites": ["bone"]}),
        ("Colonoscopy. The caecum was not reached.", {"extent": None}),
        ("Scope passed to the caecum. The terminal ileum was not intubated.", {"extent": "cecum"}),
        (
            "Unable to reach the hepatic flexure. The scope was advanced to the transverse colon.",
            {"extent": "transverse"},
        ),
        (
            "CT abdomen. There is a 2 cm nodule in the left adrenal gland. It may be a metastasis.",
            {"suspected_sites": ["adrenal"]},
        ),
    ],
)
def test_a_report_field_takes_only_what_is_its_own(nlp, text, fields):
    assert agrees(fields, nlp(text)._.report.to_dict())


KNOWN = "History: [lung](at:lung 1) [cancer](cancer 1 lung historical).\nFindings: "


@pytest.mark.parametrize(
    ("markup", "fields"),
    [
        (KNOWN + "The [tumour](mass 2 lung) is smaller.", {"lung_cancer": "current"}),
        (KNOWN + "Stump [recurrence](recurrence 2 lung).", {"lung_cancer": "current"}),
        (KNOWN + "A [nodule](nodule 2 lung).", {"lung_cancer": "history"}),
        (KNOWN + "No [cancer](cancer 1 lung absent) is seen.", {"lung_cancer": "history"}),
        (
            KNOWN + "A [mass](mass 2 lung), possibly a [relapse](recurrence 3 lung uncertain).",
            {"lung_cancer": "history", "recurrence": "suspected"},
        ),
        (
            "A lung [nodule](nodule 1 lung) that may be [neoplastic](cause:neoplasm 1).",
            {"lung_cancer": "suspected"},
        ),
        (
            "Site: left lower lobe.\nHistology: [adenocarcinoma](cancer 1 unknown).",
            {"lung_cancer": "current"},
        ),
        (
            "Sites: left lower lobe, liver.\nHistology: [adenocarcinoma](cancer 1 unknown).",
            {"lung_cancer": None},
        ),
        (
            "Prostate. [Carcinoma](cancer 1 lung) in the [left apex](at:LUL 1).",
            {"lung_cancer": None},
        ),
        (
            "A [neoplastic](cause:neoplasm 1) lung [mass](mass 1 lung), with "
            "[rib](at:bone 2) [metastases](metastasis 2 bone).",
            {"lung_cancer": "suspected"},
        ),
        ("Resected bronchial [cancer](cancer 1 unknown historical).", {"lung_cancer": "history"}),
        ("A lung [mass](mass 1 lung), a [benign tumour](cause:neoplasm 1).", {"lung_cancer": None}),
        ("A lung [GGN](nodule 1 lung), perhaps [AAH](cause:neoplasm 1).", {"lung_cancer": None}),
        (
            "The [nodules](nodule 1 lung) and the [rib](at:bone 2) defect are "
            "[metastases](metastasis 2 bone explains:1).",
            {"lung_cancer": None, "metastatic_sites": ["bone", "lung"]},
        ),
    ],
)
def test_cancer_fields_follow_from_the_findings(nlp, markup, fields):
    report = nlp.get_pipe("rad_report")(make_reference(parse_report(markup)))._.report.to_dict()
    assert {name: report[name] for name in fields} == fields


def test_an_example_does_not_give_its_side_to_the_group(nlp):
    (group,) = nlp("Many nodules in the lungs, the largest 8 mm in the left lower lobe.")._.findings
    assert (group.side, group.sites) == ("bilateral", ["LLL"])


def test_each_item_of_a_denied_list_is_a_finding(nlp):
    doc = nlp("Chest CT. No suspicious pulmonary nodules or micronodules.")
    assert [(f.type, f.assertion) for f in doc._.findings] == [("nodule", "absent")] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Chest CT. A 12 mm nodule in the RUL and another in the LLL.",
        "Chest CT. Two nodules in the RUL and the LLL, the larger 12 mm, in the RUL.",
    ],
)
def test_the_size_of_one_nodule_is_not_the_others(nlp, text):
    assert [(f.sites, f.size_mm) for f in nlp(text)._.findings] == [(["RUL"], [12]), (["LLL"], [])]


def test_a_list_of_sizes_shares_its_one_place(nlp):
    doc = nlp("Colonoscopy. Two polyps (4 and 7 mm) in the sigmoid colon were removed.")
    assert [(f.size_mm, f.sites) for f in doc._.findings] == [
        ([4], ["sigmoid"]),
        ([7], ["sigmoid"]),
    ]


def test_a_labelled_summary_leaves_each_finding_its_side():
    reference = make_reference(
        parse_report(
            "A [RUL](at:RUL 1) [nodule](nodule 1 lung). A [LLL](at:LLL 2) [nodule](nodule 2 lung). "
            "Impression: [bilateral](at:bilateral 1,2) [nodules](nodule 1,2 lung)."
        )
    )
    mentions = [entity for entity in entities_of(reference) if entity["label"] == "FINDING"]
    assert [mention["side"] for mention in mentions] == ["right", "left", "bilateral"]


def test_side_and_size_carry_across_sentences(nlp):
    text = "RIGHT BREAST: An oval mass at 10 o'clock. It measures 9 mm.\nLEFT BREAST: No mass."
    assert [(f.assertion, f.side, f.sites, f.size_mm) for f in nlp(text)._.findings] == [
        ("present", "right", ["upper_outer"], [9]),
        ("absent", "left", [], []),
    ]


def test_results_survive_saving(nlp, tmp_path):
    docs = list(nlp.pipe(TEXTS))
    nlp.to_disk(tmp_path)
    stored = DocBin().from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
    stored.store_user_data = True
    expected = list(map(result, docs))
    assert list(map(result, spacy.load(tmp_path).pipe(TEXTS))) == expected
    assert list(map(result, stored.get_docs(nlp.vocab))) == expected


def test_results_do_not_depend_on_batch_or_order(nlp):
    assert [result(d) for d in nlp.pipe(TEXTS[::-1], batch_size=5)][::-1] == [
        result(nlp(t)) for t in TEXTS
    ]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_two_processes_give_the_same(method):
    program = f"""
import multiprocessing, spacy
multiprocessing.set_start_method({method!r})
nlp, texts = spacy.load("en_rad_ie"), {TEXTS[:8]!r}
alone = [(doc._.findings, doc._.report) for doc in nlp.pipe(texts)]
assert [(d._.findings, d._.report) for d in nlp.pipe(texts, n_process=2, batch_size=2)] == alone
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300)


@pytest.mark.parametrize("text", ["", " ", "\n\r\n\t", "."])
def test_empty_text(nlp, text):
    doc = nlp(text)
    assert (doc.text, doc._.findings, doc._.report.birads) == (text, [], None)


@pytest.mark.parametrize("filler", ["The heart is normal in size. ", "clear and "])
def test_the_end_of_a_very_long_text_is_read(nlp, filler):
    doc = nlp(filler * 5000 + "otherwise well. There is a 6 mm nodule in the right lower lobe.")
    assert [(f.type, f.sites, f.size_mm) for f in doc._.findings] == [("nodule", ["RLL"], [6])]


def test_capitals_and_odd_spaces_change_nothing(nlp):
    text = "Left breast: a 1,2 cm oval mass at 3 o'clock. No calcifications. BI-RADS 4a."
    odd = text.upper().replace(" cm", "\u00a0cm").replace("'", "’").replace("-", "–")

    def fields(doc):
        return [{**f.to_dict(), "sentence": "", "cue": ""} for f in doc._.findings], doc._.report

    assert fields(nlp(odd)) == fields(nlp(text))


def test_a_missing_encoder_is_an_error(nlp):
    with pytest.raises(ValueError, match="run rad_encoder"):
        nlp("A nodule.", disable=["rad_encoder"])


@pytest.mark.parametrize(
    "disclaimer", ["Small masses may be obscured.", "Poor prep, so flat polyps could be missed."]
)
def test_a_disclaimer_gives_no_finding(nlp, disclaimer):
    assert nlp(disclaimer)._.findings == []


def test_a_date_in_an_exams_heading_is_that_exams(nlp):
    report = nlp(
        "MAMMOGRAM 2 June 2022: Oval mass, right breast.\nULTRASOUND 2022-06-09: A cyst."
    )._.report
    assert (report.exam_date, report.mammogram_date, report.ultrasound_date) == (
        "2022-06-02",
        "2022-06-02",
        "2022-06-09",
    )


def test_a_solid_component_before_a_prior_size(nlp):
    text = (
        "Subsolid nodule in the RLL, 15 x 10 mm with a 5 mm solid component, "
        "previously 11 x 8 mm; infection or neoplasm."
    )
    nodule = nlp(text)._.findings[0]
    assert (nodule.size_mm, nodule.solid_size_mm, nodule.prior_size_mm) == ([15, 10], [5], [11, 8])


def test_a_lobe_tells_the_organ_of_the_next_sentence(nlp):
    doc = nlp("There is a 7 mm nodule in the left lower lobe. No mass.")
    assert [(f.type, f.organ) for f in doc._.findings] == [("nodule", "lung"), ("mass", "lung")]
