"""Classify nodes with a plain torch loop: python torch_loop.py signals.h5"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

import glaudio

torch.manual_seed(0)
train, test = (glaudio.SignalDataset(sys.argv[1], split=split) for split in ("train", "test"))
_, samples, channels = train.signals.shape
classes = len(train.signals.schema.classes[0])
model = nn.Sequential(nn.Flatten(), nn.Linear(samples * channels, 64), nn.ReLU(), nn.Linear(64, classes))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)

loader = DataLoader(train, batch_size=64, sampler=train.sampler())
for _ in range(10):
    for signal, target in loader:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(signal), target).backward()
        optimizer.step()

right = sum((model(signal).argmax(1) == target).sum().item() for signal, target in DataLoader(test, 256))
print("accuracy", right / len(test))
