"""template.yaml as CloudFormation would see it in one made-up account, and IAM's answer to a function's request."""

import re
from fnmatch import fnmatchcase
from functools import cache

import yaml

from tests.support.required import ROOT

ACCOUNT, REGION = "123456789012", "us-east-1"


class _CloudFormationLoader(yaml.CSafeLoader):
    pass


def _intrinsic(loader, name, node):
    construct = {"scalar": loader.construct_scalar, "sequence": loader.construct_sequence}.get(node.id)
    value = construct(node) if node.id == "scalar" else (construct or loader.construct_mapping)(node, deep=True)
    return {name if name in ("Ref", "Condition") else f"Fn::{name}": value}


_CloudFormationLoader.add_multi_constructor("!", _intrinsic)


@cache
def template():
    return yaml.load((ROOT / "template.yaml").read_text(), _CloudFormationLoader)


def resources(kind):
    return {name: each.get("Properties", {}) for name, each in template()["Resources"].items() if each["Type"] == kind}


def functions():
    return resources("AWS::Serverless::Function")


def arn(service, resource):
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"


class Deployment:
    def __init__(self, name, **parameters):
        self.name = name
        defaults = {key: each["Default"] for key, each in template()["Parameters"].items()}
        self.values = {
            **{key: str(value) for key, value in (defaults | parameters).items()},
            **dict.fromkeys(
                ["AWS::StackName", "Table", "Bucket", "Bus", "ScheduleGroup", "RunStateMachine.Name"], name
            ),
            **{f"{function}.Arn": arn("lambda", f"function:{function}") for function in functions()},
            "AWS::Partition": "aws",
            "AWS::Region": REGION,
            "AWS::AccountId": ACCOUNT,
            "AWS::URLSuffix": "example.com",
            "HttpApi": "dryline",
            "Table.Arn": arn("dynamodb", f"table/{name}"),
            "Bucket.Arn": f"arn:aws:s3:::{name}",
            "Bus.Arn": arn("events", f"event-bus/{name}"),
            "ScheduleRole.Arn": f"arn:aws:iam::{ACCOUNT}:role/{name}",
            "RunStateMachine": arn("states", f"stateMachine:{name}"),
        }
        self._statements = {function: list(self._policy_of(function)) for function in functions()}

    def resolve(self, value):
        match value:
            case {"Ref": name} | {"Fn::GetAtt": name}:
                return self.values[name]
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: self.values[found[1]], text)
            case dict():
                return {key: self.resolve(each) for key, each in value.items()}
            case list():
                return [self.resolve(each) for each in value]
        return value

    def environment(self, function):
        own = functions()[function].get("Environment", {}).get("Variables", {})
        return self.resolve(template()["Globals"]["Function"]["Environment"]["Variables"] | own)

    def state_machine(self):
        machine = template()["Resources"]["RunStateMachine"]["Properties"]
        arns = self.resolve(machine["DefinitionSubstitutions"])
        return re.sub(r"\$\{(\w+)\}", lambda found: arns[found[1]], (ROOT / machine["DefinitionUri"]).read_text())

    def _policy_of(self, function):
        shared = resources("AWS::IAM::ManagedPolicy")
        for policy in functions()[function]["Policies"]:
            yield from self.resolve(
                (shared[policy["Ref"]]["PolicyDocument"] if "Ref" in policy else policy)["Statement"]
            )

    def allows(self, function, action, resource, key=None):
        """`key` is a DynamoDB partition key, or the service that a role is passed to."""
        effects = {
            statement["Effect"]
            for statement in self._statements[function]
            if _matches(action, statement["Action"])
            and _matches(resource, statement["Resource"])
            and _holds(statement.get("Condition"), key)
        }
        return effects == {"Allow"}


def _matches(value, patterns):
    return any(fnmatchcase(value, pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns))


def _holds(condition, key):
    match condition:
        case None:
            return True
        case {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": patterns}}:
            return _matches(key, patterns)
        case {"StringEquals": {"iam:PassedToService": service}}:
            return key == service
    raise NotImplementedError(condition)


def permissions_for(service, operation, request):
    """The (action, resource, key) that IAM checks for one API request."""
    match service, operation:
        case "dynamodb", _:
            key = request.get("Key") or request.get("Item") or {"pk": request["ExpressionAttributeValues"][":pk"]}
            return [(f"dynamodb:{operation}", arn("dynamodb", f"table/{request['TableName']}"), key["pk"]["S"])]
        case "s3", "GetObject" | "PutObject":
            return [(f"s3:{operation}", f"arn:aws:s3:::{request['Bucket']}/{request['Key']}", None)]
        case "ssm", "GetParameters":
            return [("ssm:GetParameters", arn("ssm", f"parameter{name}"), None) for name in request["Names"]]
        case "stepfunctions", _:
            return [(f"states:{operation}", request.get("stateMachineArn") or request["executionArn"], None)]
        case "lambda", "Invoke":
            return [("lambda:InvokeFunction", request["FunctionName"], None)]
        case "events", "PutEvents":
            buses = [entry["EventBusName"] for entry in request["Entries"]]
            return [("events:PutEvents", arn("events", f"event-bus/{bus}"), None) for bus in buses]
        case "scheduler", "ListSchedules":
            return [("scheduler:ListSchedules", "*", None)]
        case "scheduler", _:
            schedule = arn("scheduler", f"schedule/{request['GroupName']}/{request['Name']}")
            roles = [request["Target"]["RoleArn"]] if "Target" in request else []
            passed = [("iam:PassRole", role, "scheduler.amazonaws.com") for role in roles]
            return [(f"scheduler:{operation}", schedule, None), *passed]
    raise NotImplementedError(f"{service} {operation}")
