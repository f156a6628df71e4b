from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents.runs import services
from agents.runs.models import TITLE_LENGTH, Conversation
from core.console import RowsAdmin, caller_of, moment
from core.errors import AppError
from core.text import storable

MESSAGES_ON_A_PAGE = 100


@admin.register(Conversation)
class ConversationAdmin(RowsAdmin):
    authors_write = True
    delete_row = services.delete_conversation
    when_empty = "Talk to an agent in the chat. Your conversations are listed here, for you alone."
    when_deleted = "Its messages, attachments and runs go with it."

    list_display = ["title", "agent", "last_message"]
    list_select_related = ["agent"]
    search_fields = ["title"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display(ordering="updated_at")
    def last_message(self, conversation: Conversation) -> str:
        return moment(conversation.updated_at)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        conversation = self.get_object(request, object_id)
        if request.method == "POST":
            return self._rename(request, conversation)
        said = conversation.messages.select_related("run")
        said = said.defer("replay", "run__text", "run__context_json")
        return self.page(
            request,
            "runs/conversation.html",
            conversation,
            conversation=conversation,
            title_length=TITLE_LENGTH,
            page=Paginator(said, MESSAGES_ON_A_PAGE).get_page(request.GET.get("page")),
        )

    def _rename(self, request: HttpRequest, conversation: Conversation) -> HttpResponse:
        title = storable(request.POST.get("title", "")).strip()
        try:
            services.rename_conversation(caller_of(request), conversation, title)
        except AppError as error:
            messages.error(request, error.message)
        return redirect(self.url_of(conversation))
