"""The console, which members never enter."""

from dataclasses import replace

from tests.access.rules import (
    ADMINS,
    ADMINS_CHANGE,
    ADMINS_SEE,
    ANYONE,
    DENIED,
    EDITORS,
    EDITORS_BY_NAME,
    NEVER_CHANGED,
    NO_SUCH_ROUTE,
    NOBODY,
    NOT_EVEN_OWNER,
    NOT_THERE,
    OWNER_ALONE,
    OWNER_AND_ADMINS,
    PEOPLE,
    RUN_EDITORS,
    SIGNED_IN,
    STAFF,
    STAFF_SEE,
    USERS,
    YES,
    rule,
    table,
)
from tests.access.stocking import MODEL
from tests.access.table.api import ADDRESS, CASES, NEW, ROWS, SKILL

TURN = {"role": "user", "text": "Why?"}
FLOW = "name: new\nsteps: [{id: ask, approval: Why}]"


def section(path, row, *others, lists, opens, adds=None, changes=None, deletes=None, bulk=True):
    """The routes that Django gives each kind of row, then `others`, all below /admin/PATH/.

    `adds` is who may, and what they type. What is left out is for nobody.
    """
    never = replace(opens, **{name: DENIED for name in PEOPLE if getattr(opens, name) is YES})
    never = replace(never, shared=DENIED)
    adders, typed = adds or (NOBODY, {})
    base = f"/admin/{path}/"
    rules = [
        rule("GET POST ", lists, reads=True),
        rule("GET add/", replace(lists, stranger=DENIED) if adds and adders != ADMINS else adders),
        rule("POST add/", adders, typed, form=adds and f"{base}add/"),
        rule(f"GET POST {row}/", STAFF),  # leads to the next, and looks nothing up
        rule(f"PUT PATCH DELETE {row}/", STAFF),
        rule(f"GET {row}/change/", opens),
        rule(f"POST {row}/change/", changes or never, form=changes and f"{base}{row}/change/"),
        rule(f"GET POST {row}/delete/", deletes or changes or never, {"post": "yes"}),
        rule(f"GET POST {row}/history/", NOT_THERE),
        *others,
    ]
    if changes and bulk:
        chosen = {"_selected_action": row, "post": "yes"}
        rules.append(rule("POST #delete_selected", deletes or changes, chosen))
    own = {each.route for group in others for each in group}
    usual = [
        [each for each in group if each.route not in own] for group in rules if group not in others
    ]
    return table(*usual, *others, under=base)


def admins_section(path, row, typed, *others, opens=ADMINS_SEE, **keys):
    lists = ADMINS if opens == ADMINS_SEE else STAFF
    changes = {ADMINS_SEE: ADMINS_SEE, STAFF_SEE: ADMINS_CHANGE}.get(opens, NOT_EVEN_OWNER)
    adds = (ADMINS, typed)
    return section(path, row, *others, lists=lists, opens=opens, adds=adds, changes=changes, **keys)


def authors_section(path, row, typed, *others, opens=OWNER_AND_ADMINS, adders=STAFF, **keys):
    changes = EDITORS if opens == USERS else opens
    adds = (adders, typed)
    return section(path, row, *others, lists=STAFF, opens=opens, adds=adds, changes=changes, **keys)


def log_section(path, row, *others, opens=OWNER_AND_ADMINS, lists=STAFF, **keys):
    """Rows that no form changes. Their page takes a POST as it does a GET."""
    as_if_read = rule(f"POST {row}/change/", opens, reads=True)
    return section(path, row, as_if_read, *others, lists=lists, opens=opens, **keys)


# fmt: off
SITE = table(
    rule("GET POST ", STAFF, reads=True),
    rule("GET POST {app}/", STAFF, reads=True),
    rule("GET POST {nothing}", NOBODY),
    rule("GET POST login/", SIGNED_IN),
    rule("GET POST logout/", NO_SUCH_ROUTE),
    rule("GET POST PUT PATCH DELETE password_change/", ANYONE),  # leads to /account/
    rule("GET POST password_change/done/", NO_SUCH_ROUTE),
    rule("GET jsi18n/", STAFF),
    rule("POST jsi18n/", NOBODY),
    rule("GET search/?query=a", STAFF),
    rule("POST search/", NOBODY),
    rule("GET POST autocomplete/?app_label=evals&model_name=suite&field_name=agent", NO_SUCH_ROUTE),
    rule("GET POST r/{schedule_type}/{schedule_id}/", NO_SUCH_ROUTE),
    rule("GET usage/", STAFF),
    rule("GET POST usage.csv", STAFF, reads=True),
    rule("GET access/?agent={agent}", ADMINS),
    rule("GET people/{person_id}/export/", ADMINS_SEE),
    rule("GET POST people/{person_id}/erase/", ADMINS_SEE, {"confirm": "{person}"}),
    rule("GET POST welcome/", STAFF),
    rule("POST welcome/models/", ADMINS, {"vendor": "server", "base_url": "{model_url}"},
         reads=True),
    rule("POST welcome/agent/", ADMINS,
         {"vendor": "server", "base_url": "{model_url}", "api_name": "plain"},
         stops_at="An agent has been added meanwhile"),
    rule("POST welcome/sample/", ADMINS),
    under="/admin/",
)

PEOPLE_AND_ACCESS = table(
    admins_section(
        "accounts/user", "{person_id}", {"username": "new"},
        rule("POST #deactivate", ADMINS_SEE, {"_selected_action": "{person_id}"}),
        rule("GET POST invitations/", ADMINS, {"people": "new", "role": "member"}),
        rule("POST {person_id}/invite/", ADMINS_SEE),
        rule("POST {person_id}/reset-password/", ADMINS_SEE),
        rule("POST {person_id}/sign-in-link/", ADMINS_SEE),
        rule("POST {person_id}/remove-authenticator/", ADMINS_SEE),
        rule("GET POST {owner_id}/hand-over/", ADMINS_SEE, {"to": "{person_id}"}),
    ),
    admins_section("accounts/organization", "{organization_id}", NEW),
    authors_section("accounts/token", "{token_id}", NEW,
                    rule("POST {token_id}/replace/", OWNER_AND_ADMINS)),
    log_section("accounts/auditentry", "{audit_entry}", rule("GET export/", ADMINS),
                lists=ADMINS, opens=ADMINS_SEE),
    admins_section("signin/identityprovider", "{issuer_id}",
                   {"name": "new", "issuer": "{issuer_url}", "client_id": "console"}),
    admins_section("signin/groupmapping", "{mapping}",
                   {"provider": "{issuer_id}", "group": "new", "role": "admin"}),
)

OPERATING = table(
    admins_section("spending/budget", "{budget}",
                   {"limit_usd": 1, "period": "day", "user": "{person_id}"},
                   opens=OWNER_AND_ADMINS),
    admins_section("spending/ratelimit", "{rate_limit}",
                   {"requests_per_minute": 1, "user": "{person_id}"}, opens=OWNER_AND_ADMINS),
    section("spending/charge", "{charge}", lists=STAFF, opens=OWNER_AND_ADMINS),
    log_section(
        "jobs/job", "{job}",
        rule("POST {job}/cancel/", OWNER_AND_ADMINS),
        rule("POST {cancelled_job}/retry/", OWNER_AND_ADMINS),
    ),
    authors_section(
        "schedules/schedule", "{schedule_id}",
        {"name": "new", "subject": "agent:{public_agent_id}", "input": "Hi"},
        rule("GET POST preview/", STAFF, reads=True),
        rule("POST {schedule_id}/run/", OWNER_AND_ADMINS),
    ),
    admins_section(
        "tracing/backend", "{backend_id}", {"name": "new", "kind": "otlp", "url": "{langfuse_url}"},
        rule("POST {backend_id}/test/", ADMINS_SEE),
    ),
)

MODELS_AND_TOOLS = table(
    admins_section(
        "providers/provider", "{provider_id}", NEW | ADDRESS,
        rule("GET POST {provider_id}/import-models/", ADMINS_CHANGE, {"api_name": "plain"}),
        opens=STAFF_SEE,
    ),
    admins_section(
        "providers/languagemodel", "{model}", {"provider": "{provider_id}", "api_name": "new"},
        rule("POST #switch_on", ADMINS_CHANGE, {"_selected_action": "{model_off}"}),
        rule("POST #switch_off", ADMINS_CHANGE, {"_selected_action": "{model}"}),
        rule("POST {model}/test/", ADMINS_CHANGE),
        rule("GET POST {main_model}/replace/?successor={other_model}", STAFF_SEE, {"move": ""}),
        opens=STAFF_SEE,
    ),
    authors_section("providers/modelconfig", "{config}", {"model": "{main_model}"}, opens=USERS),
    admins_section(
        "tools/server", "{server_id}", {"name": "new", "url": "{tools_url}"},
        rule("GET POST import/", ADMINS,
             {"json": '{"mcpServers": {"new": {"url": "{tools_url}"}}}'}),
        rule("POST {server_id}/sync/", OWNER_AND_ADMINS),
        rule("GET {server_id}/tools/", OWNER_AND_ADMINS),
        rule("GET {server_id}/tool/?name=add", OWNER_AND_ADMINS),
        rule("POST {server_id}/tool/?name=add", NOT_EVEN_OWNER, {"rules": "", "approve": "on"}),
        rule("POST {server_id}/tool/?name=lookup", NOT_EVEN_OWNER, {"arguments": "{}"}, reads=True),
        rule("GET POST {server_id}/review/", NOT_EVEN_OWNER, {"digest": "{digest}"}),
        rule("GET POST {server_id}/authentication/", NOT_EVEN_OWNER,
             form="/admin/tools/server/{server_id}/authentication/"),
        opens=OWNER_AND_ADMINS,
    ),
    admins_section("agents/allowedfunction", "{function_id}", {"name": "unlisted"},
                   opens=STAFF_SEE),
    admins_section("workflows/namedsecret", "{secret_id}",
                   {"name": "new", "value": "eight-or-more", "origins": "{issuer_url}"}),
)

AGENTS = table(
    authors_section(
        "agents/agent", "{spare_agent_id}", {"name": "new", "description": "Hi", "model": MODEL},
        rule("GET {agent_id}/change/", USERS),
        rule("GET POST find/", STAFF, reads=True),
        rule("GET POST find-skills/", STAFF, reads=True),
        rule("GET POST folders/", STAFF, reads=True),
        rule("GET POST tools/{server_id}/", OWNER_AND_ADMINS, reads=True),
        rule("GET POST {agent_id}/context/", EDITORS, reads=True),
        rule("GET {agent_id}/history/", EDITORS),
        rule("POST {agent_id}/history/", NEVER_CHANGED),
        rule("GET {agent_id}/side-by-side/", EDITORS),
        rule("GET {agent_id}/download/", EDITORS),
        rule("POST {agent_id}/duplicate/", EDITORS),
        rule("POST {agent_id}/roll-back/", EDITORS, {"revision": 1}),
        rule("POST {spare_agent_id}/publish/", EDITORS, {"revision": 1}),
        rule("POST {spare_agent_id}/unpublish/", EDITORS),
        rule("POST {spare_agent_id}/archive/", EDITORS),
        rule("POST {spare_agent_id}/restore/", EDITORS),
        opens=USERS,
    ),
    section("agents/prompt", "{prompt}", lists=STAFF, opens=OWNER_AND_ADMINS),
    authors_section(
        "agents/skill", "{skill_id}", {"name": "new", "description": "Ever", "content": "Kind"},
        rule("GET POST import/", STAFF, {"file": SKILL, "visibility": "private"}),
        rule("GET POST export/", STAFF, reads=True),
        rule("GET {skill_id}/download/", USERS),
        opens=USERS,
    ),
)

RUNNING = table(
    section("runs/conversation", "{conversation}", lists=STAFF, opens=OWNER_ALONE,
            changes=OWNER_ALONE),
    log_section(
        "runs/run", "{run}",
        rule("GET {run}/change/", OWNER_AND_ADMINS),
        rule("GET {members_run}/change/", RUN_EDITORS),
        rule("POST {waiting_run}/cancel/", OWNER_AND_ADMINS),
        rule("POST {acting_run}/retry-action/", OWNER_AND_ADMINS),
    ),
    log_section(
        "runs/feedback", "{feedback}",
        rule("POST #mark_handled", OWNER_AND_ADMINS, {"_selected_action": "{feedback}"}),
        rule("POST #delete_selected", NEVER_CHANGED,
             {"_selected_action": "{feedback}", "post": "yes"}),
        rule("POST {feedback}/mark/", OWNER_AND_ADMINS, {"handled": "yes"}),
        rule("POST case/{members_run}/", RUN_EDITORS),
    ),
)

KNOWLEDGE = table(
    log_section(
        "knowledge/document", "{document}",
        rule("GET ", STAFF),
        rule("GET ?folder={folder}", EDITORS_BY_NAME),
        rule("POST ?folder={folder}", EDITORS_BY_NAME, {"url": ""}, stops_at="is required"),
        rule("GET POST search/?query=tides", STAFF, reads=True),
        rule("GET settings/?folder={folder}", EDITORS_BY_NAME),
        rule("POST settings/?folder={folder}", ADMINS, {"save": "readers"}),
        rule("POST act/", OWNER_AND_ADMINS, {"document": "{document}", "action": "delete"}),
        rule("POST act/", OWNER_AND_ADMINS, {"document": "{document}", "action": "download"},
             reads=True),
    ),
    section(
        "search/space", "{space}",
        rule("GET POST ", ADMINS, {"model": "main:embed"}),
        rule("POST {space}/change/", ADMINS_SEE, {"model": "main:embed"}),
        lists=ADMINS, opens=ADMINS_SEE,
    ),
    log_section("extractors/extraction", "{extraction}",
                rule("POST {extraction}/retry/", OWNER_AND_ADMINS)),
    authors_section(
        "state/namespace", "{namespace_id}", NEW,
        rule("GET POST budget/", ADMINS, {"rows": 3}),
        rule("GET {full_namespace_id}/export/?relation=facts", OWNER_AND_ADMINS),
        rule("GET POST {namespace_id}/reset/", EDITORS),
        opens=USERS, bulk=False,
    ),
    authors_section(
        "catalog/source", "{spare_source_id}", NEW,
        rule("GET {source_id}/change/", USERS),
        rule("GET POST {source_id}/dataset/?name=notes", EDITORS,
             form="/admin/catalog/source/{source_id}/dataset/?name=notes"),
        rule("GET POST {outside_source_id}/remove-dataset/?name=sales", EDITORS),
        rule("GET POST {spare_source_id}/tables/", EDITORS, {"table": "public.sales"}),
        rule("GET POST {source_id}/document/", EDITORS,
             form="/admin/catalog/source/{source_id}/document/"),
        rule("GET POST {source_id}/upload/?dataset=notes", EDITORS, {"file": ROWS}),
        rule("POST {source_id}/preview/?dataset=notes", EDITORS, {"file": ROWS}, reads=True),
        rule("GET POST {source_id}/grant/", EDITORS,
             {"username": "author", "every_capability": "on"}),
        rule("GET POST {spare_source_id}/connect/", NOT_EVEN_OWNER, {"remove": ""}),
        rule("POST {source_id}/try-search/", USERS,
             {"dataset": "notes", "using": "body", "text": "Hi"}),
        opens=USERS,
    ),
    log_section("catalog/loggedquery", "{query}", rule("POST {query}/again/", OWNER_AND_ADMINS)),
    log_section("catalog/recordwrite", "{write}"),
)

WORKFLOWS = table(
    authors_section(
        "workflows/workflow", "{spare_workflow_id}", {"source": FLOW},
        rule("GET {workflow_id}/change/", OWNER_AND_ADMINS),
        rule("GET {workflow_id}/versions/", OWNER_AND_ADMINS),
        rule("POST part/?kind=agent", STAFF, {"source": FLOW}, reads=True),
        rule("POST {workflow_id}/run/", OWNER_AND_ADMINS, {"input": "{}"}),
        rule("POST {workflow_id}/owner/", NOT_EVEN_OWNER, {"owner": "{person_id}"}),
    ),
    log_section(
        "workflows/workflowrun", "{workflow_run}",
        rule("GET {workflow_run}/items/?step=each", OWNER_AND_ADMINS),
        rule("POST {queued_workflow_run}/cancel/", OWNER_AND_ADMINS),
        rule("POST {cancelled_workflow_run}/retry/", OWNER_AND_ADMINS),
    ),
    authors_section(
        "workflows/webhook", "{webhook_id}", {"name": "new", "workflow": "{workflow_id}"},
        rule("POST {webhook_id}/replace-secret/", OWNER_AND_ADMINS),
        adders=OWNER_AND_ADMINS,
    ),
)

EVALS = table(
    authors_section(
        "evals/suite", "{suite_id}", {"name": "new", "agent": "{helper_id}"},
        rule("POST {suite_id}/change/", OWNER_AND_ADMINS,
             form="/admin/evals/suite/{suite_id}/settings/"),
        rule("GET POST {suite_id}/settings/", OWNER_AND_ADMINS,
             form="/admin/evals/suite/{suite_id}/settings/"),
        rule("GET POST {suite_id}/run/", OWNER_AND_ADMINS, {"repeats": 1}),
        rule("POST {followed_suite_id}/refresh/", OWNER_AND_ADMINS),
        rule("GET POST {suite_id}/add-case/", OWNER_AND_ADMINS, TURN),
        rule("GET POST {suite_id}/cases/{case}/", OWNER_AND_ADMINS, TURN),
        rule("POST {suite_id}/delete-cases/", OWNER_AND_ADMINS, {"ticked": "{case}"}),
        rule("GET POST {suite_id}/import-cases/", OWNER_AND_ADMINS, {"file": CASES}),
        rule("POST {suite_id}/preview-cases/", OWNER_AND_ADMINS, {"file": CASES}, reads=True),
        rule("GET {suite_id}/export-cases/", OWNER_AND_ADMINS),
        adders=OWNER_AND_ADMINS,
    ),
    log_section(
        "evals/evalrun", "{eval_run}",
        rule("POST compare-suite/{suite_id}/", OWNER_AND_ADMINS, {"model": "{other_model}"}),
        rule("GET {later_eval_run}/compare/?before={eval_run}", OWNER_AND_ADMINS),
        rule("POST {queued_eval_run}/cancel/", OWNER_AND_ADMINS),
        rule("POST {cancelled_eval_run}/resume/", OWNER_AND_ADMINS),
        deletes=OWNER_AND_ADMINS,
    ),
    log_section(
        "evals/replay", "{replay}",
        rule("GET {replay}/progress/", OWNER_AND_ADMINS),
        rule("POST {queued_replay}/cancel/", OWNER_AND_ADMINS),
        rule("POST {cancelled_replay}/resume/", OWNER_AND_ADMINS),
        adds=(OWNER_AND_ADMINS, {"agent": "{agent}"}), deletes=OWNER_AND_ADMINS,
    ),
    authors_section(
        "evals/gate", "{gate}", {"suite": "{suite_id}"},
        rule("POST {gate}/run/", OWNER_AND_ADMINS),
        rule("POST {gate}/override/", NOT_EVEN_OWNER, {"revision": 1, "reason": "Urgent"}),
        adders=OWNER_AND_ADMINS,
    ),
)
# fmt: on

RULES = table(
    SITE,
    PEOPLE_AND_ACCESS,
    OPERATING,
    MODELS_AND_TOOLS,
    AGENTS,
    RUNNING,
    KNOWLEDGE,
    WORKFLOWS,
    EVALS,
)
