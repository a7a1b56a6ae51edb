"""The limits that stop a search before it takes all the time or memory there is."""

from dataclasses import dataclass

from stream_miner.errors import LimitError

DEFAULT_MAX_RESULTS = 5_000_000
DEFAULT_MAX_WORK = 2_000_000_000  # steps; one is about the reading of one line
WORK_PER_LINE = 200  # on a large window, the default grows with its lines
ITEMS_PER_RESULT = 20
WATCHED_PER_RESULT = 3
BYTES_PER_RESULT = 200
BYTES_PER_LINE = 64


@dataclass(frozen=True)
class Limits:
    results: int
    work: int
    bytes: int
    remedy: str  # which of the query's options would narrow it

    @classmethod
    def of(cls, max_results: int, max_work: int | None, lines: int, remedy: str) -> "Limits":
        memory = max(max_results, DEFAULT_MAX_RESULTS) * BYTES_PER_RESULT + lines * BYTES_PER_LINE
        return cls(max_results, max_work or max(DEFAULT_MAX_WORK, lines * WORK_PER_LINE), memory, remedy)

    def check_results(self, itemsets: int, items: int, watched: int = 0) -> None:
        room = max(self.results, DEFAULT_MAX_RESULTS)
        if itemsets > self.results:
            raise self.error(f"more than {self.results:,} itemsets qualify", "max_results")
        if items > room * ITEMS_PER_RESULT:
            cause = f"the itemsets that qualify hold more than {room * ITEMS_PER_RESULT:,} items"
            raise self.error(cause, "max_results")
        if watched > room * WATCHED_PER_RESULT:
            cause = f"more than {room * WATCHED_PER_RESULT:,} itemsets would have to be tracked"
            raise self.error(cause, "max_results")

    def check_rules(self, splits: int, items: int) -> None:
        if splits > self.results or items > max(self.results, DEFAULT_MAX_RESULTS) * ITEMS_PER_RESULT:
            raise self.error(f"the itemsets split into at least {splits:,} rules to check", "max_results")

    def check_effort(self, work: int, memory: int) -> None:
        if work > self.work:
            raise self.error(f"the search needs more than {self.work:,} steps", "max_work")
        if memory > self.bytes:
            raise self.error(f"the search needs more than {self.bytes // 10**6:,} MB", "max_results")

    def error(self, cause: str, option: str) -> LimitError:
        return LimitError(f"{cause}. {self.remedy}, or raise {option}.")
