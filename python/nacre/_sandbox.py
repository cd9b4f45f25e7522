from __future__ import annotations

from ._blocking import BlockingRun
from ._config import BUILT_IN_TOOLS, open_file, open_with, refuse_keyword, to_json, to_path, with_python
from ._native import JS, RESUME, SH, ConfigError, open_box
from ._values import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from os import PathLike
    from typing import Any, Literal, NoReturn, Self

    from ._decisions import ApprovalRequest, Decision
    from ._events import Events
    from ._files import Files
    from ._native import Box
    from ._output import Output
    from ._result import Result
    from ._run import Run
    from ._tools import Tool
    from ._values import Data

    Approver = Callable[[ApprovalRequest], object] | Literal["suspend"]
    Decisions = Mapping[int, bool | Decision] | Mapping[str, bool | Decision]
    OnOutput = Callable[[Output], object] | None


class Sandbox:
    """Files, interpreters and the tools that scripts may call. Any thread may use it; runs take turns.

    Args:
        tools: Functions (plain or async), LangChain tools and definitions, as a list or a mapping from name.
        grants: What may be called, and on what conditions. If left out, exactly the given functions are granted.
        guards: Calls to deny or to ask about, though a grant allows them.
        limits: Such as {"cpu_ms": 2000}. None lifts a limit.
        env: The scripts' environment. Nothing is inherited from this process.
        mounts: Host folders, each as {"host": ..., "path": ..., "mode": "ro" | "overlay" | "rw"}.
        secrets: Values that the host adds to HTTP requests, by name, each with its source and its hosts.
        mcpServers: MCP servers by name, each with a "command" or a "url". Their tools are named SERVER.TOOL.
        http: Settings of the built-in tools http.request and web.fetch.
        exec: The provider and the limits of the built-in tool exec.run.
        files: The files to start with, by path.
        workspace: A folder or "s3://BUCKET/PREFIX" that /workspace is loaded from and commit() publishes to; or a
            mapping with that as its "url", and settings such as "revision", "lease" and "publish".
        config: A configuration file. The other keywords add to it.
        inline: Call plain handlers on the thread that started the run, for those that are bound to it. They then run
            one at a time, and no limit or cancel can end a run until its handler returns.
        approve: A function, plain or async, of an ApprovalRequest that gives True, False, a Decision or "suspend"; or
            "suspend" itself. Without it, a call that needs approval is rejected.
        approvals: A file that keeps "always" decisions. Without it they last as long as the sandbox.
        on_event: Gets each audit event as a dict, on another thread. A run neither waits for it nor fails with it.
        on_event_error: Gets what on_event raised, and the failure of the audit file. By default they are logged.
        audit: A file to append the events to, as a hash chain. If it cannot be written, calls are refused.
        capture_content: Put code, arguments, results and output in the events.
        trace_id: The caller's own id for the events of every run.
    """

    __slots__ = (
        "__weakref__",
        "_approve",
        "_box",
        "_claim",
        "_events",
        "_inline",
        "_is_loaded",
        "_may_fetch",
        "_publishes",
        "_queue",
        "_store",
        "_tools",
        "_trace",
    )

    _is_loaded: bool  # set only by load()

    def __init__(
        self,
        tools: Iterable[object] | Mapping[str, object] | None = None,
        *,
        grants: Sequence[Mapping[str, Any]] | None = None,
        guards: Sequence[Mapping[str, Any]] | None = None,
        limits: Mapping[str, int | None] | None = None,
        env: Mapping[str, str] | None = None,
        mounts: Sequence[Mapping[str, Any]] | None = None,
        secrets: Mapping[str, Mapping[str, Any]] | None = None,
        http: Mapping[str, Any] | None = None,
        mcpServers: Mapping[str, Mapping[str, Any]] | None = None,
        exec: Mapping[str, Any] | Literal[False] | None = None,
        files: Mapping[str, Data] | None = None,
        workspace: str | PathLike[str] | Mapping[str, Any] | None = None,
        config: str | PathLike[str] | None = None,
        inline: bool = False,
        approve: Approver | None = None,
        approvals: str | PathLike[str] | None = None,
        on_event: Callable[[dict[str, Any]], object] | None = None,
        on_event_error: Callable[[BaseException], object] | None = None,
        audit: str | PathLike[str] | None = None,
        capture_content: bool = False,
        trace_id: str | None = None,
        **unknown: NoReturn,
    ) -> None:
        if unknown:
            raise refuse_keyword(next(iter(unknown)))
        self._approve = approve if approve is None else _check_approver(approve)
        self._claim: Callable[[str], object] | None = None
        self._store = to_path(approvals, "approvals")
        self._trace = b"" if trace_id is None else to_bytes(trace_id, "trace_id")
        self._events: Events | None = None
        self._inline = inline
        self._publishes = self._may_fetch = False
        self._queue: list[Run] = []
        self._tools: dict[str, Tool] = {}
        commands = None
        if tools is not None:
            from ._tools import collect

            self._tools, commands = collect(tools)
        has_grants = grants is not None
        given = (
            ("tools", commands or None),
            ("grants", grants),
            ("guards", guards),
            ("limits", limits),
            ("env", env),
            ("mounts", mounts),
            ("secrets", secrets),
            ("http", http),
            ("exec", False if exec is None and "exec.run" in self._tools else with_python(exec)),
            ("mcpServers", mcpServers),
        )
        settings: dict[str, Any] = {key: value for key, value in given if value is not None}
        has_built_ins = self._tools.keys().isdisjoint(BUILT_IN_TOOLS)  # The caller's own function takes the name.
        if config is not None:
            if not has_built_ins:
                settings.setdefault("http", False)
            self._box, has_grants = open_file(config, settings)
        else:
            self._box = open_with(settings, has_built_ins) if settings else open_box(b"")
        for name, tool in self._tools.items():  # A save brings its own grants.
            self._box.add_tool(name.encode(), *tool.definition, not has_grants and not hasattr(self, "_is_loaded"))
        if guards is not None or config is not None:
            self._box.validate()
        if on_event is not None or audit is not None:
            from ._events import Events

            if not all(each is None or callable(each) for each in (on_event, on_event_error)):
                raise ConfigError("on_event and on_event_error must be functions of one argument")
            if not isinstance(capture_content, bool):
                raise ConfigError("capture_content must be True or False")
            sink = self._box.audit(to_path(audit, "audit"), on_event is not None, capture_content)
            self._events = Events(sink, on_event, on_event_error)
        if workspace is not None:
            self._open_workspace(workspace)
        if files is not None:
            if not hasattr(files, "items"):
                raise ConfigError("files must be a mapping from path to contents")
            for path, data in files.items():
                self.files[path] = data

    def _open_workspace(self, workspace: object) -> None:
        from ._workspace import open_workspace

        self._publishes = open_workspace(self._box, workspace)
        self._may_fetch = True

    def js(
        self,
        code: str,
        *,
        stdin: Data = b"",
        fresh: bool = False,
        on_output: OnOutput = None,
        trace_id: str | None = None,
    ) -> Result:
        """Runs JavaScript to its end. A script that fails is a result, not an exception.

        Args:
            stdin: The script's standard input.
            fresh: Start a new interpreter. The files stay.
            on_output: Gets all output as it is written, on this thread. If it raises, the run is stopped.
            trace_id: The caller's own id for this run's audit events.
        """
        return BlockingRun(self, on_output, trace_id).execute(JS, code, stdin, fresh)

    async def js_async(
        self,
        code: str,
        *,
        stdin: Data = b"",
        fresh: bool = False,
        on_output: OnOutput = None,
        trace_id: str | None = None,
    ) -> Result:
        """Like js(), without blocking the loop. Cancelling the task stops the run and leaves the sandbox usable."""
        from ._async import AsyncRun

        return await AsyncRun(self, on_output, trace_id).execute(JS, code, stdin, fresh)

    def sh(
        self,
        code: str,
        *,
        stdin: Data = b"",
        fresh: bool = False,
        on_output: OnOutput = None,
        trace_id: str | None = None,
    ) -> Result:
        """Runs a bash script to its end. It shares the files and tools of js(), and takes the same options."""
        return BlockingRun(self, on_output, trace_id).execute(SH, code, stdin, fresh)

    async def sh_async(
        self,
        code: str,
        *,
        stdin: Data = b"",
        fresh: bool = False,
        on_output: OnOutput = None,
        trace_id: str | None = None,
    ) -> Result:
        """Like sh(), without blocking the loop. Cancelling the task stops the run and leaves the sandbox usable."""
        from ._async import AsyncRun

        return await AsyncRun(self, on_output, trace_id).execute(SH, code, stdin, fresh)

    @property
    def pending(self) -> list[ApprovalRequest]:
        """The calls that the suspended run, if there is one, waits to have approved."""
        from ._decisions import ApprovalRequest

        suspension = self._box.suspension()
        return [ApprovalRequest(**call) for call in suspension["pending"]] if suspension else []

    def resume(self, decisions: Decisions, *, on_output: OnOutput = None, trace_id: str | None = None) -> Result:
        """Goes on with the suspended run, and gives the result of all of it. `on_output` gets only what is new.

        Args:
            decisions: True, False or a Decision for pending calls, by id. Each goes through the gate again. A call that
                is left out goes to the approver, or without one stays pending.
        """
        from ._resume import Resumption

        run = BlockingRun(self, on_output, trace_id)
        run.resumption = Resumption(self._box, decisions)
        run.resumption.claim(self._claim)
        return run.execute(RESUME, "", b"", False)

    async def resume_async(
        self, decisions: Decisions, *, on_output: OnOutput = None, trace_id: str | None = None
    ) -> Result:
        """Like resume(), without blocking the loop. The `claim` of load() may be async."""
        from ._async import AsyncRun
        from ._resume import Resumption

        run = AsyncRun(self, on_output, trace_id)
        run.resumption = Resumption(self._box, decisions)
        await run.resumption.claim_async(self._claim)
        return await run.execute(RESUME, "", b"", False)

    def commit(self, name: str | None = None) -> str | None:
        """Publishes /workspace, between runs, and gives its revision's id, or None if it has never had anything.

        Args:
            name: For the revision, which is then kept until the name is dropped or moves to another.

        Raises:
            StaleRevision: Another writer has published first. The work is kept as the exception's `revision`.
            WorkspaceLocked: The same, but because another writer has the lease.
        """
        if name == "":
            raise ConfigError("a revision's name cannot be empty")
        return self._box.commit(b"" if name is None else to_bytes(name, "a revision's name"))

    def save(self, key: Data | None = None) -> bytes:
        """The files, variables and policy, and the run if one is suspended. With `key`, the save is signed."""
        return self._box.save(_to_key(key))

    @classmethod
    def load(
        cls,
        data: bytes | bytearray | memoryview,
        key: Data | None = None,
        *,
        claim: Callable[[str], object] | None = None,
        **options: Any,
    ) -> Self:
        """Makes a sandbox from a save. No tool is called.

        Args:
            key: The one that it was saved with. Without one, anybody who could change the save sets the policy.
            claim: Gets the save's id before a resume, and must return True. Let it do so once for each id.
            options: As for Sandbox(). Give tools, mounts, secrets and the workspace again. Grants, guards and limits
                only narrow the saved ones.
        """
        if not isinstance(data, bytes | bytearray | memoryview):
            raise ConfigError(f"a save is bytes, not {type(data).__name__}")
        if claim is not None and not callable(claim):
            raise ConfigError("claim must be a function of one argument")
        if "files" in options:
            raise ConfigError("a save has its own files; write to .files once it is loaded")
        workspace = options.pop("workspace", None)
        sandbox = cls.__new__(cls)
        sandbox._is_loaded = True
        sandbox.__init__(**options)  # type: ignore[misc]
        sandbox._claim = claim
        try:
            sandbox._box.load(bytes(data), _to_key(key))
            if workspace is not None:
                sandbox._open_workspace(workspace)
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def fork(self) -> Self:
        """A copy, with the same files and variables, that is independent but for budgets and marks. Between runs."""
        return self._derive(self._box.fork())

    def child(
        self,
        grants: Sequence[Mapping[str, Any]] = (),
        *,
        guards: Sequence[Mapping[str, Any]] | None = None,
        limits: Mapping[str, int | None] | None = None,
        env: Mapping[str, str] | None = None,
        folder: str | PathLike[str] | None = None,
        read_only: bool = False,
        approve: Approver | None = None,
    ) -> Self:
        """A narrower sandbox, with a copy of the files and new interpreters. Between runs.

        Args:
            grants: A call must pass these and this sandbox's. The child sees no tool that they do not name.
            limits: They can only be lower than this sandbox's.
            folder: Becomes its /workspace, and is all that it sees.
            read_only: It can write only to a /tmp that starts empty.
            approve: By default, this sandbox's.
        """
        from ._files import encode_path

        path = b"" if folder is None else encode_path(folder)
        if not isinstance(read_only, bool) or (folder is not None and not path):
            raise ConfigError("read_only must be True or False, and folder must not be empty")
        approver = self._approve if approve is None else _check_approver(approve)
        given = (("grants", grants), ("guards", guards), ("limits", limits), ("env", env))
        policy = to_json({key: value for key, value in given if value is not None}, "a child's settings")
        child = self._derive(self._box.child(policy, path, read_only))
        child._approve = approver
        child._store = b""  # What was approved for the parent must not answer a guard of the child's.
        return child

    def _derive(self, box: Box) -> Self:
        other = object.__new__(type(self))
        other._box, other._queue, other._claim, other._publishes = box, [], None, False
        other._may_fetch = self._may_fetch
        other._tools, other._inline, other._approve = self._tools, self._inline, self._approve
        other._store, other._events, other._trace = self._store, self._events, self._trace
        return other

    @property
    def files(self) -> Files:
        """The files, as a mutable mapping of bytes. Handlers and other threads may use it during a run."""
        from ._files import Files

        return Files(self._box)

    def changes(self) -> dict[str, list[str]]:
        """Gives {"written": paths, "removed": paths}: what scripts have changed since the sandbox was made."""
        return self._box.changes()

    def can_call(self, name: str, args: Mapping[str, Any] | None = None) -> bool:
        """Whether the gate would allow this call now, with nobody asked. Nothing is called or charged."""
        arguments = to_json({} if args is None else args, "the arguments")
        return bool(self._box.check(to_bytes(name, "a tool's name"), arguments)["allowed"])

    def describe(self) -> str:
        """A prompt for the model: the environment, the granted tools as TypeScript, and the rules on them."""
        return self._box.describe().rstrip()

    def cancel(self) -> None:
        """Ends the run that is under way, if any, with the status "cancelled", or drops a suspended one. Any thread may
        call it."""
        self._box.cancel()
        for run in self._queue[:1]:
            run.wake()

    def close(self) -> None:
        """Frees the sandbox, and cancels a run that is under way. Results stay readable."""
        self._box.close()
        self._tools = {}
        if self._queue:
            self.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


def _check_approver(approve: Approver) -> Approver:
    if not callable(approve) and approve != "suspend":
        raise ConfigError('approve must be a function of one argument, or "suspend"')
    return approve


def _to_key(key: Data | None) -> bytes:
    if key is None:
        return b""
    if data := to_bytes(key, "the key"):
        return data
    raise ConfigError("the key is empty; give some 32 random bytes, or None")
