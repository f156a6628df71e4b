from django.urls import path

from core.notices import views

urlpatterns = [
    path("", views.notices, name="notices"),
    path("<int:notice_id>/", views.notice, name="notice"),
    path("read/", views.read_all, name="notices-read"),
    path("channels/", views.channels, name="notice-channels"),
]
