from django.contrib import admin
from django.urls import path

from agentconsole.overview.views import export, panels
from agentconsole.welcome import views

for_staff = admin.site.admin_view

urlpatterns = [
    path("", for_staff(views.home)),
    path("usage/", for_staff(panels), name="usage-panels"),
    path("usage.csv", for_staff(export), name="usage-export"),
    path("welcome/", for_staff(views.first_visit), name="welcome"),
    path("welcome/models/", for_staff(views.list_models), name="welcome-models"),
    path("welcome/agent/", for_staff(views.create_agent), name="welcome-agent"),
    path("welcome/sample/", for_staff(views.sample), name="welcome-sample"),
]
