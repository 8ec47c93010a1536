"""Which records the retention setting removes. Whatever is not named here is kept for good."""

DAY = 86_400
DEFAULT_DAYS = 90
EXPIRING_BLOBS = "evidence/"
"""The bucket's lifecycle rule in template.yaml has this prefix."""
HEAD_START_DAYS = 2  # More than the longest run.


def is_evidence(pk: str) -> bool:
    return pk.startswith(("trial#", "run#", "runs#", "job#"))


def lifetime(pk: str, sk: str, retention_days: int) -> int | None:
    """In seconds. A run goes before its trials do, so that it is never found with part of its evidence."""
    if not is_evidence(pk):
        return None
    leads_to_a_run = pk.startswith("runs#") or (pk.startswith("run#") and sk == "run")
    return (retention_days - HEAD_START_DAYS if leads_to_a_run else retention_days) * DAY
