"""`rad-ie terms`: propose terms like a seed, and select the reports that hold the accepted ones."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from rad_ie.cli._options import add_reading_options
from rad_ie.errors import InputError
from rad_ie.tables.settings import Settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "terms",
        help="find terms like a seed, and the reports that hold them",
        description="With --seed, propose terms. With --accepted or --accept, select reports.",
    )
    add = parser.add_argument
    add("corpus", nargs="+", type=Path, metavar="CORPUS", help="input or output of `extract`")
    add("-o", "--out", type=Path, metavar="FILE", help="the terms or reports: csv, jsonl, parquet")
    add("--overwrite", action="store_true", help="replace files that exist")

    add = parser.add_argument_group("proposing").add_argument
    add("--seed", action="append", default=[], metavar="TERM", help="repeatable")
    add("--vectors", type=Path, metavar="FILE", help="save them, for `spacy init vectors`")
    add("--top", type=int, default=30, metavar="N", help="terms for each seed (default: 30)")
    add("--min-count", type=int, default=5, metavar="N", help="skip rarer terms (default: 5)")
    add("--dimensions", type=int, default=100, metavar="N", help="of a vector (default: 100)")
    add("--workers", type=int, default=1, metavar="N", help="threads; only 1 is repeatable")

    add = parser.add_argument_group("selecting").add_argument
    add("--accepted", type=Path, metavar="FILE", help="the terms, with yes in the accept column")
    add("--accept", action="append", default=[], metavar="TERM", help="repeatable")

    add = parser.add_argument_group("columns", "As for `rad-ie extract`.").add_argument
    for name in ("text-column", "keep"):
        add(f"--{name}", action="append", metavar="NAME")
    for name in ("id", "patient", "date", "line"):
        add(f"--{name}-column", metavar="NAME")
    add("--input-format", metavar="NAME")
    add_reading_options(parser)


def _check_task(args: argparse.Namespace) -> None:
    selecting = bool(args.accepted or args.accept)
    if selecting == bool(args.seed or args.vectors):
        raise InputError("Give either --seed or --vectors, or else --accepted or --accept.")
    if args.out and not (selecting or args.seed):
        raise InputError("-o needs a --seed.")
    if selecting and not args.out:
        raise InputError("Give -o FILE for the selected reports.")
    outputs = [path.resolve() for path in (args.out, args.vectors) if path]
    inputs = {path.resolve() for path in (*args.corpus, args.accepted) if path}
    if len(set(outputs) - inputs) < len(outputs):
        raise InputError("An output would replace an input, or the other output: rename it.")


def run(args: argparse.Namespace) -> None:
    from rad_ie.analysis.terms import files
    from rad_ie.analysis.terms.corpus import read_corpus
    from rad_ie.analysis.terms.matching import select_reports
    from rad_ie.analysis.terms.vectors import propose, save_vectors, train_vectors
    from rad_ie.tables.store import write_table

    _check_task(args)
    files.check_outputs(args.out, args.vectors, args.overwrite)
    terms = args.accept + (
        files.read_accepted(args.accepted, args.encoding) if args.accepted else []
    )
    given = {
        field.name: getattr(args, field.name) for field in fields(Settings) if field.name in args
    }
    reports = read_corpus(args.corpus, Settings(**given))
    if terms:
        selected = select_reports(reports, terms)
        write_table(selected, args.out)
        print(f"Wrote {len(selected):,} of {len(reports):,} reports to {args.out}.")
        return
    vectors = train_vectors(
        reports["text"],
        args.seed,
        min_count=args.min_count,
        dimensions=args.dimensions,
        workers=args.workers,
    )
    if args.vectors:
        save_vectors(vectors, args.vectors)
        print(f"Wrote the vectors of {len(vectors):,} terms to {args.vectors}.")
    if args.out:
        write_table(propose(vectors, args.seed, args.top), args.out)
        print(f"Wrote {args.out}. Put yes beside the terms to keep, then give it to --accepted.")
    elif args.seed:
        print(propose(vectors, args.seed, args.top).drop(columns="accept").to_string(index=False))
