- id: opdocs-check
  name: operators are documented
  description: Fails on an undocumented operator that is not in the baseline.
  entry: opdocs check
  language: python
  pass_filenames: false
  always_run: true
- id: opdocs-export
  name: operator pages are up to date
  description: "Needs args, such as [mylib, -o, docs/ops]."
  entry: opdocs export --check
  language: python
  pass_filenames: false
  always_run: true
