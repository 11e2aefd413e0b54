"""Embeds texts.txt with two models in many ways: `make_pools.py FOLDER`.

Each model gets a quiet pipeline (float32, where only the batch size varies), a noisy one (int8,
whose activations are scaled per batch, so input order moves every float) and real changes.
Needs numpy, onnx, onnxruntime, safetensors, tokenizers<1 and huggingface_hub.
"""

import random
import sys
from pathlib import Path

import bert_onnx
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer

MINILM, E5 = "Xenova/all-MiniLM-L6-v2", "intfloat/e5-small-v2"
NOISY_NULLS = 24
TEXTS = Path(__file__).with_name("texts.txt").read_text("utf-8").splitlines()


class Embedder:
    def __init__(self, model: str, graph: str | Path, prefix: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(graph, options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
        self.tokenizer.no_padding()
        self.prefix = prefix

    def __call__(
        self, texts: list[str] = TEXTS, batch: int = 32, seed: int | None = None, limit: int = 256
    ) -> dict[str, np.ndarray]:
        """Unit vectors by pooling, with the texts shuffled by `seed` or else sorted by length."""
        self.tokenizer.enable_truncation(limit)
        tokens = [self.tokenizer.encode(self.prefix + text).ids for text in texts]
        order = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
        if seed is not None:
            random.Random(seed).shuffle(order)
        pooled = np.zeros((4, len(texts), 384), np.float32)
        for start in range(0, len(order), batch):
            rows = order[start : start + batch]
            ids = np.zeros((len(rows), max(len(tokens[row]) for row in rows)), np.int64)
            for line, row in zip(ids, rows, strict=True):
                line[: len(tokens[row])] = tokens[row]
            mask = (ids != 0).astype(np.int64)
            known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            feed = {port.name: known[port.name] for port in self.session.get_inputs()}
            hidden = self.session.run(None, feed)[0]
            real = mask[:, :, None] == 1
            largest = hidden.max(1, where=real, initial=-np.inf)
            pooled[:, rows] = hidden.sum(1, where=real), hidden[:, 0], largest, hidden.sum(1)
        pooled /= np.linalg.norm(pooled, axis=2, keepdims=True)
        return dict(zip(("mean", "cls", "max", "unmasked"), pooled, strict=True))


def make(folder: Path, exact: Embedder, int8: Embedder) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pooled = exact()
    np.save(folder / "reference", pooled["mean"])
    np.save(folder / "cls_pooling", pooled["cls"])
    np.save(folder / "max_pooling", pooled["max"])
    for batch in (1, 7, 16):
        np.save(folder / f"null_batch{batch}", exact(batch=batch)["mean"])
    np.save(folder / "unmasked_pooling", exact(seed=0)["unmasked"])
    np.save(folder / "truncated", exact(limit=16)["mean"])
    edited = [f"Not {text}" if row % 100 == 50 else text for row, text in enumerate(TEXTS)]
    np.save(folder / "edited", exact(edited)["mean"])
    np.save(folder / "int8_reference", int8(seed=0)["mean"])
    pooled = int8(seed=99)
    np.save(folder / "int8_cls_pooling", pooled["cls"])
    np.save(folder / "int8_unmasked_pooling", pooled["unmasked"])
    np.save(folder / "int8_edited", int8(edited, seed=100)["mean"])
    for seed in range(1, NOISY_NULLS + 1):
        np.save(folder / f"int8_null{seed:02}", int8(seed=seed)["mean"])


def main(folder: Path) -> None:
    graphs = [hf_hub_download(MINILM, f"onnx/{name}.onnx") for name in ("model", "model_quantized")]
    make(folder / "minilm", *(Embedder(MINILM, graph, "") for graph in graphs))
    exact, int8 = folder / "e5.onnx", folder / "e5-int8.onnx"
    bert_onnx.export(E5, exact)
    quantize_dynamic(exact, int8, op_types_to_quantize=["MatMul"])
    make(folder / "e5", *(Embedder(E5, graph, "passage: ") for graph in (exact, int8)))
    exact.unlink()
    int8.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
