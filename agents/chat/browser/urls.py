from django.urls import path

from agents.chat.browser import views

urlpatterns = [
    path("chat/", views.chat, name="chat"),
    path("chat/agents", views.find_agents),
    path("chat/<uuid:conversation>", views.chat, name="chat"),
]
