defaults:
  - paper
  - _self_

variant: fitted
