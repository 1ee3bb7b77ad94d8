"""Learn one handwritten digit from its examples alone, and estimate its share of mixed samples."""

import numpy as np
from sklearn.datasets import load_digits

import ocq

DIGIT, SAMPLE_SIZE = 0, 76

images, digits = load_digits(return_X_y=True)
rng = np.random.default_rng(0)
known, unseen = np.split(rng.permutation(images[digits == DIGIT]), [100])
others = images[digits != DIGIT]

reference = ocq.fit(known)

print(f"Share of {DIGIT}s in samples of {SAMPLE_SIZE} digits, learnt from {len(known)} {DIGIT}s")
print("truth  estimate  95% interval")
for count in range(0, SAMPLE_SIZE + 1, SAMPLE_SIZE // 4):
    sample = np.vstack([unseen[:count], rng.choice(others, SAMPLE_SIZE - count, replace=False)])
    result = ocq.quantify(reference, sample)
    truth = count / SAMPLE_SIZE
    print(f"{truth:5.2f}  {result.estimate:8.2f}  {result.conf_low:6.2f} {result.conf_high:5.2f}")
