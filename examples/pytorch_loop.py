"""mAP after each epoch of a plain PyTorch loop. Under torch.distributed, nothing here changes."""

import torch
from torch.utils.data import DataLoader
from toy_detector import NAMES, ToyDetector, collate, squares

import detscore

torch.manual_seed(0)
model = ToyDetector()
optimizer = torch.optim.Adam(model.parameters())
training = DataLoader(squares(512, seed=0), batch_size=16, collate_fn=collate)
validation = DataLoader(squares(100, seed=1), batch_size=16, collate_fn=collate)
evaluator = detscore.Evaluator(names=NAMES)

for epoch in range(3):
    for images, targets in training:
        optimizer.zero_grad()
        model(images, targets).backward()
        optimizer.step()

    evaluator.reset()
    with torch.no_grad():
        for images, targets in validation:
            evaluator.update(targets, model(images))
    result = evaluator.compute()
    print(f"Epoch {epoch}: mAP50-95 {result.map50_95:.3f}")

print(result)
