"""What a turn gathers before its model is asked: attachments, passages, state and tools."""

from dataclasses import dataclass, field, replace

from agents.runs.attachments.images import images_by_message
from agents.runs.catalog.handing import scope_schema
from agents.runs.catalog.scoping import open_scope
from agents.runs.catalog.tools import Offered, catalog_tools, operations_for
from agents.runs.delegation.offering import TOO_DEEP, Ask, agent_tool
from agents.runs.memories.recalling import recall
from agents.runs.opening import Turn
from agents.runs.retrieval import attached
from agents.runs.retrieval.tool import search_tool
from agents.runs.skills.tool import skill_tool
from agents.runs.state.carried import block_for
from agents.runs.state.tools import state_tools
from agents.runs.steps import Context
from agents.runs.tool_outages import noting_outages
from core.database import database_visit
from providers.budget import RunBudget
from providers.calls import Note
from providers.messages import Text, ToolSchema
from providers.tools.tool import Tool


@dataclass
class Preparation:
    turn: Turn
    budget: RunBudget
    ask: Ask  # runs a sub-agent
    files: list[attached.AttachedFile] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    operations: Offered = field(default_factory=dict)

    async def gather_attachments(self) -> None:
        turn = self.turn
        if not turn.has_attachments:
            return
        message_ids = [message.id for message in (*turn.earlier, turn.asked)]
        images, self.notes = await database_visit(images_by_message)(message_ids)
        self.turn = replace(turn, images=images)
        self.files = await attached.ready_files(
            turn.conversation_id, turn.asked.id, turn.agent.spec
        )

    async def open_catalog(self) -> list[Note]:
        notes: list[Note] = []
        for bound in self.turn.agent.spec.catalog if self.turn.use_tools else ():
            scope, more = await database_visit(open_scope)(self.turn, bound)
            notes += more
            if scope:
                self.operations[bound.source] = operations_for(bound, scope)
        return notes

    @property
    def builtins(self) -> list[Tool]:
        shelf = self.turn.agent.shelf
        is_offered = shelf.is_a_tool and self.turn.use_tools
        tools = [search_tool(attached.with_files(shelf, self.files))] if is_offered else []
        if skills := self.turn.skills.on_request:
            tools.append(skill_tool(skills))
        if (state := self.turn.agent.spec.state) and self.turn.use_tools:
            tools += state_tools(self.turn, state)
        tools += catalog_tools(self.turn, self.operations)
        if self.budget.depth > 0:
            more = {"scope": scope_schema([*self.operations])} if self.operations else {}
            tools += [agent_tool(child, self.ask, more) for child in self.turn.agent.sub_agents]
        return [noting_outages(tool) for tool in tools]

    async def context(self, tools: tuple[ToolSchema, ...]) -> Context:
        agent, query = self.turn.agent, self.turn.asked.text
        if agent.sub_agents and self.budget.depth == 0:
            self.notes.append(TOO_DEEP)
        findings = [await attached.read_files(self.files, query, agent.spec, self.budget)]
        if agent.shelf.is_searched_first and query.strip():
            findings.append(await agent.shelf.find(query, self.budget))
        self.notes += [note for found in findings for note in found.notes]
        passages = tuple(passage for found in findings for passage in found.passages)
        memories, notes = await recall(self.turn, self.budget)
        self.notes += notes
        state, notes = await block_for(self.turn)
        self.notes += notes
        context = replace(self.turn.context(tools), state=state)
        *earlier, question = context.messages
        told = [Text(marker) for note, marker in attached.MARKERS.items() if note in self.notes]
        question = replace(question, parts=(*told, *question.parts))
        return replace(context, messages=(*earlier, question), passages=passages, memories=memories)
