"""Turns text into unit vectors with a sentence model on ONNX Runtime, or by word overlap if that cannot load."""

import hashlib
import logging
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from catalog.text.terms import text_terms

PINNED_MODEL = "Xenova/all-MiniLM-L6-v2"
PINNED_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIGESTS = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
FILES = tuple(DIGESTS)
MAX_TOKENS = 256

Vector = NDArray[np.float32]
logger = logging.getLogger(__name__)


class Embedder:
    is_semantic: bool
    identity = ""  # Vectors can be compared only if this is the same.

    def __init__(self) -> None:
        self.embed = lru_cache(maxsize=8192)(self.compute)
        self._stack = lru_cache(maxsize=64)(lambda texts: np.stack([self.embed(text) for text in texts]))

    def compute(self, text: str) -> Vector:
        raise NotImplementedError

    def is_word(self, word: str) -> bool:
        raise NotImplementedError

    def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        """The cosine similarity of `text` to each of the others."""
        if not others:
            return []
        scores = self._stack(tuple(others)) @ self.embed(text)
        return list(scores.tolist())

    def relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        """How well each passage fits the text. It may be slower than `similarities`, so it is for a short list."""
        return self.similarities(text, passages)


class SentenceModel(Embedder):
    is_semantic = True

    def __init__(self, weights: Path, vocabulary: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        super().__init__()
        options = onnxruntime.SessionOptions()
        # Turns run side by side already, and idle worker threads would spin on the other cores.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]
        self.identity = f"sha256:{_digest(weights)}"
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._kept_token_vectors = lru_cache(maxsize=128)(self._token_vectors)  # Each may be 200 kB.

    def compute(self, text: str) -> Vector:
        return _unit(self._token_vectors(text).mean(axis=0))

    def relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        """The mean of the similarity of the wholes, and that of each of the text's words to its nearest in the passage.

        The word that matters in a long story is lost in the whole. Comparing by words is ColBERT's late interaction.
        """
        if not text:
            return [0.0] * len(passages)
        tokens = self._kept_token_vectors(text)
        weights = np.square(tokens[1:-1]).sum(axis=1)  # The model gives longer vectors to words that say more.
        whole = _unit(tokens.mean(axis=0))
        words = _unit(tokens[1:-1])
        scores = []
        for passage in passages:
            passage_tokens = self._kept_token_vectors(passage)
            as_wholes = whole @ _unit(passage_tokens.mean(axis=0))
            nearest = (words @ _unit(passage_tokens[1:-1]).T).max(axis=1, initial=0)
            by_words = nearest @ weights / (weights.sum() or 1)
            scores.append(float(as_wholes + by_words) / 2)
        return scores

    def _token_vectors(self, text: str) -> Vector:
        """A row for each token, between those of the marks for the start and the end."""
        # One text at a time: the quantised model scales by the whole batch, so batching would shift the vectors.
        ids = np.array([self._tokenizer.encode(text[: MAX_TOKENS * 10]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return np.asarray(outputs[0][0])

    def is_word(self, word: str) -> bool:
        """Whether the model's vocabulary has this as a whole word. The vocabulary doubles as a dictionary."""
        return len(self._tokenizer.encode(word).ids) <= 3  # With the marks for the start and the end.


class WordOverlap(Embedder):
    """Texts are similar when they share stems. Longer stems weigh more, being rarer."""

    is_semantic = False

    def compute(self, text: str) -> Vector:
        vector = np.zeros(2048, dtype=np.float32)
        for stem in set(text_terms(text)):
            vector[zlib.crc32(stem.encode()) % len(vector)] += min(len(stem), 6) ** 2
        return _unit(vector)

    def is_word(self, word: str) -> bool:
        # With no dictionary, treating a word as a typo would be a guess.
        return True


def _unit(vectors: Vector) -> Vector:
    """The vector, or each row, at length 1."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.where(lengths, lengths, 1)).astype(np.float32)


@cache
def load_embedder() -> Embedder:
    try:
        return SentenceModel(*(_model_file(name) for name in FILES))
    except Exception as error:  # The hub, the tokenizer and ONNX Runtime share no error type.
        logger.warning(
            "The embedding model %s could not be loaded (%s). Using keyword search, which understands fewer wordings. "
            "Restart with access to huggingface.co, or set DESK_EMBEDDING_DIR to a folder that holds %s.",
            settings.EMBEDDING_DIR or settings.EMBEDDING_MODEL,
            str(error).strip().partition("\n")[0][:200],
            " and ".join(FILES),
        )
        return WordOverlap()


def _model_file(name: str) -> Path:
    if settings.EMBEDDING_DIR:
        folder = Path(settings.EMBEDDING_DIR).expanduser()
        for path in (folder / name, folder / Path(name).name):
            if path.is_file():
                return path
        raise FileNotFoundError(f"{folder} has no {name}")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    is_pinned = settings.EMBEDDING_MODEL == PINNED_MODEL
    revision = PINNED_REVISION if is_pinned else None
    cached = try_to_load_from_cache(settings.EMBEDDING_MODEL, name, revision=revision)
    if not isinstance(cached, str):
        cached = hf_hub_download(settings.EMBEDDING_MODEL, name, revision=revision, token=False)
    if is_pinned and _digest(Path(cached)) != DIGESTS[name]:
        raise ValueError(f"This is not the file that this release was tested with. Delete {cached}")
    return Path(cached)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
