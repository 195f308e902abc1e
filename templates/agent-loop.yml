{% macro newest_issue(exit_without_gh) %}
gh issue list --limit 1 --search sort:updated-desc --json updatedAt
--jq '"\t\(.[0].updatedAt)"' || exit {{ exit_without_gh }}
{%- endmacro %}
{{ id }}:
  agent: {{ agent }}
  prompt: {{ prompt }}
{% if own %}
  cadence: {{ own.cadence }}
  level: {{ own.level }}
  daily_tokens: 500k
{% elif id == "ci-sweeper" %}
  when: main-red
{% elif id == "pr-babysitter" %}
  when: open-prs
{% elif id == "dependency-sweeper" %}
  when:
    - new-commits
    - command: date +%t%F  # once a day, since an advisory comes with no commit
{% elif id == "daily-triage" and around.is_on_github %}
  when:
    - new-commits
{% if around.has_workflows %}
    - main-red
{% endif %}
    - command: >-
        {{ newest_issue(exit_without_gh=1) | indent(8) }}
{% elif id == "issue-triage" %}
  when:
    command: >-
      {{ newest_issue(exit_without_gh=2) | indent(6) }}
{% else %}
  when: new-commits
{% endif %}
{% if allow %}
  allow: {{ allow }}
{% endif %}
{% if daily_usd %}
  daily_usd: {{ daily_usd }}
{% endif %}
