"""Builds the ONNX graph of a BERT encoder that is published only as safetensors."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file


class Graph:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def dense(self, x: str, name: str) -> str:
        product = self.node("MatMul", x, self.weights[f"{name}.weight"].T.copy())
        return self.node("Add", product, self.weights[f"{name}.bias"])

    def add_and_norm(self, x: str, residual: str, name: str) -> str:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self.node("Add", x, residual)
        return self.node("LayerNormalization", total, scale, bias, epsilon=1e-12)

    def layer(self, x: str, mask: str, name: str, heads: int, width: int) -> str:
        def by_head(part: str, order: list[int]) -> str:
            values = self.dense(x, f"{name}.attention.self.{part}")
            split = self.node("Reshape", values, np.array([0, 0, heads, -1]))
            return self.node("Transpose", split, perm=order)

        scores = self.node("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        scores = self.node("Mul", scores, np.array((width / heads) ** -0.5, np.float32))
        shares = self.node("Softmax", self.node("Add", scores, mask))
        mixed = self.node("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        mixed = self.node("Transpose", mixed, perm=[0, 2, 1, 3])
        mixed = self.node("Reshape", mixed, np.array([0, 0, width]))
        attended = self.dense(mixed, f"{name}.attention.output.dense")
        x = self.add_and_norm(attended, x, f"{name}.attention.output")
        inner = self.node("Gelu", self.dense(x, f"{name}.intermediate.dense"))
        return self.add_and_norm(self.dense(inner, f"{name}.output.dense"), x, f"{name}.output")


def export(model: str, path: Path) -> None:
    """Writes `model` with inputs `input_ids` and `attention_mask`, and hidden states as output."""
    config = json.loads(Path(hf_hub_download(model, "config.json")).read_text())
    weights = load_file(hf_hub_download(model, "model.safetensors"))
    graph = Graph(weights)
    length = graph.node("Shape", "input_ids", start=1)
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    words = graph.node("Gather", weights["embeddings.word_embeddings.weight"], "input_ids")
    x = graph.add_and_norm(words, graph.node("Slice", places, np.array([0]), length), "embeddings")
    mask = graph.node("Gather", np.array([-1e9, 0], np.float32), "attention_mask")
    mask = graph.node("Unsqueeze", mask, np.array([1, 2]))
    heads, width = config["num_attention_heads"], config["hidden_size"]
    for index in range(config["num_hidden_layers"]):
        x = graph.layer(x, mask, f"encoder.layer.{index}", heads, width)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["batch", "tokens", width])
    body = helper.make_graph(graph.nodes, model, inputs, [output], graph.constants)
    opsets = [helper.make_opsetid("", 20)]
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=9), path)
