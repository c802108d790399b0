"""DNS names as Route 53 spells and sorts them, and the ids that AWS makes up."""

import random
import re
import string


def stored_name(name):
    """A name as Route 53 returns it: lower case, a final dot, anything unusual in octal."""
    plain = re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), name).lower().rstrip(".")
    return re.sub(r"[^a-z0-9._-]", lambda m: f"\\{ord(m[0]):03o}", plain) + "."


def order(record):
    """The key that a zone's listing is sorted by."""
    labels = record["Name"].rstrip(".").split(".")
    return ".".join(reversed(labels)) + ".", record.get("Type", ""), record.get("SetIdentifier", "")


def within(name, domain):
    """Whether a stored name is the domain or lies under it."""
    return ("." + name).endswith("." + domain)


def climb(name):
    """A stored name and each of its parents, nearest first."""
    labels = name.rstrip(".").split(".")
    return [".".join(labels[at:]) + "." for at in range(len(labels))]


def token(size, alphabet=string.ascii_uppercase + string.digits):
    return "".join(random.choices(alphabet, k=size))
