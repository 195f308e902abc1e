{{ id }}:
  agent: {{ agent }}
  prompt: {{ prompt }}
{% if id == "ci-sweeper" %}
  when: main-red
{% elif id == "pr-babysitter" %}
  when: open-prs
{% elif id == "issue-triage" %}
  when:
    command: >-
      gh issue list --limit 1 --search sort:updated-desc --json updatedAt
      --jq '"issues\t\(.[0].updatedAt)"' || exit 2
{% elif id in ("post-merge-cleanup", "changelog-drafter") %}
  when: new-commits
{% endif %}
{# The others get no `when`: an advisory or an issue is work for them, and comes with no commit. #}
{% if acts %}
  worktree: true
{% endif %}
