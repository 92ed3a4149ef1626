"""Adapt the pipeline to a site's labelled reports, terms and cues, and build its wheel."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.language import Language
from spacy.training import Example
from thinc.api import Adam, fix_random_seed, warmup_linear
from tqdm import trange

from rad_ie.analysis.learning.extras import import_extra
from rad_ie.cli import CANNOT_RUN
from rad_ie.errors import InputError
from rad_ie.labels.markup import LabelledReport
from rad_ie.labels.references import rule_pipeline
from rad_ie.labels.site import Site, read_site
from rad_ie.labels.sources import read_all
from rad_ie.labels.terms import learn_terms
from rad_ie.pipes.rules import Rule
from rad_ie.tables.model import load_model
from rad_ie.tables.settings import MODEL
from rad_ie.training.corpus import load_split
from rad_ie.training.reader import stream
from rad_ie.training.site_wheel import SiteWheel

STEPS, LEARN_RATE = 200, 1e-4
# Of each batch: the site's reports, and the corpus's, which keep the model from forgetting.
_OWN, _REHEARSED = 6, 10
_DROPOUT, _WORD_DROPOUT, _WARMUP = 0.1, 0.04, 0.1


@contextmanager
def _references_with(terms: Sequence[Rule]) -> Iterator[Language]:
    """Training's references must hold the spans that the site's matcher will give in use."""
    matcher: Any = rule_pipeline().get_pipe("rad_matcher")
    matcher.add_patterns(terms)
    try:
        yield rule_pipeline()
    finally:
        matcher.clear()


def _terms_of(nlp: Language) -> list[Rule]:
    return nlp.get_pipe("rad_matcher").patterns  # type: ignore[attr-defined]


def resume(base: Language, examples: list[Example]) -> Language:
    """Return a pipeline that can be trained, and that has all the weights and rules of `base`."""
    from rad_ie.training.export import ENCODER, restore

    config = base.config.interpolate()
    with TemporaryDirectory() as encoder:
        restore(Path(str(base.path)), Path(encoder))
        config["components"][ENCODER] = {
            "factory": "tok2vec",
            "model": {
                "@architectures": "rad_ie.SentenceTransformer.v1",
                "name": encoder,
                "width": config["components"]["rad_ner"]["model"]["tok2vec"]["width"],
                "word_dropout": _WORD_DROPOUT,
            },
        }
        nlp = spacy.util.load_model_from_config(config, auto_fill=True)
        nlp.initialize(lambda: examples)
    for name, pipe in base.pipeline:
        if name != ENCODER and hasattr(pipe, "to_bytes"):
            nlp.get_pipe(name).from_bytes(pipe.to_bytes(exclude=["vocab"]), exclude=["vocab"])  # type: ignore[attr-defined]
    return nlp


def finetune(
    base: Language,
    own: Sequence[LabelledReport],
    corpus: list[LabelledReport],
    *,
    steps: int = STEPS,
    learn_rate: float = LEARN_RATE,
    seed: int = 0,
) -> Language:
    """Return a new pipeline that needs no torch. `base` must have been loaded from disk."""
    from rad_ie.training.export import to_runtime

    with _references_with(_terms_of(base)) as rules:
        learned = Site(learn_terms(own, corpus, rules))
    with _references_with([*_terms_of(base), *learned.terms]):
        nlp = resume(base, list(islice(stream(base, corpus), 1)))
        learned.add_to(nlp)
        fix_random_seed(seed)
        # Augmentation can't swap left and right in a site's own words.
        new, old = stream(nlp, list(own), seed, mirror=False), stream(nlp, corpus, seed)
        rate: Any = warmup_linear(learn_rate, int(steps * _WARMUP), steps)
        optimizer = Adam(rate, L2=0.01, grad_clip=1.0, use_averages=False)
        for _ in trange(steps, unit=" steps", disable=None):
            nlp.update([*islice(new, _OWN), *islice(old, _REHEARSED)], drop=_DROPOUT, sgd=optimizer)
            optimizer.step_schedules()
    return to_runtime(nlp)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m rad_ie.training.finetune", description=__doc__)
    add = parser.add_argument
    add("labels", nargs="*", type=Path, metavar="LABELS", help="as for `rad-ie evaluate`")
    add("-o", "--out", type=Path, required=True, help="a new folder for the pipeline and its wheel")
    add("--site", type=Path, metavar="FILE", help="terms and cues, in TOML")
    for flag, default, meaning in (
        ("--name", "site", "the package is en_rad_ie_NAME"),
        ("--version", "1.0.0", "the wheel's"),
        ("--model", MODEL, "the pipeline to start from"),
        ("--corpus", Path("corpus"), "the project's labelled reports, which are mixed in"),
        ("--assets", Path("assets"), "its outside text, which is used where present"),
        ("--steps", STEPS, f"batches of {_OWN + _REHEARSED} reports"),
        ("--learn-rate", LEARN_RATE, "at its peak"),
        ("--seed", 0, "of the batches and dropout"),
        ("--encoding", "utf-8", "of the labels and the site file"),
    ):
        add(flag, type=type(default), default=default, help=f"{meaning} ({default})")
    return parser


def _trained(base: Language, args: argparse.Namespace) -> Language:
    own = read_all(args.labels, args.encoding)
    if not any(report.tags for report in own):
        raise InputError("These reports have no labels, and would teach it to find nothing.")
    if not (args.corpus / "splits.json").is_file():
        raise InputError(
            f"{args.corpus} is not the project's corpus folder, without which the model would "
            "forget other styles. Run this in the project's folder, or give --corpus."
        )
    import_extra("rad_ie.training.export", "train")
    corpus = load_split("train", args.corpus, args.assets)
    print(f"Training on {len(own):,} of your reports and {len(corpus):,} of the corpus.")
    nlp = finetune(base, own, corpus, steps=args.steps, learn_rate=args.learn_rate, seed=args.seed)
    print(f"Terms learned from the labels: {len(_terms_of(nlp)) - len(_terms_of(base)):,}.")
    return nlp


def adapt(args: argparse.Namespace) -> None:
    if not (args.labels or args.site):
        raise InputError("Give labelled reports, --site, or both.")
    if args.steps < 1 or not 0 < args.learn_rate < 1:
        raise InputError("--steps must be 1 or more, and --learn-rate between 0 and 1.")
    if args.out.exists() and any(args.out.iterdir()):
        raise InputError(f"{args.out} is not empty: give a new folder with -o.")
    wheel = SiteWheel(args.name, args.version)
    site = read_site(args.site, args.encoding) if args.site else Site()
    # A copy, since the loaded pipeline is shared.
    nlp = spacy.load(str(load_model(args.model, None).path))
    site.add_to(nlp)
    args.out.mkdir(parents=True, exist_ok=True)
    if args.labels:
        nlp = _trained(nlp, args)
    nlp.meta.update(name=wheel.package.removeprefix("en_"), version=wheel.version)
    nlp.to_disk(pipeline := args.out / "pipeline")
    print(f"Wrote {pipeline}. Use it with: rad-ie extract --model {pipeline}")
    print(f"Wrote {wheel.build(pipeline, args.out)}. Once installed, it is {wheel.package}.")


def main(argv: Sequence[str] | None = None) -> int:
    try:
        adapt(_parser().parse_args(argv))
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return CANNOT_RUN
    return 0


if __name__ == "__main__":
    sys.exit(main())
