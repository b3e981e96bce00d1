"""Data and a model so small that the examples train in seconds on a CPU."""

import torch
from torch import nn

NAMES = ["red", "green", "blue"]
SIDE = 32


def squares(count, seed):
    """Pictures of one coloured square each, with targets as torchvision's models take them."""
    random = torch.Generator().manual_seed(seed)
    samples = []
    for image_id in range(count):
        x, y, extra = torch.randint(10, (3,), generator=random).tolist()
        side, label = 12 + extra, image_id % len(NAMES)
        image = torch.zeros(3, SIDE, SIDE)
        image[label, y : y + side, x : x + side] = 1
        boxes = torch.tensor([[x, y, x + side, y + side]], dtype=torch.float32)
        samples.append(
            (image, {"image_id": image_id, "boxes": boxes, "labels": torch.tensor([label])})
        )
    return samples


def collate(samples):
    images, targets = zip(*samples, strict=True)
    return torch.stack(images), list(targets)


class ToyDetector(nn.Module):
    """Like torchvision's detectors: a loss given targets, and else a dict for each image."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Flatten(), nn.Linear(3 * SIDE**2, 64), nn.ReLU(), nn.Linear(64, 4 + len(NAMES))
        )

    def forward(self, images, targets=None):
        shares, logits = self.layers(images).split([4, len(NAMES)], dim=1)
        if targets is not None:
            boxes, labels = (
                torch.cat([each[key] for each in targets]) for key in ("boxes", "labels")
            )
            return 10 * (shares - boxes / SIDE).abs().mean() + nn.functional.cross_entropy(
                logits, labels
            )
        scores, labels = logits.softmax(dim=1).max(dim=1, keepdim=True)
        return [
            {"boxes": SIDE * box[None], "labels": label, "scores": score}
            for box, label, score in zip(shares, labels, scores, strict=True)
        ]
