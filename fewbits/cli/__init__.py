"""The `fewbits` command. Each command imports what it needs when it runs, so --help is instant."""

import sys

import click

from fewbits.cli import coding, models, project, streams
from fewbits.system.console import EXPECTED, explain, show_notices
from fewbits.system.startup import take_over
from fewbits.version import __version__


class _Group(click.Group):
    def invoke(self, context: click.Context) -> object:
        take_over()
        show_notices()
        streams.guard_standard_output()
        try:
            return super().invoke(context)
        except click.UsageError as error:
            command = (error.ctx or context).command_path
            click.echo(f"fewbits: {error.format_message()} See `{command} --help`.", err=True)
            sys.exit(2)
        except BrokenPipeError:
            raise  # The reader left, and Click exits quietly.
        except EXPECTED as error:
            click.echo(f"fewbits: {explain(error)}", err=True)
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(
    cls=_Group,
    commands=[*coding.COMMANDS, *models.COMMANDS, *project.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Train a compressor on your own data, and use it. Text is exact; image coding is lossy."""
