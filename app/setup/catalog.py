"""The models that setup offers. Files from Hugging Face are pinned by revision and checksum."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HubFile:
    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class HubSource:
    repository: str
    revision: str
    files: tuple[HubFile, ...]
    kind: str = "llama"
    """For a chat model, which of the recipes converts it."""

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


@dataclass(frozen=True)
class Model:
    name: str
    """What Ollama calls it."""
    size: int = 0
    """Bytes once installed; 0 if unknown."""
    source: HubSource | None = None
    """None for a model that Ollama pulls from its own registry."""

    @property
    def download_size(self) -> int:
        return self.source.size if self.source else self.size


@dataclass(frozen=True)
class Pair:
    chat: Model
    embed: Model | None

    @property
    def models(self) -> list[Model]:
        return [self.chat, self.embed] if self.embed else [self.chat]


def _files(listing: str) -> tuple[HubFile, ...]:
    rows = (line.split() for line in listing.strip().splitlines())
    return tuple(HubFile(path, int(size), sha256) for sha256, size, path in rows)


_GRANITE = HubSource(
    "ibm-granite/granite-3.3-2b-instruct",
    "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    _files("""
        9202d328d8368958aab7dad89a8e6aa35c250b3a2eedd2d8850ee0bcceca65f6 787 config.json
        91168e938f05796aa6dcca7e485e4b30ab52785320c7a6391ecef86e6c84681e 3476578 tokenizer.json
        12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254 4999999840 model-00001-of-00002.safetensors
        a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa 67121712 model-00002-of-00002.safetensors
    """),  # noqa: E501
    kind="granite",
)
_SMOLLM2 = HubSource(
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "31b70e2e869a7173562077fd711b654946d38674",
    _files("""
        994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea 908 config.json
        9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c 2104556 tokenizer.json
        f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8 3422777952 model.safetensors
    """),
)
_MINILM = HubSource(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    _files("""
        4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23 190 1_Pooling/config.json
        953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41 612 config.json
        84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf 349 modules.json
        fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7 53 sentence_bert_config.json
        303df45a03609e4ead04bc3dc1536d0ab19b5358db685b6f3da123d05ec200e3 112 special_tokens_map.json
        be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037 466247 tokenizer.json
        acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b 350 tokenizer_config.json
        53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db 90868376 model.safetensors
    """),
)

LIBRARY_EMBEDDER = Model("nomic-embed-text", 274_000_000)
DEFAULT = Model("qwen3:8b", 5_200_000_000)
RECOMMENDED = (
    Model("qwen3.6:35b", 23_000_000_000),
    Model("gemma4:26b", 17_000_000_000),
    Model("qwen3.5:9b", 6_600_000_000),
    DEFAULT,
    Model("qwen3.5:4b", 3_400_000_000),
)
"""Best first, with the sizes that `ollama list` gives. The large two use only 3B or 4B parameters for each
token, so they need no GPU."""
STARTER = Pair(
    Model("granite-3.3-2b-instruct", 1_480_000_000, _GRANITE), Model("all-minilm-l6-v2", 46_000_000, _MINILM)
)
BY_NAME = {
    model.name: model
    for model in (*RECOMMENDED, STARTER.chat, Model("smollm2-1.7b-instruct", 1_821_000_000, _SMOLLM2))
}
"""The models whose size and source `setup --model` knows. Ollama pulls any other."""
STARTER_CAVEAT = "A model this small is for trying Mini Cursor. Real work wants a model of 8B or more."
