"""The model's part of one turn: calls with tools, the check, a second opinion, and one retry."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace
from datetime import date

from catalog.records import ITEM, spoken_date
from conversations.assistant.check import CheckContext, Finding, Verdict, check
from conversations.assistant.evidence.evidence import MAX_LENGTH, WHOLE, first_evidence, overview
from conversations.assistant.memory.buffer import CUSTOMER, ON_SCREEN, Memory
from conversations.assistant.model import action_tools, second_opinion
from conversations.assistant.model.labels import Draft, leaks_in, read_draft
from conversations.assistant.model.prompt import Voice, build_prompt, files_remark, question_for
from conversations.assistant.model.requests import BadCall, Completion, Json, Request, ToolCall, quoted, text_in
from conversations.assistant.model.search_tool import SEARCH, Search, run_search
from conversations.assistant.model.second_opinion import Opinion
from conversations.assistant.offline.note_extraction import INFERRED, refusal_to_keep
from conversations.assistant.offline.plan import Handoff, OrderIntent, Plan, ProposedNote, Remark
from conversations.assistant.offline.references.questions import named_in
from conversations.assistant.protocols import Catalogue, read_refs

MAX_CALLS = 5
MAX_DRAFTS = 2
CALLS_WITH_TOOLS = 3  # The others are kept for the draft and its second opinion.
TOOLS_IN_A_CALL = 6
NAMES_READ = 12
REASONS_GIVEN = 6
EARLIER_LENGTH = 4000

# For estimates of cost.
USUAL_CALLS = 2
USUAL_REPLY_TOKENS = 100

_REASONS = {
    "": "The entries do not give “{words}” for what the reply says it of. What they have: {says}",
    "omission": "The customer gave a figure that is not the current one, so the reply must give that: {says}",
    "terms": "“{words}” speaks of the shop's terms. Write only the label of the policy.",
    "format": "“{words}” is not meant for a customer.",
}

_FOR_STAFF = "A member of staff will send this reply as their own, so do not offer a person or call yourself automated."
Requests = Generator[Request, Completion, None]


@dataclass(frozen=True)
class Situation:
    """What the desk can do on this turn, and has done."""

    has_orders: bool = False
    keeps_notes: bool = False
    is_waiting: bool = False
    interests: Callable[[], Iterable[str]] = tuple  # Reads the stored ones. Few turns need them.
    files: int = 0  # How many came with the message.
    is_for_staff: bool = False  # The draft goes to the member of staff who has the conversation.
    must_search: bool = False  # For the admin's test of a model.


@dataclass
class Attempt:
    draft: Draft
    verdict: Verdict
    opinion: Opinion | None = None

    @property
    def has_passed(self) -> bool:
        return not self.objections

    @property
    def objections(self) -> list[Finding]:
        """The findings that stop the draft: its violations, or else the doubts that no second opinion has cleared."""
        if violations := self.verdict.violations:
            return violations
        if self.opinion and self.opinion.is_supported:
            return []
        return self.verdict.doubts


class Writer:
    def __init__(
        self, plan: Plan, memory: Memory, catalogue: Catalogue, voice: Voice, today: date, situation: Situation
    ) -> None:
        self.plan = plan
        self.memory = memory
        self.catalogue = catalogue
        self.voice = voice
        self.today = today
        self.situation = situation
        self.completions: list[Completion] = []
        self.searches: list[Search] = []
        self.attempts: list[Attempt] = []
        self.noticed: list[ProposedNote] = []
        self.tool_log: list[str] = []  # For staff: each call that was no search, or that failed.
        self.action: Handoff | OrderIntent | None = None
        self.error = ""
        self._reply_with_the_action = ""
        self.evidence = first_evidence(plan, memory, catalogue, today)
        self.overview = overview(catalogue)
        self.question = question_for(plan, self.evidence, self.overview, voice, self._situation_lines())
        self.prompt = build_prompt(voice, memory, self.question)
        self.messages = list(self.prompt)

    @property
    def passed(self) -> Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.has_passed), None)

    @property
    def sent(self) -> list[Completion]:
        """The completions of the calls that were really made."""
        return [completion for completion in self.completions if completion.was_sent]

    def build_request(self) -> Request:
        messages = tuple(self.messages)
        if self.situation.must_search and not self.completions:
            return Request(messages, (SEARCH,), "required")
        tool_choice = "" if len(self.completions) < CALLS_WITH_TOOLS else "none"
        return Request(messages, self._tools(), tool_choice)

    def _tools(self) -> tuple[Json, ...]:
        tools = [SEARCH]
        if not self.situation.is_for_staff:
            tools.append(action_tools.HAND_OVER)
        if self.situation.has_orders:
            tools.append(action_tools.START_ORDER_TASK)
        if self.situation.keeps_notes:
            tools.append(action_tools.NOTE)
        return tuple(tools)

    def requests(self) -> Requests:
        """Yields each request, and is sent its completion."""
        while len(self.completions) < MAX_CALLS and len(self.attempts) < MAX_DRAFTS:
            completion = yield from self._call(self.build_request())
            self.messages.append(completion.message)
            text = completion.text
            if completion.calls:  # Text beside a call is never shown.
                self._run_tools(completion.calls)
                text = self._reply_with_the_action
            if text:
                yield from self._judge(text)
            if self.error or self.action or self.passed:
                return
            if not completion.calls:
                self.messages.append({"role": "user", "content": _reasons(self.attempts[-1])})
        self.error = "" if self.attempts else f"It wrote no reply in {MAX_CALLS} calls."

    def _call(self, request: Request) -> Generator[Request, Completion, Completion]:
        completion = yield request
        self.completions.append(completion)
        self.error = completion.error
        return completion

    def _run_tools(self, calls: tuple[ToolCall, ...]) -> None:
        """Runs the calls, and appends their results. Servers require one for every call, even past the limit."""
        for number, call in enumerate(calls):
            if number < TOOLS_IN_A_CALL:
                result = self._result_of(call)
            else:
                result = "Nothing was done. Make fewer calls at once."
            self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def _result_of(self, call: ToolCall) -> str:
        try:
            if search_result := self._run(call):
                return search_result
            result = "Done."
        except BadCall as error:
            result = f"Nothing was done. {error}"
        self.tool_log.append(f"{call.name}: {result}")
        return result

    def _run(self, call: ToolCall) -> str:
        """Runs one call. Returns what a search found, or "" for any other tool."""
        tools_by_name = {tool["function"]["name"]: tool for tool in self._tools()}
        tool = tools_by_name.get(call.name)
        if not tool:
            raise BadCall(f"The tools are {', '.join(tools_by_name)}.")
        arguments = call.arguments
        if arguments is None:
            raise BadCall("The arguments must be one JSON object.")
        if tool is SEARCH:
            return self._search(arguments)
        if tool is action_tools.NOTE:
            note = action_tools.read_note(arguments, self.plan.question, self.catalogue, self.situation.interests)
            self.noticed.append(note)
        elif self.action:
            raise BadCall("The turn has ended.")
        elif tool is action_tools.HAND_OVER:
            reply = text_in(arguments, "reply")
            self.action = action_tools.read_hand_over(arguments, self.plan)
            self._reply_with_the_action = reply
        else:
            self.action = action_tools.read_order_task(arguments, self.plan.question, self._earlier_questions())
        return ""

    def _search(self, arguments: Json) -> str:
        """Runs a search, and returns its result for the model. Entries that it has seen already are only listed."""
        evidence = self.evidence
        texts_before = {entry: evidence.text_of(entry) for entry in evidence.records}
        search = run_search(arguments, evidence)
        self.searches.append(search)
        blocks = [search.summary]
        if search.entries:
            labels = " ".join(f"[{evidence.label_of(entry)}]" for entry in search.entries)
            blocks.append(f"In order: {labels}")
        new_entries = [entry for entry in search.entries if texts_before.get(entry) != evidence.text_of(entry)]
        if new_entries:
            blocks.append(evidence.shown(new_entries))
        return "\n\n".join(blocks)

    def _judge(self, written: str) -> Requests:
        """Checks a draft and records the attempt. If there are only doubts, it asks for a second opinion."""
        draft = read_draft(written, self.evidence)
        repeated = next((attempt for attempt in self.attempts if attempt.draft == draft), None)
        if repeated:
            self.attempts.append(repeated)  # Asking again would only give a wrong draft a second chance.
            return
        self.evidence.limit = MAX_LENGTH + NAMES_READ * WHOLE // 4
        for item in read_refs(self.catalogue, named_in(draft.text, self.catalogue)[:NAMES_READ]):
            self.evidence.add_item(item, WHOLE)
        verdict = check(draft.text, self.context(), self.catalogue.similarities, draft.citations)
        attempt = Attempt(draft, replace(verdict, findings=(*verdict.findings, *leaks_in(draft.text))))
        self.attempts.append(attempt)
        if attempt.objections and not attempt.verdict.violations and len(self.completions) < MAX_CALLS:
            completion = yield from self._call(second_opinion.request_for(self._case(attempt)))
            attempt.opinion = second_opinion.read_opinion(completion)

    def context(self) -> CheckContext:
        records = self.evidence.records.values()
        counts = [count for search in self.searches for count in (search.total, len(search.entries))]
        return CheckContext(
            # Where policies are only quoted, a draft's own words cannot rest on one.
            records=tuple(record for record in records if record.kind == ITEM or not self.voice.quotes_policies),
            subjects=self.evidence.subjects,
            today=self.today,
            discussed=frozenset(self.evidence.discussed),
            counts=frozenset([*counts, *(part.matches for part in self.plan.item_parts)]),
            names=f"{self.voice.name} {self.plan.customer_name}",
            question=self.plan.question,
            earlier_questions=self._earlier_questions(),
            is_corrected=any(part.remark is Remark.CORRECTION for part in self.plan.item_parts),
            quotes_policies=self.voice.quotes_policies,
        )

    def _case(self, attempt: Attempt) -> Json:
        """Returns all that the second opinion is shown."""
        text = attempt.draft.text
        doubts = attempt.verdict.doubts
        return {
            "shop": self.voice.name,
            "today": f"{self.today:%A}, {spoken_date(self.today)}",
            "items_sold": self.overview,
            "entries": [self.evidence.text_of(record.id) for record in self.context().records],
            "searches": [{"for": search.asked, "found": search.summary} for search in self.searches],
            "actions_taken": self._actions_taken(),
            "likely_subject": [self.evidence.records[entry].title for entry in self.evidence.subjects],
            "customer_message": self.plan.question,
            "draft": text,
            "doubts": [
                text[start:end].strip()
                for start, end in attempt.verdict.sentences
                if any(start <= doubt.start < end for doubt in doubts)
            ],
        }

    def _actions_taken(self) -> list[str]:
        lines = []
        if self.situation.is_waiting or isinstance(self.action, Handoff):
            lines.append("A person has been called.")
        if self.situation.files:
            lines.append(files_remark(self.situation.files))
        for note in (*self.plan.noticed, *self.noticed):
            if note.is_retracted:
                if action_tools.is_forgettable(note, self.situation.interests):
                    lines.append(f"The customer's {note.category} has been forgotten.")
            elif note.confidence > INFERRED and not refusal_to_keep(note.category, note.text):
                lines.append(f"The customer's {note.category} has been noted.")
        return list(dict.fromkeys(lines))

    def _situation_lines(self) -> list[str]:
        """Tells the model what has been done, which page the customer has open, and whether staff send the reply."""
        lines = self._actions_taken()
        messages = self.memory.messages
        on_screen = [ref.entry for message in messages if message.seq == ON_SCREEN for ref in message.shown]
        labels = [self.evidence.label_of(entry) for entry in on_screen if entry in self.evidence.records]
        if labels:
            lines.append(f"The customer has the page of [{labels[0]}] open.")
        if messages and messages[-1].seq == ON_SCREEN and messages[-1].pointers.drops_subject:
            lines.append("The customer has the page of an unknown product open. If they mean it, ask for its name.")
        if self.situation.is_for_staff:
            lines.append(_FOR_STAFF)
        return lines

    def _earlier_questions(self) -> str:
        texts = [message.text for message in self.memory.messages if message.role == CUSTOMER]
        return "\n".join(texts)[-EARLIER_LENGTH:]


def _reasons(attempt: Attempt) -> str:
    """Tells the model why its draft was stopped, and asks for another."""
    lines = []
    for violation in attempt.verdict.violations[:REASONS_GIVEN]:
        template = _REASONS.get(violation.kind, _REASONS[""])
        words = attempt.draft.text[violation.start : violation.end][:200]
        lines.append(template.format(words=words, says=violation.catalogue_says))
    if lines:
        reasons = "\n".join(lines)
    elif attempt.opinion and attempt.opinion.reason:
        reasons = attempt.opinion.reason
    else:
        reasons = "The entries do not bear all of it out."
    return (
        f"The desk's check stopped that reply, so the customer has not seen it:\n{quoted(reasons)}\n\n"
        "Write the reply again, with only what the entries say. Do not mention this check."
    )
