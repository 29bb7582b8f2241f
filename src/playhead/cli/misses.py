"""`playhead misses`."""

import click
import yaml

from playhead.cli.output import json_option, print_json, say
from playhead.cli.reports import find_run
from playhead.cli.store_options import StoreLocation, store_options
from playhead.misses import advise
from playhead.report import words


@click.command("misses")
@click.argument("reference", metavar="[RUN]", default="latest")
@store_options
@json_option
def command(reference: str, location: StoreLocation, as_json: bool) -> None:
    """Group a run's misses by tool and field, and propose the narrowest rules. What it prints is YAML."""
    advice = advise(find_run(reference, location))
    if as_json:
        print_json(advice)
        return
    lines = [f"Run {advice.run} has {words.counted(advice.misses, 'miss')}."]
    for group in advice.groups:
        lines.append(f"{group.tool} ({', '.join(group.fields) or group.reason}): {words.counted(group.misses, 'miss')}")
        lines += [f"  {words.difference_text(difference)}" for difference in group.example[:3]]
        lines += [f"  {group.remedy}"] if group.remedy else []
    lines += [f"Unused: {words.counted(each.calls, 'recording')} of {each.tool}" for each in advice.unused]
    if advice.rules:
        lines.append(f"These rules would resolve {advice.resolved} of the misses, and {advice.prompts_resolved} of")
        lines.append(f"{words.counted(advice.prompts_differing, 'differing prompt')}. Check that each is harmless.")
    for line in "\n".join(lines).splitlines():
        say(f"# {line}")
    if advice.rules:
        click.echo(yaml.safe_dump(advice.rules, default_flow_style=None, sort_keys=False, allow_unicode=True), nl=False)
