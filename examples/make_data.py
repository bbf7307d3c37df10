"""Write the tutorials' tables to this folder: python make_data.py

Both are made up, by the rules below, so that they need no download.
"""

from itertools import product

import numpy as np
import pandas as pd

random = np.random.default_rng(0)

# Accounts in 30 circles of friends. Whether one leaves depends on its circle, and a little on its own visits.
count, circles = 600, 30
circle, ids = np.arange(count) % circles, np.array([f"u{number}" for number in range(count)])
visits = random.poisson(random.gamma(2, 6, count))
risk = 2 * random.standard_normal(circles)[circle] - np.log1p(visits) + 2 + random.standard_normal(count)
left = np.where(random.random(count) < 0.1, "", np.where(risk > 0, "yes", "no"))
plans = random.choice(["free", "basic", "team"], count)
pd.DataFrame({"id": ids, "plan": plans, "visits": visits, "left": left}).to_csv("accounts.csv", index=False)
sources = random.integers(count, size=4 * count)
friends = (sources + circles * random.integers(1, count // circles, len(sources))) % count
targets = np.where(random.random(len(sources)) < 0.85, friends, random.integers(count, size=len(sources)))
pd.DataFrame({"source": ids[sources], "target": ids[targets]}).to_csv("follows.csv", index=False)

# Rings with two groups on them. Each part adds its own amount to the potency, and the measurement adds noise.
rings = ["c1cc({})ccc1{}", "c1c({})cccc1{}", "c1cc({})ncc1{}", "C1CC({})CCC1{}", "c1c({})scc1{}"]
groups = ["C", "CC", "O", "OC", "N", "F", "Cl", "C#N", "C(=O)O", "C(F)(F)F"]
amounts = dict(zip([*rings, *groups], random.normal(0, 0.6, len(rings) + len(groups)), strict=True))
parts = [(ring, a, b) for ring, a, b in product(rings, groups, groups) if a <= b]
potency = [6 + sum(map(amounts.get, each)) + random.normal(0, 0.15) for each in parts]
assay = pd.DataFrame({"smiles": [ring.format(a, b) for ring, a, b in parts], "potency": np.round(potency, 2)})
assay.to_csv("assay.csv", index=False)
ideas = {"name": ["first", "second", "typo"], "smiles": ["c1cc(Br)ccc1O", "c1cc(CCC)ncc1F", "c1cc(Cl)ccO"]}
pd.DataFrame(ideas).to_csv("ideas.csv", index=False)
