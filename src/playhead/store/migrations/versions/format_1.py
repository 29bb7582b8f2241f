"""The first format, where every later migration starts."""

revision = "1"
down_revision = None


def upgrade() -> None:
    """No store is older than this. A new one is made from schema.py, already at the newest format."""
