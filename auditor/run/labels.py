"""What people call the objects that AWS knows by an id or an ARN."""

import re
from collections.abc import Sequence
from dataclasses import replace

from auditor.inventory.claims import known_as
from auditor.inventory.inventory import Inventory
from auditor.model.finding import Finding
from auditor.model.owners import OwnersFile

_DISTRIBUTION_ARN = re.compile(r"arn:[\w-]+:cloudfront::\d+:distribution/(\w+)")


def labelled(findings: Sequence[Finding], inventory: Inventory, owners: OwnersFile | None) -> list[Finding]:
    """Give each its object's label, and name distributions by an alias in the text that is for people."""
    labels = {arn: f"certificate {each.domain}" for arn, each in inventory.cloud.acm.certificates.items()}
    users = {found[1] for each in findings for found in _DISTRIBUTION_ARN.finditer(" ".join(each.dependants))}
    wanted = {finding.object for finding in findings} | users
    if owners and users:
        recorded = (each for each in owners.objects if each.object in users and each.name)
        labels |= {each.object: f"distribution {each.name}" for each in recorded}
    for claim in inventory.claims:
        if str(claim.key) in wanted and (name := known_as(claim)):
            labels[str(claim.key)] = f"{claim.key.noun} {name}"

    def distribution(arn: re.Match[str]) -> str:
        listed = inventory.cloud.cloudfront.listed.get(arn[1])
        if listed and listed.aliases:
            return f"distribution {min(listed.aliases)} ({arn[1]})"
        if arn[1] in labels:
            return f"{labels[arn[1]]} ({arn[1]})"
        return arn[0]  # it may be another account's, which only the ARN tells

    def plain(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(_DISTRIBUTION_ARN.sub(distribution, text) for text in texts)

    return [
        replace(
            finding,
            label=finding.label or labels.get(finding.object or ""),
            steps=plain(finding.steps),
            dependant_labels=plain(finding.dependants),
        )
        for finding in findings
    ]
