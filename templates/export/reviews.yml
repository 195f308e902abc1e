# For a review, GitHub runs the pull request's own copy of a workflow. So this one has no secrets
# and does nothing. Its end starts the loops' workflows, as main has them.
name: {{ name }}
on:
  pull_request_review:
    types: [submitted]
permissions: {}
jobs:
  relay:
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && !github.event.pull_request.draft
      && (github.event.review.author_association == 'OWNER'
      || github.event.review.author_association == 'MEMBER'
      || github.event.review.author_association == 'COLLABORATOR')
    runs-on: ubuntu-latest
    steps:
      - run: "true"
