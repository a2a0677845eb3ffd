"""Our model: one tower for both texts, a dot product to rank by, and a head for the distance."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from icrt_spark.vcp.batches import Batch, Texts
from icrt_spark.vcp.model import Model, Vocabulary

HIDDEN, HEAD_RANK, HEAD_HIDDEN = 256, 8, 64
# The longest distance that is learned, in words.
FARTHEST = 1000
# Before training, a score is this many times a cosine.
SHARPNESS = 10.0
# An anchor loses a term that n other training texts have with probability RARE / (RARE + n).
RARE = 3.0
TERM_DROPOUT, VECTOR_DROPOUT = 0.1, 0.15


class Pretrained(Model):
    """The encoder's own vector, for a corpus that has too little to learn from."""

    def embed(self, texts: Texts) -> Tensor:
        return functional.normalize(texts.vectors[:, 0].float())


class Siamese(Model):
    """A text's vector is a learned function of the encoder's vectors and of its terms.

    It is not normalised, so its length can say how readily such a text is cited at all.
    """

    batch_rows = 8192

    def __init__(self, width: int, dimensions: int, vocabulary: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(vocabulary)
        self.terms = nn.EmbeddingBag.from_pretrained(
            torch.zeros(vocabulary + 1, dimensions), freeze=False, mode="sum"
        )
        self.linear = nn.Linear(2 * width, dimensions)
        self.hidden = nn.Linear(2 * width + dimensions, HIDDEN)
        self.residual = nn.Linear(HIDDEN, dimensions)
        self.distance = DistanceHead(dimensions)
        self.scale = (SHARPNESS / width) ** 0.5

    @torch.no_grad()
    def start_from(self, sample: Batch) -> None:
        """Begin as the encoder, on the principal axes of some training texts."""
        vectors = Pretrained().embed(sample.texts)
        axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors.T.flip(0)
        axes = axes[: self.linear.out_features]
        self.linear.weight[: len(axes)] = functional.pad(axes, (0, vectors.shape[1]))
        for parameter in (self.linear.bias, *self.residual.parameters()):
            parameter.zero_()
        self.distance.start_at(sample.target.nanmedian().nan_to_num(FARTHEST / 2))

    def embed(self, texts: Texts, unseen: int = 0) -> Tensor:
        """The first `unseen` texts lose what they would not have if they were new to the model.

        A rare term has a vector only because its text was trained on. An anchor that keeps it
        finds its partners from memory, and the model learns little about texts that nobody cites.
        """
        terms = self.vocabulary(texts.terms)
        kept = terms > 0
        frozen = functional.normalize(texts.vectors.float(), dim=2).flatten(1)
        frozen = frozen * texts.vectors.shape[2] ** 0.5
        if unseen:
            others = self.vocabulary.counts[terms[:unseen]] - 1
            chance = (1 - TERM_DROPOUT) * others / (RARE + others)
            kept[:unseen] &= torch.rand_like(chance) < chance
            frozen[:unseen] = functional.dropout(frozen[:unseen], VECTOR_DROPOUT)
        sizes = kept.sum(1)
        bag = self.terms(terms[kept], sizes.cumsum(0) - sizes) / sizes.clamp(min=1).sqrt()[:, None]
        hidden = functional.gelu(self.hidden(torch.cat([frozen, bag], 1)))
        return self.scale * (bag + self.linear(frozen) + 4 * self.residual(hidden))

    def predict(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.where(self.distance.trained, self.distance(a, b), torch.nan)

    def loss(self, batch: Batch, sampled: float) -> Tensor:
        """Cross-entropy of each anchor's list against all partners in the batch, and the head's.

        The other lists are in-batch negatives. An anchor's rows of no share are hard ones: works
        that are cited in the same document, but not among its closest.
        """
        anchors, a = batch.a.unique(return_inverse=True)
        partners, b = batch.b.unique(return_inverse=True)
        # In one pass, since each would fill a gradient as large as the whole vocabulary.
        vectors = self.embed(batch.texts[torch.cat([anchors, partners])], unseen=len(anchors))
        queries, candidates = vectors.tensor_split([len(anchors)])

        # A work with many rows is a negative in many batches; take that out (Yi et al. 2019).
        rows = torch.empty_like(partners).scatter(0, b, batch.b_rows.long())
        in_batch = 1 - (1 - sampled) ** rows.double()
        logits = self.closeness(queries, candidates).float() - in_batch.log().float()
        logits = logits.masked_fill(anchors[:, None] == partners, -1e4)
        ranking = -(logits.log_softmax(1)[a, b] @ batch.share) / batch.share.sum().clamp(min=1)

        # A single distance is mostly noise, so it does not move the vectors.
        known = ~batch.target.isnan()
        predicted = self.distance(queries.detach()[a[known]], candidates.detach()[b[known]])
        self.distance.trained |= known.any()
        error = (predicted - batch.target[known]).abs().sum() / known.sum().clamp(min=1)
        return ranking + error / FARTHEST

    def parameter_groups(self) -> list[dict[str, Any]]:
        dense = [
            p for layer in (self.linear, self.hidden, self.residual) for p in layer.parameters()
        ]
        return [
            {"params": dense, "lr": 2e-3, "weight_decay": 0.5},
            {"params": self.terms.parameters(), "lr": 5e-2, "weight_decay": 0.0},
            {"params": self.distance.parameters(), "lr": 5e-3, "weight_decay": 0.05},
        ]

    def pace(self, progress: float) -> float:
        return min(0.1 + 15 * progress, 1 - progress)


class DistanceHead(nn.Module):
    """The median distance in words of two vectors, the same in either order."""

    trained: Tensor

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("trained", torch.tensor(False))
        self.project = nn.Linear(dimensions, HEAD_RANK)
        self.hidden = nn.Linear(2 * HEAD_RANK + 2, HEAD_HIDDEN)
        self.output = nn.Linear(HEAD_HIDDEN, 1)

    @torch.no_grad()
    def start_at(self, words: Tensor) -> None:
        self.output.weight.zero_()
        self.output.bias[:] = (words / FARTHEST).logit(eps=1 / FARTHEST)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        x, y = self.project(a), self.project(b)
        alike = torch.stack([(a * b).sum(1) / 4, 4 * functional.cosine_similarity(a, b)], 1)
        logit = self.output(functional.gelu(self.hidden(torch.cat([x * y, x + y, alike], 1))))[:, 0]
        return 1 + (FARTHEST - 1) * logit.float().sigmoid()
