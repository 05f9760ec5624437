"""Verdicts that wait for the comparison with a baseline."""

from replaygate.model.verdict import Verdict
from replaygate.runner import spool

Spool = spool.Spool[Verdict]
