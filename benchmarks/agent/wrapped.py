"""The same agent in Kitaru's adapter. In a replay, Kitaru puts the recorded input in place of the argument."""

import os
import sys
import uuid

from kitaru_pydantic_ai import KitaruAgent
from shop import agent

wrapped = KitaruAgent(agent, agent_id=uuid.UUID(os.environ["RECORD"]) if "RECORD" in os.environ else None)
for text in sys.argv[1:] or ["replayed"]:
    wrapped.run_sync(text)
