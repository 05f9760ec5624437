"""What `init` learns of an agent's tools, with no request to a model."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Tool:
    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    pauses: bool = False
    """Every call waits for a person. A pause that depends on the arguments does not count."""
    delegates: bool = False
    """It hands off to another agent, or runs one."""
