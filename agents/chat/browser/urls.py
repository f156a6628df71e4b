from django.urls import path

from agents.chat.browser import inbox, views

urlpatterns = [
    path("chat/", views.chat, name="chat"),
    path("chat/agents", views.find_agents),
    path("chat/approvals", inbox.inbox, name="inbox"),
    path("chat/approvals/count", inbox.count, name="inbox-count"),
    path(
        "chat/approvals/<uuid:approval>/approve", inbox.decide, {"approve": True}, "inbox-approve"
    ),
    path("chat/approvals/<uuid:approval>/deny", inbox.decide, {"approve": False}, "inbox-deny"),
    path("chat/<uuid:conversation>", views.chat, name="chat"),
]
