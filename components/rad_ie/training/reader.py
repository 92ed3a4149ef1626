"""The endless stream of freshly augmented examples that `spacy train` reads."""

from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from rad_ie.labels.markup import LabelledReport
from rad_ie.labels.references import make_reference
from rad_ie.pipes.state import state
from rad_ie.training.augment import Augmenter
from rad_ie.training.corpus import load_split
from rad_ie.training.decoys import common_terms, plant_decoys

_UNCHANGED = 0.2


def make_example(nlp: Language, report: LabelledReport) -> Example:
    reference = make_reference(report, with_findings=False)
    doc: Doc = nlp.make_doc(report.text)
    # The rule pipes have run on the reference, and would give the same again.
    state(doc).update({key: state(reference)[key] for key in ("sentences", "sections", "encoded")})
    return Example(doc, reference)


def stream(
    nlp: Language, reports: list[LabelledReport], seed: int = 0, mirror: bool = True
) -> Iterator[Example]:
    augment, terms = Augmenter(reports, seed, mirror), common_terms(reports)
    while True:
        for report in augment.random.sample(reports, len(reports)):
            is_unchanged = augment.random.random() < _UNCHANGED
            example = make_example(nlp, report if is_unchanged else augment(report))
            plant_decoys(example.reference, terms, augment.random)
            yield example


@registry.readers("rad_ie.Corpus.v1")
def create_reader(
    corpus: Path, assets: Path, seed: int = 0
) -> Callable[[Language], Iterator[Example]]:
    reports = load_split("train", Path(corpus), Path(assets))
    return lambda nlp: stream(nlp, reports, seed)
