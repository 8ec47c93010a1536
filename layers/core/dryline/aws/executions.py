"""A run's execution of the state machine. It bears the run's id as its name, which Step Functions keeps unique."""

from contextlib import suppress

from dryline.aws.clients import Clients
from dryline.model.values import to_json
from dryline.store.dynamo import aws_errors


def start_execution(clients: Clients, machine: str, run: str) -> None:
    states = clients["stepfunctions"]
    with aws_errors("Step Functions"), suppress(states.exceptions.ExecutionAlreadyExists):
        states.start_execution(stateMachineArn=machine, name=run, input=to_json({"run": run}))


def execution_status(clients: Clients, machine: str, run: str) -> str | None:
    states = clients["stepfunctions"]
    execution = f"{machine.replace(':stateMachine:', ':execution:')}:{run}"
    with aws_errors("Step Functions"), suppress(states.exceptions.ExecutionDoesNotExist):
        return str(states.describe_execution(executionArn=execution)["status"])
    return None
