"""The folders beside a page: the top ones, and those on the way down to the open one."""

from dataclasses import dataclass

from core.accounts.caller import Caller
from knowledge.scopes import ROOT, lineage, parent_of, prefix_below
from knowledge.services import Branch, folder_tree


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    name: str
    depth: int
    count: int
    is_closed: bool
    has_subfolders: bool


class Rail:
    def __init__(self, caller: Caller, folder: str) -> None:
        self.folder = folder
        # The open folder need not exist yet.
        self.tree = {path: Branch(path) for path in lineage(folder)}
        self.tree |= {branch.path: branch for branch in folder_tree(caller)}
        self._parents = {parent_of(path) for path in self.tree if path != ROOT}

    @property
    def way_down(self) -> list[Branch]:
        """From the root to the open folder."""
        return [self.tree[path] for path in lineage(self.folder)]

    @property
    def at_or_below(self) -> list[str]:
        prefix = prefix_below(self.folder)
        return [path for path in self.tree if path == self.folder or path.startswith(prefix)]

    @property
    def is_closed(self) -> bool:
        return any(branch.readers is not None for branch in self.way_down)

    @property
    def has_subfolders(self) -> bool:
        return self.folder in self._parents

    @property
    def branches(self) -> list[Entry]:
        unfolded = set(lineage(self.folder))
        paths = [path for path in self.tree if parent_of(path) in unfolded]
        paths.sort(key=lambda path: [(name.casefold(), name) for name in path.split("/")])
        return [self._entry(self.tree[path]) for path in paths]

    def _entry(self, branch: Branch) -> Entry:
        return Entry(
            branch.path,
            name=branch.path.rpartition("/")[2],
            depth=len(lineage(branch.path)) - 1,
            count=branch.documents,
            is_closed=branch.readers is not None,
            has_subfolders=branch.path in self._parents,
        )
