"""The default method's score, learnt by contrasting the sample with the positives."""
