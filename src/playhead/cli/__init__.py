"""The command line. A command's module loads only when it is called, which keeps `playhead --help` quick."""

import gc
import sys
from importlib import import_module

import click

from playhead.session.errors import PlayheadError, UsageError

WRONG_CALL = 64
NOT_JUDGED = 2
INTERRUPTED = 130

# name: (the module in this package that defines `command`, its line in --help)
COMMANDS = {
    "demo": ("demo", "Run the whole loop offline, on a bundled agent."),
    "serve": ("serve", "Receive OTLP, and serve the API and the web pages."),
    "import": ("import_", "Import traces from files or from a tracing vendor."),
    "sessions": ("sessions", "List, show, export, tag and erase sessions."),
    "doctor": ("doctor", "Say what can't be replayed, and how to fix it."),
    "cohort": ("cohort", "Freeze sessions into versioned cohorts."),
    "dataset": ("dataset", "Turn inputs and references into a cohort."),
    "replay": ("replay", "Replay one session against a command."),
    "run": ("run", "Run an experiment and give its verdict."),
    "runs": ("runs", "List, show and merge runs."),
    "compare": ("compare", "Compare two runs."),
    "promote": ("promote", "Make a run the baseline in the repository."),
    "misses": ("misses", "Explain a run's misses and propose rules."),
    "evaluate": ("evaluate", "Score stored sessions without replaying them."),
    "review": ("review", "Queue sessions for people to label, and use their labels."),
    "calibrate": ("calibrate", "Measure an evaluator against review labels."),
    "proxy": ("proxy", "Run the sidecar on its own."),
    "tokens": ("tokens", "Create, list and revoke access tokens."),
    "migrate": ("migrate", "Bring the store up to this version's format."),
    "mcp": ("mcp", "Serve Playhead to a coding assistant over MCP."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="playhead")
def playhead() -> None:
    """Replay production sessions against your real agent, and see what a change broke."""


def main() -> None:
    gc.set_threshold(100_000, 5, 20)  # by default the collector takes a fifth of start-up and of ingest
    try:
        sys.exit(playhead.main(prog_name="playhead", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(WRONG_CALL)
    except PlayheadError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(WRONG_CALL if isinstance(error, UsageError) else NOT_JUDGED)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except Exception:
        # Python's own exit code for a crash is 1, which CI would read as a regression.
        sys.excepthook(*sys.exc_info())
        sys.exit(NOT_JUDGED)
