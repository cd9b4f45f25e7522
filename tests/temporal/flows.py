"""The workflow of the tests. Temporal imports it anew in its own sandbox."""

from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError

with workflow.unsafe.imports_passed_through():
    from nacre.temporal import Session


@workflow.defn
class Scripts:
    @workflow.run
    async def run(self, plan: dict) -> dict:
        patience = plan.get("patience")
        session = Session(
            plan.get("name", "nacre"),
            state=plan.get("state"),
            approval_timeout=patience and timedelta(seconds=patience),
            attempts=plan.get("attempts", 1),
            heartbeat_timeout=timedelta(seconds=plan.get("heartbeat", 30)),
        )
        results = []
        for language, code in plan["scripts"]:
            try:
                results.append(await getattr(session, language)(code, files=plan.get("files")))
            except (ActivityError, ApplicationError) as problem:
                results.append({"failure": str(problem.cause or problem)})
        return {"results": results, "state": session.state}
