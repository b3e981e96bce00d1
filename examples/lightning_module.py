"""torchmetrics' MeanAveragePrecision, replaced by changing the import."""

import lightning
import torch
from torch.utils.data import DataLoader
from toy_detector import ToyDetector, collate, squares

from detscore import MeanAveragePrecision


class Detection(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = ToyDetector()
        self.metric = MeanAveragePrecision()

    def training_step(self, batch):
        return self.model(*batch)

    def validation_step(self, batch):
        images, targets = batch
        self.metric.update(self.model(images), targets)

    def on_validation_epoch_end(self):
        figures = self.metric.compute()
        self.log_dict({name: figures[name] for name in ("map", "map_50")})
        self.metric.reset()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


lightning.seed_everything(0)
trainer = lightning.Trainer(max_epochs=3, logger=False, enable_checkpointing=False)
trainer.fit(
    Detection(),
    DataLoader(squares(512, seed=0), batch_size=16, collate_fn=collate),
    DataLoader(squares(100, seed=1), batch_size=16, collate_fn=collate),
)
print(f"mAP50-95 {trainer.callback_metrics['map']:.3f}")
