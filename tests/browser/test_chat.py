"""The chat page, in Chromium, on the running product."""

import re
from itertools import count

import pytest
import redis
from playwright.sync_api import expect

from tests.knowledge.readers.test_pdf import pdf
from tests.knowledge.readers.test_pdf import words as line
from tests.support.attachments import picture
from tests.support.navigation import press_in_menu
from tests.support.product import free_port, until
from tests.support.scripted import call, script, without_time

SLOW = script({"words": 2000, "delay_ms": 50})
numbers = count(1)


def words(count):
    return " ".join(f"w{n}" for n in range(count))


class Chat:
    def __init__(self, page, product):
        self.page, self.product = page, product
        self.field = page.get_by_role("textbox", name="Message")
        self.questions, self.answers = page.locator(".question"), page.locator(".answer")
        self.listed = page.locator("#conversations a")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def say(self, text):
        self.field.fill(text)
        self.field.press("Enter")

    def ask(self, text, ending="succeeded"):
        """Says it, and returns the finished answer."""
        answer = self.answers.nth(self.answers.count())
        self.say(text)
        expect(answer).to_have_attribute("data-status", ending)
        return answer


@pytest.fixture(scope="module")
def agents(product, scripted_server, mcp_server):
    url = scripted_server.base_url()
    provider = {"name": "chatting", "kind": "openai-compatible", "base_url": url}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "chatting", "api_name": "plain"})
    product.api("POST", "/servers", {"name": "chat-sums", "url": mcp_server.url})
    gone = f"http://127.0.0.1:{free_port()}/mcp"
    product.api("POST", "/servers", {"name": "chat-gone", "url": gone})
    shared = {"description": "Be brief.", "model": "chatting:plain", "visibility": "public"}
    tools = [{"server": "chat-sums"}, {"server": "chat-gone"}]
    product.api("PUT", "/agents/chat-plain/document", shared)
    product.api("PUT", "/agents/chat-tools/document", {**shared, "tools": tools})


@pytest.fixture
def new_chat(product, agents, new_page, scripted):
    """Signs a new member in."""

    def open_chat(before=lambda page: None, password=None, **options):
        name = f"chatter{next(numbers)}"
        person = {"username": name, "role": "member"}
        product.api("POST", "/users", person | ({"password": password} if password else {}))
        page = new_page(**options)
        before(page)
        if not password:  # which is slow to check, by design
            page.request.get(product.sign_in_link(name), max_redirects=0)
        page.goto(f"{product.url}/chat/?agent=chat-plain")
        if password:
            page.locator("[name=username]").fill(name)
            page.locator("[name=password]").fill(password)
            page.keyboard.press("Enter")
        expect(page.locator("agent-chat:defined")).to_have_attribute("agent", "chat-plain")
        return Chat(page, product)

    return open_chat


def shown_to_model(scripted):
    _, *messages = scripted.requests()[-1]["body"]["messages"]
    return [(m["role"], without_time(m["content"])) for m in messages]


def test_an_answer_with_tools_reads_the_same_after_a_reload(new_chat):
    chat = new_chat(password="plum-orbit-4417")
    page = chat.page
    page.get_by_label("Agent").select_option("chat-tools")
    calls = {"calls": [["add", {"a": 2, "b": 40}], ["divide", {"a": 1, "b": 0}]]}
    first = {"reasoning": "A sum.", "text": "Let me see.", **calls}
    answer = chat.ask(script(first, {"text": "It is **42**.\n\n```python\nreturn 42\n```"}))
    for _ in ("live", "stored"):
        expect(answer.locator(".markdown")).to_have_text(["Let me see.", re.compile("It is 42.")])
        expect(answer.locator(".hljs-keyword")).to_have_text("return")
        expect(answer.locator(".reasoning")).to_contain_text("A sum.")
        expect(answer.locator(".note")).to_contain_text("chat-gone")
        expect(answer.locator(".call").last).to_contain_text("Failed")
        answer.locator(".call summary").first.press("Enter")
        expect(answer.locator(".call pre")).to_have_text(['{"a": 2, "b": 40}', "42"])
        expect(page.get_by_label("Agent")).to_have_value("chat-tools")
        page.reload()
    expect(page.get_by_role("navigation", name="Console")).to_have_count(0)


def test_a_message_sent_right_after_stop_keeps_the_context(new_chat, scripted):
    chat = new_chat()
    chat.say(SLOW)
    expect(chat.answers).to_contain_text("w2")
    chat.field.fill("Go on.")
    chat.field.press("Enter")  # not while an answer is coming
    expect(chat.field).to_have_value("Go on.")
    chat.page.keyboard.press("Escape")
    chat.page.keyboard.press("Enter")
    for _ in ("live", "stored"):
        expect(chat.questions).to_have_text([SLOW, "Go on."])
        expect(chat.answers).to_contain_text(["Stopped.", "ok"])
        stopped = chat.answers.first.locator(".markdown").inner_text()
        asked, answered, again = shown_to_model(scripted)
        assert (asked, again) == (("user", SLOW), ("user", "Go on."))
        assert answered[1].strip() == stopped.strip()
        chat.page.reload()


def test_an_answer_goes_on_through_leaving_reloading_and_a_lost_connection(new_chat, scripted):
    keep_socket = """window.WebSocket = class extends WebSocket {
        constructor(url) { super(url); window.socket = this; } }"""
    chat = new_chat(lambda page: page.add_init_script(keep_socket))
    page, text = chat.page, chat.answers.locator(".markdown")

    def goes_on():
        expect(text).to_contain_text("w0")
        expect(text).to_contain_text(f"w{len(text.inner_text().split()) + 12} ")
        said = text.inner_text().split()
        assert said == words(len(said)).split()
        expect(chat.questions).to_have_count(1)

    chat.say(SLOW)
    goes_on()
    page.get_by_role("link", name="New chat").click()
    expect(chat.answers).to_have_count(0)
    expect(chat.ask("Meanwhile.").locator(".markdown")).to_have_text("ok")
    page.go_back()
    goes_on()
    page.reload()
    goes_on()
    page.evaluate("socket.close()")
    goes_on()
    expect(page.locator(".problem")).to_be_hidden()
    chat.button("Stop").click()
    expect(chat.answers).to_have_attribute("data-status", "cancelled")
    assert len(scripted.requests()) == 2


@pytest.mark.full
def test_writing_and_copying_work_with_an_ime_and_over_plain_http(new_chat):
    insecure = "delete Crypto.prototype.randomUUID; delete Navigator.prototype.clipboard"
    chat = new_chat(lambda page: page.add_init_script(insecure))
    assert chat.page.evaluate("[typeof crypto.randomUUID, typeof navigator.clipboard]") == [
        "undefined",
        "undefined",
    ]
    chat.field.fill("こんにちは")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        chat.field.dispatch_event("keydown", {"key": "Enter", **composing})
    chat.field.press("Shift+Enter")
    expect(chat.field).to_have_value("こんにちは\n")
    expect(chat.questions).to_have_count(0)

    markdown = "Run *this*:\n\n```sh\necho '<hi>'\n```"
    chat.ask(script({"text": markdown}))
    for button, copied in [("Copy answer", markdown), ("Copy sh", "echo '<hi>'")]:
        chat.button(button).click()
        chat.field.fill("")
        chat.field.press("ControlOrMeta+v")
        expect(chat.field).to_have_value(copied)


def test_a_failure_can_be_retried_and_a_refused_message_is_given_back(new_chat, scripted):
    chat = new_chat()
    question = script({"status": 401, "times": 1, "text": "Better."})
    expect(chat.ask(question, "failed").locator(".failure")).to_contain_text("chatting")
    chat.button("Retry").click()
    expect(chat.answers.locator(".markdown")).to_have_text(["Better."])
    expect(chat.answers).to_have_count(1)
    assert shown_to_model(scripted) == [("user", question)]

    chat.page.locator("agent-chat").evaluate("chat => chat.send('x'.repeat(600_000))")
    expect(chat.page.get_by_role("alert")).to_contain_text("at most 512 KiB")
    assert len(chat.field.input_value()) == 600_000
    other = chat.page.context.new_page()
    other.goto(chat.page.url)
    other.get_by_role("button", name="Sign out").click()
    other.wait_for_url("**/sign-in/**")
    chat.say("Still there?")
    expect(chat.page.get_by_role("alert")).to_contain_text("signed out")
    expect(chat.field).to_have_value("Still there?")
    expect(chat.questions).to_have_count(1)


@pytest.mark.full
def test_conversations_are_listed_searched_renamed_and_deleted_across_tabs(new_chat):
    chat = new_chat()
    page, other = chat.page, Chat(chat.page.context.new_page(), chat.product)
    other.page.goto(page.url)
    chat.ask("Apples <b>first</b>")
    other.listed.click()
    expect(other.questions).to_have_text(["Apples <b>first</b>"])
    chat.ask("And more")
    expect(other.answers.locator(".markdown")).to_have_text(["ok", "ok"])

    page.get_by_role("link", name="New chat").click()
    expect(chat.answers).to_have_count(0)
    chat.ask("Pears")
    expect(chat.listed).to_have_text(["Pears", "Apples <b>first</b>"])
    page.get_by_label("Search conversations").fill("pear")
    expect(chat.listed).to_have_text(["Pears"])
    chat.listed.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("Ripe pears\n")
    expect(page).to_have_title("Ripe pears · agentconsole")

    deleted = page.url
    chat.listed.hover()
    chat.button("Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(chat.questions).to_have_count(0)
    page.goto(deleted)
    expect(page.get_by_role("alert")).to_contain_text("no such conversation")
    expect(page).to_have_url(f"{chat.product.url}/chat/")
    expect(chat.listed).to_have_text(["Apples <b>first</b>"])


@pytest.mark.full
def test_a_tab_shows_what_was_said_in_another_as_redis_was_flushed(new_chat):
    chat = new_chat()
    chat.ask("Apples")
    other = Chat(chat.page.context.new_page(), chat.product)
    other.page.goto(chat.page.url)
    expect(other.questions).to_have_text(["Apples"])
    with redis.from_url(chat.product.home.redis_url) as store:
        store.delete(*store.keys("asgi:group:*"))  # so that the notice is surely missed
        chat.ask("Pears")
        expect(other.questions).to_have_text(["Apples"])
        store.delete(*store.keys("agentconsole:pulse:*"))  # not all: other tests share it
    expect(other.questions).to_have_text(["Apples", "Pears"])
    chat.ask("Plums")
    expect(other.questions).to_have_text(["Apples", "Pears", "Plums"])


@pytest.mark.full
def test_an_edit_waits_for_a_running_answer_and_keeps_its_words(new_chat):
    chat = new_chat()
    wording = chat.page.get_by_role("textbox", name="New wording")
    chat.ask("First")
    with chat.page.expect_response("**/conversations?*"):
        chat.button("Retry").click()  # which gives the message a new id
    expect(chat.answers).to_have_count(1)
    expect(chat.answers).to_have_attribute("data-status", "succeeded")
    chat.say(SLOW)
    expect(chat.answers.last).to_contain_text("w2")
    chat.button("Edit").first.click()
    wording.fill("Reworded")
    chat.button("Ask again").click()
    expect(chat.page.get_by_role("dialog")).to_contain_text("still on its last turn")
    chat.page.locator("agent-chat").evaluate("chat => chat.stop()")
    chat.button("Ask again").dblclick()
    expect(chat.questions).to_have_text(["Reworded"])
    expect(chat.listed).to_have_text(["First (edited)", "First"])


@pytest.mark.full
def test_a_search_opens_a_message_that_lies_pages_back(product, agents, page):
    conversation = {}
    for text in ("The gudgeon is worn.", *"x" * 31):
        asked = {"model": "chat-plain", "messages": [{"role": "user", "content": text}]}
        headers = {"Authorization": f"Bearer {product.token}", **conversation}
        done = page.request.post(f"{product.url}/v1/chat/completions", data=asked, headers=headers)
        conversation = {"X-Conversation-Id": done.headers["x-conversation-id"]}
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/chat/")
    chat = Chat(page, product)
    page.get_by_label("Search conversations").fill("gudgeon")
    chat.page.locator("#conversations a[href*='#']").click()
    expect(chat.questions.filter(has_text="gudgeon")).to_be_in_viewport()


@pytest.mark.full
def test_a_long_conversation_opens_at_its_end_and_holds_still_for_a_reader(product, agents, page):
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"m{n}"} for n in range(41)]
    page.goto(product.sign_in_link())
    started = page.request.post(
        f"{product.url}/v1/chat/completions",
        data={"model": "chat-plain", "messages": messages},
        headers={"Authorization": f"Bearer {product.token}"},
    )
    page.goto(f"{product.url}/chat/{started.headers['x-conversation-id']}")
    chat = Chat(page, product)
    expect(chat.answers.last).to_be_in_viewport()
    chat.button("Show earlier messages").click()
    expect(chat.questions).to_have_text([message["content"] for message in messages[::2]])
    expect(chat.questions.filter(has_text="m12")).to_be_in_viewport()

    chat.say(SLOW)
    expect(chat.answers.last).to_contain_text("w2")
    chat.questions.first.scroll_into_view_if_needed()
    expect(chat.button("Go to the latest message")).to_be_visible()
    expect(chat.answers.last).to_contain_text("w40")
    expect(chat.questions.first).to_be_in_viewport()
    chat.button("Go to the latest message").click()
    chat.button("Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_in_viewport()


@pytest.mark.full
def test_it_fits_a_phone_and_shares_the_consoles_theme(new_chat):
    chat = new_chat(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    page = chat.page
    chat.field.fill(script({"text": f"{'long' * 80}\n\n```\n{'wide ' * 80}\n```\n{words(300)}"}))
    chat.button("Send").tap()
    expect(chat.button("Retry")).to_be_in_viewport()
    assert page.locator(".scroller").evaluate("box => box.scrollWidth") <= 360
    press_in_menu(page, "Light or dark")
    assert page.evaluate("localStorage.adminTheme") == '"dark"'
    page.reload()
    expect(page.locator(".frame")).to_have_css("background-color", "rgb(17, 24, 39)")
    expect(chat.listed).to_be_hidden()
    chat.button("Conversations").tap()
    page.get_by_role("link", name="New chat").tap()
    expect(page.get_by_role("heading", name="chat-plain")).to_be_visible()
    expect(chat.listed).to_be_hidden()


def test_what_a_model_writes_neither_runs_nor_fetches_even_in_the_console(
    product, agents, page, scripted
):
    """Whatever only the content security policy stopped would fail this as a violation."""
    lure = f"{scripted.url}/lure"
    fetched = []
    page.on("request", lambda request: "lure" in request.url and fetched.append(request.url))
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/")
    page.get_by_role("link", name="chat-tools").first.click()
    chat = Chat(page, product)
    expect(page.locator("agent-chat:defined")).to_have_attribute("agent", "chat-tools@draft")
    markup = f'<img src="{lure}" onerror="window.ran = 1"><style>@import "{lure}"</style>'
    written = [
        f"![chart]({lure}) ![by reference][r] [click](javascript:window.ran=1) [out](/sign-out/)",
        f"[r]: {lure}",
        markup,
        f'<svg><image href="{lure}"/></svg> <video poster="{lure}"> List<T> & co',
        f"```html\n{markup}\n```",
        f'```"><img src={lure}>\nx\n```',
        "| a |\n|--:|\n| one<br>two |",
        "7. seven\n- [x] done",
    ]
    text = "\n\n".join(written)
    answer = chat.ask(script(call("remember", fact=markup), {"text": text}))
    expect(answer).to_contain_text("☑ done")
    answer.locator("summary").click()
    expect(answer.locator(".call")).to_contain_text(f"remembered {markup}")
    expect(answer.locator(".markdown")).to_contain_text(markup)
    expect(answer).to_contain_text("List<T> & co")
    expect(answer.locator("ol[start='7'], td[align=right] br")).to_have_count(2)
    expect(answer.get_by_role("link", name="Image: chart")).to_have_attribute("href", lure)
    links = answer.locator(".markdown a[href]").evaluate_all("all => all.map(a => a.href)")
    assert all(link.startswith(lure) for link in links)
    expect(answer.locator("img, style, svg, video")).to_have_count(0)
    assert (fetched, page.evaluate("window.ran")) == ([], None)

    chat.field.press_sequentially("cite [this] + that?")  # none is taken for a shortcut
    expect(chat.field).to_have_value("cite [this] + that?")
    with page.expect_popup() as opened:
        answer.get_by_role("link", name="See the run").click()
    expect(opened.value.locator("body")).to_contain_text("chat-tools@")
    chat.button("Start over").click()
    expect(chat.answers).to_have_count(0)


GIVE_FILE = """(target, [kind, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  target.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def test_attachments_and_citations(new_chat, product, scripted):
    handbook = pdf([line("Welcome aboard.")], [line("Staff get twenty-eight days of leave.")])
    upload = {"files": {"file": ("handbook.pdf", handbook)}, "data": {"scope": "/chat-hr"}}
    route = f"/documents/{product.api('POST', '/documents', **upload)['id']}"
    keys = {"description": "Be brief.", "model": "chatting:plain", "visibility": "public"}
    keys |= {"scopes": ["/chat-hr"], "retrieval": {"mode": "tool"}}
    product.api("PUT", "/agents/chat-reader/document", keys)
    chat = new_chat()
    page, panel, tray = chat.page, chat.page.locator(".panel"), chat.page.locator(".tray .chip")
    page.get_by_label("Agent").select_option("chat-reader")

    with page.expect_file_chooser() as choosing:
        chat.button("Attach files or images").click()
    memo = {"name": "<b>memo.md", "mimeType": "text/plain", "buffer": b"The auditor is Quillon."}
    choosing.value.set_files(memo)
    chat.field.evaluate(GIVE_FILE, ["paste", "teal.png", list(picture(size=(300, 200)))])
    chat.field.evaluate(GIVE_FILE, ["drop", "broken.pdf", list(b"%PDF-1.7")])
    chat.field.evaluate(GIVE_FILE, ["drop", "photo.heic", [1, 2, 3]])
    expect(page.get_by_role("alert")).to_contain_text("“photo.heic” is not a PNG")
    expect(tray).to_have_text(["<b>memo.md", "teal.png", "broken.pdf"])
    chat.button("Attachments").click()
    until(lambda: product.api("GET", route)["status"] == "ready", 120)
    expect(panel.locator("li")).to_contain_text(["Ready", "Ready", "Failed"])
    panel.get_by_role("button", name="Remove broken.pdf").click()
    expect(tray).to_have_count(2)

    answer = chat.ask(script(call("search", query="days of leave"), {"text": "Twenty-eight."}))
    assert all(part in str(shown_to_model(scripted)) for part in ("Quillon", "data:image/png"))
    expect(tray).to_have_count(0)
    for _ in ("live", "reloaded"):
        expect(answer.locator(".citations .chip")).to_have_text(["<b>memo.md", "handbook.pdf"])
        expect(chat.questions.get_by_alt_text("teal.png")).to_have_js_property("naturalWidth", 300)
        answer.locator(".call summary").click()
        expect(answer.locator(".call .passages")).to_contain_text("twenty-eight days")
        chat.button("handbook.pdf").click()
        expect(panel).to_contain_text("twenty-eight days")
        link = panel.get_by_role("link", name="Open at page 2").get_attribute("href")
        assert link.endswith("#page=2") and page.request.get(product.url + link).body() == handbook
        page.reload()

    expect(chat.button("handbook.pdf")).to_be_visible()
    product.api("PUT", "/folders", {"path": "/chat-hr", "readers": []})
    chat.button("handbook.pdf").click()
    expect(panel).to_contain_text("You may no longer read this")
    assert page.request.get(product.url + link).status == 404
