"""Certificates, their validation records, and the wait for them."""

from dataclasses import dataclass

from ..hcl import Body, Raw, nested, value
from ..stack import Block, Scope
from .zones import Zone


@dataclass(kw_only=True)
class Certificate(Block):
    TYPE = "aws_acm_certificate"
    names: list[str]
    repeats_domain: bool = False
    algorithm: str | None = None
    tag: str | None = None
    logged: bool = True

    def body(self, scope: Scope) -> Body:
        return {
            "domain_name": self.names[0],
            "subject_alternative_names": self.names[0 if self.repeats_domain else 1 :],
            "validation_method": "DNS",
            "key_algorithm": self.algorithm,
            "options": None
            if self.logged
            else nested(certificate_transparency_logging_preference="DISABLED"),
            "tags": self.tag and {"Team": self.tag},
        }


PROOF_STYLES = ["by_domain", "by_base", "by_listed_name", "counted", "first_only"]


@dataclass(kw_only=True)
class Proof(Block):
    """A certificate's validation records, in one of the ways that people write them."""

    TYPE = "aws_route53_record"
    zone: int
    certificate: int
    style: str = "by_domain"
    overwrite: bool = True
    ttl: int = 60

    def needs(self) -> list[int]:
        return [self.zone, self.certificate]

    def body(self, scope: Scope) -> Body:
        names = scope.stack.get(self.certificate, Certificate).names
        options = scope.ref(self.certificate, "@.domain_validation_options")
        repeat, option = {
            "by_domain": ({"for_each": Raw(f"{{ for o in {options} : o.domain_name => o }}")}, "each.value"),
            "by_base": (
                {"for_each": Raw(f'{{ for o in {options} : trimprefix(o.domain_name, "*.") => o... }}')},
                "each.value[0]",
            ),
            "by_listed_name": (
                {"for_each": Raw(f"toset({value(names)})")},
                f"one([for o in {options} : o if o.domain_name == each.key])",
            ),
            "counted": ({"count": Raw(len(names))}, f"tolist({options})[count.index]"),
            "first_only": ({}, f"tolist({options})[0]"),
        }[self.style]
        return {
            **repeat,
            "zone_id": scope.stack.get(self.zone, Zone).id_for(scope),
            "name": Raw(f"{option}.resource_record_name"),
            "type": Raw(f"{option}.resource_record_type"),
            "records": [Raw(f"{option}.resource_record_value")],
            "ttl": self.ttl,
            "allow_overwrite": self.overwrite or None,
        }


@dataclass(kw_only=True)
class Validation(Block):
    TYPE = "aws_acm_certificate_validation"
    certificate: int
    proof: int | None

    def needs(self) -> list[int]:
        return [self.certificate]

    def body(self, scope: Scope) -> Body:
        self.in_eu = scope.stack.blocks[self.certificate].in_eu
        fqdns = None
        if self.proof in scope.stack.blocks:
            single = scope.stack.get(self.proof, Proof).style == "first_only"
            fqdns = scope.ref(self.proof, "[@.fqdn]" if single else "[for r in @ : r.fqdn]")
        return {
            "certificate_arn": scope.ref(self.certificate, "@.arn"),
            "validation_record_fqdns": fqdns,
            "timeouts": nested(create="150s"),
        }
