from django.urls import path

from agents.chat.browser import dashboards, inbox, memories, views

urlpatterns = [
    path("chat/", views.chat, name="chat"),
    path("chat/agents", views.find_agents),
    path("chat/approvals", inbox.inbox, name="inbox"),
    path("chat/approvals/count", inbox.count, name="inbox-count"),
    path(
        "chat/approvals/<uuid:approval>/approve", inbox.decide, {"approve": True}, "inbox-approve"
    ),
    path("chat/approvals/<uuid:approval>/deny", inbox.decide, {"approve": False}, "inbox-deny"),
    path("chat/memories", memories.listing, name="memories"),
    path("chat/memories/forget-all", memories.forget_all, name="memories-forget-all"),
    path("chat/memories/<uuid:memory>/correct", memories.correct, name="memory-correct"),
    path("chat/memories/<uuid:memory>/forget", memories.forget, name="memory-forget"),
    path("chat/<uuid:conversation>/reflect", memories.reflect),
    path("chat/<uuid:conversation>", views.chat, name="chat"),
    path("dashboards/", dashboards.dashboard, name="dashboard"),
    path("dashboards/<int:team>", dashboards.dashboard, name="dashboard"),
    path("dashboards/datasets", dashboards.own_datasets, name="own-datasets"),
    path(
        "dashboards/datasets/<uuid:id>/delete",
        dashboards.delete_own_dataset,
        name="own-dataset-delete",
    ),
    path("dashboards/charts/<uuid:id>", dashboards.chart_in_chat),
    path("dashboards/publications/<uuid:id>", dashboards.publication, name="publication"),
    path("dashboards/publications/<uuid:id>/card", dashboards.proposal_in_chat),
]
