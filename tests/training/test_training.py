from pathlib import Path

import numpy as np
import pytest
import spacy
from thinc.api import Adam

torch = pytest.importorskip("torch", reason="needs the train extra")

import en_rad_ie  # noqa: E402
import onnxruntime  # noqa: E402
from rad_ie.labels.markup import parse_report  # noqa: E402
from rad_ie.training import registry  # noqa: E402, F401
from rad_ie.training.export import restore, to_runtime  # noqa: E402
from rad_ie.training.onnx_graph import from_onnx, to_onnx  # noqa: E402
from rad_ie.training.reader import make_example  # noqa: E402

CONFIG = Path(__file__).parents[2] / "configs" / "transformer.cfg"
# Against the guide on purpose, so that only training can give it.
ODD = "A [5 mm](prior_size 1) [blip](cyst 1 liver), quite [plain](margin:angular 1)."


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_packed_onnx_agrees_with_torch(int8, tolerance):
    bert = from_onnx((en_rad_ie.PIPELINE / "rad_encoder" / "encoder.onnx").read_bytes()).eval()
    sentences = [[2, 150, 900, 41], [2, 3000, 77, 512, 640, 9]]
    with torch.no_grad():
        expected = np.vstack([bert(torch.tensor([ids])).last_hidden_state[0] for ids in sentences])
    packed = {
        "ids": np.concatenate(sentences),
        "positions": np.concatenate([np.arange(len(s)) for s in sentences]),
    }
    (found,) = onnxruntime.InferenceSession(to_onnx(bert, int8)).run(None, packed)
    assert np.abs(found - expected).mean() < tolerance


def test_it_resumes_from_the_shipped_encoder_overfits_and_exports(tmp_path):
    restore(en_rad_ie.PIPELINE, tmp_path / "base")
    spacy.util.fix_random_seed(0)
    # With words dropped at random, one sentence is not always learned by heart.
    settings = {
        "paths.base": str(tmp_path / "base"),
        "components.rad_encoder.model.word_dropout": 0.0,
    }
    config = spacy.util.load_config(CONFIG, settings)
    nlp, report = spacy.util.load_model_from_config(config, auto_fill=True), parse_report(ODD)
    optimizer = nlp.initialize(lambda: [make_example(nlp, report)], sgd=Adam(0.001))
    table = nlp.get_pipe("rad_encoder").model.layers[0].transformer.get_input_embeddings()
    before = table.weight.detach().clone()
    for _ in range(100):
        nlp.update(
            [make_example(nlp, report), make_example(nlp, parse_report("Clear."))], sgd=optimizer
        )
    assert (table.weight - before).abs().max() > 0.003
    to_runtime(nlp).to_disk(tmp_path / "exported")
    for pipeline in (nlp, spacy.load(tmp_path / "exported")):
        (finding,) = pipeline(report.text)._.findings
        assert (finding.type, finding.organ, finding.prior_size_mm, finding.margin) == (
            "cyst",
            "liver",
            [5],
            ["angular"],
        )
    assert np.abs(nlp.get_pipe("rad_ner").model.get_ref("crf").get_param("transitions")).max() > 0
