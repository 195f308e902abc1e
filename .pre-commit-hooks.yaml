# These judge the whole set of files, deletions included, so none takes a list of names.
- id: loopstate-lint
  name: loopstate lint
  description: Find collisions, contradictions and damage in the loop files.
  entry: loopstate lint
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
- id: loopstate-guard
  name: loopstate guard
  description: Refuse a loop's commit that touches denied or claimed paths. A person's commit passes.
  entry: loopstate guard --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
- id: loopstate-guard-push
  name: loopstate guard (push)
  description: Refuse a loop's push of such commits, or to a branch that another loop holds.
  entry: loopstate hook pre-push
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push]
