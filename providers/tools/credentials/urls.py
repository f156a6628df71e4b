from django.contrib import admin
from django.urls import path

from providers.tools.credentials import panels, views

urlpatterns = [
    path("connections/<slug:name>/connect/", views.connect, name="connect"),
    path("connections/<slug:name>/disconnect/", views.disconnect, name="disconnect"),
    path("oauth/callback/<slug:issuer>", views.callback, name="connection-callback"),
    path(
        "admin/tools/server/<int:server_id>/authentication/",
        admin.site.admin_view(panels.authentication_page),
        name="server-authentication",
    ),
]
