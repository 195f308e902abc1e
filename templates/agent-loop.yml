{{ id }}:
  agent: {{ agent }}
  prompt: {{ prompt }}
{% if id == "ci-sweeper" %}
  when: main-red
{% elif id == "pr-babysitter" %}
  when: open-prs
{% elif id == "daily-triage" %}
  when: [new-commits, main-red]
{% elif id == "issue-triage" %}
  when:
    command: >-
      gh issue list --limit 1 --search sort:updated-desc --json updatedAt
      --jq '"issues\t\(.[0].updatedAt)"' || exit 2
{% else %}
  when: new-commits
{% endif %}
{% if acts %}
  worktree: true
{% endif %}
