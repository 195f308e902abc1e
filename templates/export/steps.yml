{% set email = "loopstate@localhost" %}
{% macro expression(text) %}${{ "{{" }} {{ text }} {{ "}}" }}{% endmacro %}
{% macro token(writes) %}
{{ expression("secrets.LOOPSTATE_TOKEN || github.token" if writes else "github.token") }}
{%- endmacro %}
{# The form that zizmor prefers, `$/PATH`, does not use the checkout, which has the submodule. #}
{% macro ours(action) %}
{{ action }}{{ " # zizmor: ignore[self-repository]" if action.startswith("./") }}
{%- endmacro %}
{% macro checkout(main, writes, needs_history=false) %}
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: "{{ main }}" # whatever started the job
          submodules: true
{% if needs_history %}
          fetch-depth: 0 # to tell the loop's own commits from others'
{% endif %}
          token: {{ token(writes) }}
          persist-credentials: true # loopstate pushes its ledger
      - name: Set a git identity
        run: git config user.name loopstate && git config user.email {{ email }}
{%- endmacro %}
{% macro variables(writes) %}
          GH_TOKEN: {{ token(writes) }}
          LOOPSTATE_NOTIFY: {{ expression("secrets.LOOPSTATE_NOTIFY") }}
{%- endmacro %}
