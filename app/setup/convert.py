"""Turns a model's published weights into one quantized GGUF file.

Ollama's own importer does not know Granite, and gives SmolLM2 the wrong pre-tokenizer.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from .machine import Progress
from .recipes import Recipe

_KINDS = {
    4: (Kind.Q4_0, gguf.LlamaFileType.MOSTLY_Q4_0),
    8: (Kind.Q8_0, gguf.LlamaFileType.MOSTLY_Q8_0),
}


def convert(folder: Path, target: Path, recipe: Recipe, label: str, progress: Progress) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    names = gguf.get_tensor_name_map(
        gguf.MODEL_ARCH[recipe.architecture.upper()], config["num_hidden_layers"]
    )
    tensors = {
        str(names.get_name(name, try_suffixes=[".weight"])): tensor
        for shard in sorted(folder.glob("*.safetensors"))
        for name, tensor in SafetensorsLocal(shard).tensors.items()
    }
    kind, file_type = _KINDS[recipe.bits]
    writer = gguf.GGUFWriter(target, recipe.architecture)
    writer.add_file_type(file_type)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, json.loads((folder / "tokenizer.json").read_bytes()), recipe)
    try:
        _write_tensors(writer, tensors, kind, config, label, progress)
    finally:
        writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    scales = {
        "attention_multiplier": writer.add_attention_scale,
        "embedding_multiplier": writer.add_embedding_scale,
        "logits_scaling": writer.add_logit_scale,
        "residual_multiplier": writer.add_residual_scale,
    }
    for name, add in scales.items():
        if name in config:
            add(config[name])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], recipe: Recipe
) -> None:
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"] | added
    tokens = sorted(vocabulary, key=vocabulary.get)
    types = dict.fromkeys(added, gguf.TokenType.CONTROL)
    types |= dict.fromkeys(recipe.printed_tokens, gguf.TokenType.USER_DEFINED)
    # Newer files hold a merge as a pair, and older ones as one text.
    merges = [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(recipe.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _write_tensors(
    writer: gguf.GGUFWriter,
    tensors: dict[str, LocalTensor],
    kind: Kind,
    config: dict[str, Any],
    label: str,
    progress: Progress,
) -> None:
    """The index goes first and then one tensor at a time, so the model is never in memory whole."""
    kinds = {name: kind if len(tensor.shape) == 2 else Kind.F32 for name, tensor in tensors.items()}
    # The token embedding is also the output layer, where four bits cost most.
    kinds["token_embd.weight"] = Kind.Q8_0
    sizes = {
        name: int(np.prod(gguf.quant_shape_to_byte_shape(tensors[name].shape, kinds[name]))) for name in kinds
    }
    for name, tensor in tensors.items():
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), sizes[name], raw_dtype=kinds[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    done = 0
    for name, tensor in tensors.items():
        writer.write_tensor_data(gguf.quantize(_weights(name, tensor, config), kinds[name]))
        done += sizes[name]
        progress(label, done, sum(sizes.values()))


def _weights(name: str, tensor: LocalTensor, config: dict[str, Any]) -> NDArray[Any]:
    values = gguf.dequantize(np.asarray(tensor.mmap_bytes()).reshape(-1, tensor.shape[-1] * 2), Kind.BF16)
    if ".attn_q." in name or ".attn_k." in name:
        # Transformers keeps the two halves of each rotary pair apart within a head; GGUF interleaves them.
        heads = config["num_attention_heads" if ".attn_q." in name else "num_key_value_heads"]
        values = values.reshape(heads, 2, -1, tensor.shape[-1]).swapaxes(1, 2)
    return values.reshape(tensor.shape)
