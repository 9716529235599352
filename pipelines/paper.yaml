# The method of Li, Zhang and Huang (2021), as far as it differs from default.yaml.
# Its has-text rule calls every captioned joke hateful: use it to reproduce the paper, not to label data.

filter:
  characters: alphanumeric
  min_side: 0
  min_confidence: 0

label:
  rules: [has-text]

augment:
  copies: 0                   # the authors propose augmentation, but their result does not use it
