import sys

from replaygate.action.gate import run_gate
from replaygate.output.termination import interrupt_on_termination

if __name__ == "__main__":
    interrupt_on_termination()
    sys.exit(run_gate())
