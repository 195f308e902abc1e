"""What a supervised command's agents spend, and how they end, from output and transcripts."""

from __future__ import annotations

import json
import re
import threading
import time

from loopstate.agents import faults, run_sessions
from loopstate.agents.adapter import all_adapters
from loopstate.agents.denials import Denials
from loopstate.agents.idleness import Idleness
from loopstate.agents.readings import (
    Activity,
    CommandAsked,
    CommandDenied,
    HiddenSpend,
    ModelCall,
    QuotaSeen,
    Reading,
    SessionSeen,
    SessionTotal,
    TurnEnd,
    mapping,
)
from loopstate.agents.tally import Bill, CallTally
from loopstate.agents.transcripts import Transcripts
from loopstate.model.failures import Cause
from loopstate.model.runs import Result
from loopstate.model.terms import AgentName, TokenSource

_WINDOW = 2**20  # of a longer line or output only the end is kept, which is where the totals are
_FOLLOWED = 16  # of a script's sessions, the newest have their transcripts followed live
_RESULT_KEY = r'(?<!\\)"(modelUsage|model_usage_since_last_result|is_error|api_error_status)":\s*'
_BEFORE_TOTALS = 4000  # characters, in which a result's other keys are looked for


class _Session:
    """One session's spend.

    Output and transcript each lack something, so the one that shows more counts.
    """

    def __init__(self, transcripts: Transcripts) -> None:
        self.transcripts = transcripts
        self.is_settled = False  # a final figure covers all the output that was seen
        self._total = CallTally()
        self._total_is_cumulative = False
        self._since_total = CallTally()
        self._output_hides_spend = False

    def take(self, reading: Reading) -> None:
        if isinstance(reading, HiddenSpend):
            self._output_hides_spend = True
        elif isinstance(reading, ModelCall):
            self._since_total.add(reading)
            self.is_settled = False
        elif isinstance(reading, TurnEnd):
            self.is_settled = True
        elif isinstance(reading, SessionTotal):
            if reading.is_cumulative:
                self._total = CallTally()
            for model in reading.models:
                self._total.add(model)
            self._total_is_cumulative = reading.is_cumulative
            self._since_total.models = {}

    @property
    def goes_by_transcript(self) -> bool:
        written = self.transcripts.bill.counted
        if self._total_is_cumulative and self.transcripts.has_earlier_turns:
            return True
        shown = Bill([self._total, self._since_total]).counted
        names_no_price = not any(use.micro_usd for use in self._total.models.values())
        return written > shown or (0 < written == shown and names_no_price)

    @property
    def tallies(self) -> list[CallTally]:
        if self.goes_by_transcript:
            return [self.transcripts.tally]
        return [self._total, self._since_total]

    @property
    def hides_spend(self) -> bool:
        if self.goes_by_transcript:
            return self.transcripts.hides_spend
        return self._output_hides_spend


class Usage:
    """The spend of one command's agents. Several threads may use it."""

    def __init__(self, sessions_file: str = "") -> None:
        """Start counting. The agents' hooks name their sessions in that file."""
        self.agent: AgentName | None = None
        self.end: TurnEnd | None = None  # of the last turn
        self.counted = 0
        self.denials = Denials()
        self.idleness = Idleness()
        self.quotas: dict[tuple[AgentName, str], QuotaSeen] = {}  # the newest, by window
        self._final_end: TurnEnd | None = None
        self._sessions_file = sessions_file
        self._since = time.time()
        self._adapters = all_adapters()
        self._sessions: dict[tuple[AgentName, str], _Session] = {}
        self._current: dict[AgentName, str] = {}
        self._unfinished_line = b""
        self._tail = b""
        self._lock = threading.RLock()

    @property
    def classes(self) -> dict[str, int]:
        with self._lock:
            return self._bill.classes

    @property
    def cost(self) -> float | None:
        with self._lock:
            return self._bill.usd()

    @property
    def is_settled(self) -> bool:
        """Whether each agent has said that its turn is over."""
        with self._lock:
            return all(session.is_settled for session in self._sessions.values())

    @property
    def has_transcript(self) -> bool:
        return any(session.transcripts.offsets for session in self._sessions.values())

    @property
    def _hides_spend(self) -> bool:
        return any(session.hides_spend for session in self._sessions.values())

    @property
    def _bill(self) -> Bill:
        return Bill([tally for session in self._sessions.values() for tally in session.tallies])

    def expect(self, agent: AgentName, session: str) -> None:
        """Note that an agent is about to be started with this id for its session."""
        self._take(agent, SessionSeen(session=session))

    def charge(self, result: Result, reserved: int) -> Result:
        """Return the result, with what was spent and by which agent, as far as that is known."""
        result = result.but(agent=self.agent or "")
        if not self.classes and self.end and self.end.fault and self.has_transcript:
            return result.but(tokens=0, token_source=TokenSource.MEASURED)
        if not self.classes:
            return result
        result = result.but(cost=self.cost, extra=result.extra | self._bill.for_the_log)
        was_cut_short = not self.is_settled or (self.end and self.end.interrupted)
        if not was_cut_short and not self._hides_spend:
            return result.but(tokens=self.counted, token_source=TokenSource.MEASURED)
        if self.has_transcript or self.counted >= reserved:
            return result.but(tokens=self.counted, token_source=TokenSource.PARTIAL)
        if self.end and not self.end.fault and not was_cut_short:
            return result.but(tokens=self.counted, token_source=TokenSource.PARTIAL)
        return result.but(tokens=reserved, token_source=TokenSource.ESTIMATE)

    def feed(self, data: bytes) -> None:
        with self._lock:
            if len(self._tail) > 2 * _WINDOW:
                self._tail = self._tail[-_WINDOW:]
            self._tail += data
            *lines, rest = (self._unfinished_line + data).split(b"\n")
            self._unfinished_line = rest[-_WINDOW:]
            for line in lines:
                self._read_line(line)
            self.counted = self._bill.counted

    def read_transcripts(self, of_every_session: bool = False) -> None:
        with self._lock:
            for named in run_sessions.read(self._sessions_file):
                self._session(named.agent, named.session).transcripts.named = named.transcript
            sessions = list(self._sessions.values())
            if not of_every_session:
                sessions = sessions[-_FOLLOWED:]
            for session in sessions:
                if session.transcripts.session:
                    session.transcripts.catch_up()
            self.counted = self._bill.counted

    def take_end_as_final(self) -> None:
        """Keep the end that the agent has told, whatever it says as it is stopped."""
        with self._lock:
            self._final_end = self.end or TurnEnd()

    def close(self) -> None:
        with self._lock:
            self._read_line(self._unfinished_line)
            if not self.end:
                self._search_tail()
            self.read_transcripts(of_every_session=True)
            if not self.end:
                self._take_ends_from_transcripts()
            if self._final_end:
                self.end = self._final_end
                for session in self._sessions.values():
                    session.is_settled = True

    def _take_ends_from_transcripts(self) -> None:
        for session in self._sessions.values():
            self.end = session.transcripts.end
            session.is_settled = self.end is not None

    def _search_tail(self) -> None:
        """Look for a result in the output's tail.

        The result may be indented over many lines, or end a line that was too long.
        """
        text = self._tail.decode(errors="replace")
        totals_at = text.rfind('"modelUsage"')
        if totals_at < 0:
            return
        text = text[max(0, totals_at - _BEFORE_TOTALS) :]
        result: dict[str, object] = {}
        for key in re.finditer(_RESULT_KEY, text):
            try:
                result[key[1]], _ = json.JSONDecoder().raw_decode(text, key.end())
            except (ValueError, RecursionError):
                return
        if result:
            self._read_row({"type": "result", **result})

    def _read_line(self, line: bytes) -> None:
        if b'"type"' not in line:
            return
        try:
            rows = json.loads(line)
        except (ValueError, RecursionError):
            return
        if not isinstance(rows, list):
            rows = [rows]
        for row in rows:
            self._read_row(mapping(row))

    def _read_row(self, row: dict[str, object]) -> None:
        for agent, adapter in self._adapters.items():
            for reading in adapter.read_output(row):
                self._take(agent, reading)

    def _take(self, agent: AgentName, reading: Reading) -> None:
        if isinstance(reading, CommandAsked | CommandDenied):
            self.denials.take(reading)
            return
        if isinstance(reading, Activity):
            self.idleness.take(reading)
            return
        if isinstance(reading, QuotaSeen):
            self.quotas[agent, reading.window] = reading
            return
        if isinstance(reading, SessionSeen):
            self._current[agent] = reading.session
        self._session(agent, self._current.get(agent, "")).take(reading)
        if isinstance(reading, TurnEnd) and not self._says_less(reading):
            self.end = reading
        elif isinstance(reading, ModelCall):
            self.end = None

    def _says_less(self, end: TurnEnd) -> bool:
        """Say whether this end tells less than the one before.

        A usage limit comes with its exact reset, and then the turn fails in vaguer words.
        """
        if not end.fault or end.fault == faults.THROTTLED or not self.end or not self.end.fault:
            return False
        earlier = self.end.fault.failure
        return earlier.cause == Cause.USAGE_LIMIT and earlier.resets_at is not None

    def _session(self, agent: AgentName, id: str) -> _Session:
        self.agent = agent
        if (agent, id) not in self._sessions:
            self._sessions[agent, id] = _Session(Transcripts(agent, id, self._since, CallTally()))
        return self._sessions[agent, id]
